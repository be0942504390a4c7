// The bytes that all the connections of a server, or of a mailbox, hold together.
#pragma once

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
    explicit Part(Budget& budget) noexcept : budget_(budget) {}
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part() { resize(0); }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    void resize(std::size_t size) noexcept {
      if (size != size_) budget_.held_ += size - std::exchange(size_, size);
    }
    /// Whether the parts come to `times` the limit, and this one is no small one.
    [[nodiscard]] bool is_burden(std::size_t times = 1) const noexcept {
      return size_ > times * kSmall && budget_.held_ > times * budget_.limit_;
    }

   private:
    Budget& budget_;
    std::size_t size_ = 0;
  };

 private:
  /// Every connection may hold this much whatever the others do, so that no crowd can keep out a
  /// stop, its answer or a usual program.
  static constexpr std::size_t kSmall = 64 << 10;

  const std::size_t limit_;
  std::atomic<std::size_t> held_{0};
};

}  // namespace sinew::serve
