// The bytes that all the connections of a server, or of a mailbox, hold together.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace sinew::serve {

/// Any thread may use it.
class Budget {
 public:
  explicit Budget(std::size_t limit) noexcept : limit_(limit) {}

  /// One connection's part, which goes back when this is destroyed. For one thread at a time.
  class Part {
   public:
    explicit Part(Budget& budget) noexcept : budget_(budget) { ++budget_.parts_; }
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part() {
      resize(0);
      --budget_.parts_;
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    void resize(std::size_t size) noexcept {
      if (size != size_) budget_.held_ += size - std::exchange(size_, size);
    }
    /// Whether the parts come to `times` the limit, and this one to as many times its share.
    [[nodiscard]] bool is_burden(std::size_t times = 1) const noexcept {
      return size_ > times * budget_.share() && budget_.held_ > times * budget_.limit_;
    }

   private:
    Budget& budget_;
    std::size_t size_ = 0;
  };

 private:
  /// Room for a stop, its answer or a usual program, in any crowd.
  static constexpr std::size_t kSmall = 64 << 10;

  /// What every connection may hold whatever the others do, so that those who have used up the
  /// limit starve nobody. The shares go on top of the limit, and so divide only half as much.
  [[nodiscard]] std::size_t share() const noexcept { return std::max(kSmall, limit_ / 2 / parts_); }

  const std::size_t limit_;
  std::atomic<std::size_t> parts_{0};
  std::atomic<std::size_t> held_{0};
};

}  // namespace sinew::serve
