// The bytes that all the connections of a server, or of a mailbox, hold together.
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

  /// One connection's part, which goes back when this is destroyed. For one thread at a time.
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
    /// Whether the parts come to `times` the limit, and this one to as many times its share.
    [[nodiscard]] bool is_over_share(std::size_t times = 1) const noexcept {
      return size_ > times * budget_.share() && budget_.total_ > times * budget_.limit_;
    }

   private:
    ByteBudget& budget_;
    std::size_t size_ = 0;
  };

 private:
  /// Room for a stop, its answer or a usual program, in any crowd.
  static constexpr std::size_t kMinimumShare = 64 << 10;

  /// What every connection may hold whatever the others do, so that those who have used up the
  /// limit starve nobody. The shares go on top of the limit, and so divide only half as much.
  [[nodiscard]] std::size_t share() const noexcept {
    return std::max(kMinimumShare, limit_ / 2 / accounts_);
  }

  const std::size_t limit_;
  std::atomic<std::size_t> accounts_{0};
  std::atomic<std::size_t> total_{0};
};

}  // namespace sinew::hal::net
