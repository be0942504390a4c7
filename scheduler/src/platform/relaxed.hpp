#pragma once

#include <atomic>

namespace sinew::detail {

/// A number that one thread at a time changes and any thread may read. It orders no other memory,
/// and changing it takes no atomic read-modify-write instruction.
template <class T>
class Relaxed {
 public:
  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  [[gnu::always_inline]] void set(T value) noexcept {
    value_.store(value, std::memory_order_relaxed);
  }
  [[gnu::always_inline]] void add(T amount) noexcept { set(get() + amount); }
  [[gnu::always_inline]] void subtract(T amount) noexcept { set(get() - amount); }

 private:
  std::atomic<T> value_{0};
};

}  // namespace sinew::detail
