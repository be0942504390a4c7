// A limit on the bytes that all the connections of a server, or of a mailbox, buffer together.
//
// Each connection has an account. Once the accounts' total is past the limit, those that hold more
// than their fair share are refused, and the others go on working.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace sinew::hal::net {

/// Any thread may use it.
class ByteBudget {
 public:
  explicit ByteBudget(std::size_t limit) noexcept : limit_(limit) {}

  /// The bytes that one connection holds, which are released when this is destroyed. For one thread
  /// at a time.
  class Account {
   public:
    explicit Account(ByteBudget& budget) noexcept : budget_(budget) { ++budget_.accounts_; }
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;
    ~Account() {
      resize(0);
      --budget_.accounts_;
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    void resize(std::size_t size) noexcept {
      if (size != size_) budget_.total_ += size - std::exchange(size_, size);
    }
    /// Whether the total is past `times` the limit, and this account is past `times` its share.
    [[nodiscard]] bool is_over_share(std::size_t times = 1) const noexcept {
      return size_ > times * budget_.share() && budget_.total_ > times * budget_.limit_;
    }

   private:
    ByteBudget& budget_;
    std::size_t size_ = 0;
  };

 private:
  /// Enough for a stop command, its reply or a typical program, however many connections there are.
  static constexpr std::size_t kMinimumShare = 64 << 10;

  /// What each connection may hold whatever the others do, so that those which have used up the
  /// limit cannot starve the rest. The shares come on top of the limit, so they divide only half of
  /// it.
  [[nodiscard]] std::size_t share() const noexcept {
    return std::max(kMinimumShare, limit_ / 2 / accounts_);
  }

  const std::size_t limit_;
  /// How many accounts are open.
  std::atomic<std::size_t> accounts_{0};
  std::atomic<std::size_t> total_{0};
};

}  // namespace sinew::hal::net
