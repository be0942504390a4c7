#pragma once

#include <atomic>
#include <sinew/coro/atomic.hpp>

namespace sinew::detail {

/// A number that one thread at a time changes and any thread may read. It orders no other memory,
/// and changing it takes no atomic read-modify-write instruction.
template <class T>
class Relaxed {
 public:
  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  /// get(), for a thread that may change it. It is quicker where T is wider than a word.
  [[nodiscard, gnu::always_inline]] T get_as_writer() const noexcept {
    return coro::load_tearable(value_);
  }
  [[gnu::always_inline]] void set(T value) noexcept { coro::store_alone(value_, value); }
  [[gnu::always_inline]] void add(T amount) noexcept { set(get_as_writer() + amount); }
  [[gnu::always_inline]] void subtract(T amount) noexcept { set(get_as_writer() - amount); }

 private:
  std::atomic<T> value_{0};
};

}  // namespace sinew::detail
