// Fork-join: calls that may run their bodies on several processors, and return when all have ended.
//
// The calling task runs the bodies itself, in order, for a few nanoseconds more than plain calls.
// Only a processor that has nothing else to do steals some, and runs them in a task of their own.
// That is also what happens when a body waits, so bodies may wait for one another. They may nest.
//
// The first exception from a body cancels the others that have begun, skips the rest, and is
// rethrown once none is running. A cancellation or deadline of the caller does the same, and throws
// Cancelled. A stolen body has the caller's priority, deadline and stack size, a copy of its
// inherited TaskLocal values, and the rounding mode of the outermost call.
//
// On a plain thread, the bodies run on the default scheduler while the thread waits.
#pragma once

#include <concepts>
#include <functional>
#include <iterator>
#include <limits>
#include <sinew/detail/fork.hpp>
#include <sinew/detail/task_record.hpp>
#include <utility>

namespace sinew {
namespace detail {

template <class Fn, class... Args>
[[gnu::always_inline]] inline void call_body(Fn& fn, Args&&... args) {
  static_assert(!kIsAsync<std::decay_t<std::invoke_result_t<Fn&, Args...>>>,
                "the body of a parallel call cannot be a coroutine: use a Scope for those");
  static_cast<void>(std::invoke(fn, std::forward<Args>(args)...));
}

/// Two integers of any types, or two iterators.
template <class First, class Last>
concept Bounds = (std::integral<First> && std::integral<Last>) ||
                 (std::random_access_iterator<First> && std::sized_sentinel_for<Last, First>);

/// The integers or elements between two bounds, numbered from 0.
template <class First, class Last>
class Sequence {
 public:
  Sequence(First first, Last last) : first_(first) {
    if constexpr (std::integral<First>) {
      using Index = std::common_type_t<First, Last>;
      if (std::cmp_less_equal(+last, +first)) return;
      if (std::is_unsigned_v<Index> && std::cmp_less(+first, 0)) {
        misuse("a parallel loop cannot go from a negative bound to an unsigned one");
      }
      set_size(static_cast<std::uintmax_t>(last) - static_cast<std::uintmax_t>(first));
    } else if (last - first > 0) {
      set_size(static_cast<std::uintmax_t>(last - first));
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Gives a function from a number to its integer or element, which holds nothing else.
  [[nodiscard]] auto items() const {
    return [first = first_](std::size_t number) -> decltype(auto) {
      if constexpr (std::integral<First>) {
        return static_cast<std::common_type_t<First, Last>>(static_cast<std::uintmax_t>(first) +
                                                            number);
      } else {
        return first[static_cast<std::iter_difference_t<First>>(number)];
      }
    };
  }

 private:
  void set_size(std::uintmax_t size) {
    if (size > std::numeric_limits<std::size_t>::max() - kLongestClaim) {
      misuse("a parallel loop has too many bodies to count in a std::size_t");
    }
    size_ = static_cast<std::size_t>(size);
  }

  First first_;
  std::size_t size_ = 0;
};

/// What a loop's body is called with.
template <class First, class Last>
using ItemOf = decltype(std::declval<Sequence<First, Last>>().items()(0));

}  // namespace detail

/// Calls each function once, perhaps at the same time as the others, and discards the results. None
/// is copied. When one waits, the rest begin.
template <class First, class Second, class... Rest>
  requires std::invocable<First&> && std::invocable<Second&> && (std::invocable<Rest&> && ...)
[[gnu::always_inline]] inline void parallel_invoke(First&& first, Second&& second, Rest&&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    detail::run_pair([&] { detail::call_body(first); }, [&] { detail::call_body(second); });
  } else {
    const auto call_chosen = [](std::size_t chosen, auto&... bodies) {
      std::size_t index = 0;
      ((index++ == chosen ? detail::call_body(bodies) : void()), ...);
    };
    detail::run_in_parallel(2 + sizeof...(Rest), [&](std::size_t chosen) {
      call_chosen(chosen, first, second, rest...);
    });
  }
}

/// Calls `body(i)` for each integer from `first` up to but not including `last`, or `body(element)`
/// for each element between two random-access iterators. The body is not copied, so several tasks
/// may be calling it at once.
///
/// When a body waits, the others begin, so up to 10,000 can all wait together. A longer loop is cut
/// into at most 20,000 runs of neighbouring bodies, and only those are sure to overlap. On a 32-bit
/// machine the numbers are 250 and 500.
template <class First, class Last, class Body>
  requires detail::Bounds<First, Last> && std::invocable<Body&, detail::ItemOf<First, Last>>
[[gnu::always_inline]] inline void parallel_for(First first, Last last, Body&& body) {
  const detail::Sequence sequence(first, last);
  if (sequence.size() == 0) return;
  detail::run_in_parallel(sequence.size(), [&body, item = sequence.items()](std::size_t number) {
    detail::call_body(body, item(number));
  });
}

/// parallel_for(), with results: gives `initial`, combined from left to right with the value of
/// each body. `combine` must be associative, but need not be commutative, and `initial` is used
/// once, so it need not be an identity.
template <class First, class Last, std::movable T, class Body, class Combine = std::plus<>>
  requires detail::Bounds<First, Last> && std::invocable<Combine&, T, T> &&
           std::convertible_to<std::invoke_result_t<Body&, detail::ItemOf<First, Last>>, T>
[[nodiscard, gnu::always_inline]] inline T parallel_reduce(First first, Last last, T initial,
                                                           Body&& body, Combine&& combine = {}) {
  const detail::Sequence sequence(first, last);
  if (sequence.size() == 0) return initial;
  const auto value = [&body, item = sequence.items()](std::size_t number) -> T {
    return std::invoke(body, item(number));
  };
  const auto combined = [&combine](T&& left, T&& right) -> T {
    return std::invoke(combine, std::move(left), std::move(right));
  };
  const detail::Reduction<T, decltype(value), decltype(combined)> reduction{value, combined};
  return reduction.run_all(sequence.size(), std::move(initial));
}

}  // namespace sinew
