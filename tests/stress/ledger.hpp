// What is conserved. All counts are relaxed, so that they order nothing for ThreadSanitizer.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "stress/verdict.hpp"

namespace sinew::stress {

class Count {
 public:
  /// Both give the new count.
  std::uint64_t add(std::uint64_t amount = 1) noexcept {
    return value_.fetch_add(amount, std::memory_order_relaxed) + amount;
  }
  std::uint64_t subtract() noexcept { return value_.fetch_sub(1, std::memory_order_relaxed) - 1; }
  [[nodiscard]] std::uint64_t get() const noexcept {
    return value_.load(std::memory_order_relaxed);
  }

 private:
  std::atomic<std::uint64_t> value_{0};
};

/// A move-only value that notices being destroyed twice or never, and being used when it is gone.
class Token {
 public:
  explicit Token(std::size_t id = 0) noexcept : id_(id) { alive.add(); }
  Token(Token&& other) noexcept : Token(other.take()) {}
  Token& operator=(Token&& other) noexcept {
    id_ = other.take();
    return *this;
  }
  ~Token() {
    check();
    self_ = nullptr;
    alive.subtract();
  }

  [[nodiscard]] std::size_t id() const {
    check();
    require(id_ != kMoved, "a value was moved from, though it went nowhere");
    return id_;
  }

  static inline Count alive;

 private:
  static constexpr std::size_t kMoved = SIZE_MAX;

  void check() const { require(self_ == this, "a value was used or destroyed after its end"); }
  std::size_t take() noexcept {
    check();
    return std::exchange(id_, kMoved);
  }

  std::size_t id_;
  const Token* volatile self_ = this;  // or the destructor's store would be dropped
};

/// Which of the values numbered from 0 have been sent, and which have arrived.
class Ledger {
 public:
  explicit Ledger(std::size_t size) : entries_(size) {}

  void note_sent(std::size_t id) { entries_.at(id).sent.add(); }
  void note_arrival(std::size_t id) {
    require(id < entries_.size(), "a value arrived that never existed");
    require(entries_[id].arrived.add() == 1, "a value arrived twice");
  }

  void audit(bool expects_all) const {
    for (const Entry& entry : entries_) {
      require(entry.arrived.get() >= entry.sent.get(), "a value was sent, and never arrived");
      require(entry.arrived.get() <= entry.sent.get(), "a value arrived whose send had failed");
      require(!expects_all || entry.sent.get() == 1, "a value was never sent");
    }
  }

 private:
  struct Entry {
    Count sent;
    Count arrived;
  };
  std::vector<Entry> entries_;
};

}  // namespace sinew::stress
