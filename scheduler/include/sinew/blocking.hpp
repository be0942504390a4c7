// Calls that would block a processor's thread.
#pragma once

#include <functional>
#include <optional>
#include <sinew/coro/standard.hpp>
#include <type_traits>

namespace sinew {

namespace detail {

void call_on_helper(void (*call)(void*), void* context);

template <class Fn>
void call_on_helper(Fn fn) {
  call_on_helper([](void* context) { (*static_cast<Fn*>(context))(); }, &fn);
}

}  // namespace detail

/// Runs `fn` on a helper thread, from the scheduler's blocking thread pool, while the task waits.
/// Passes on its result, exception and errno. On a plain thread it just calls `fn`.
///
/// While all of Options::max_helpers are busy the task waits for one, and can be cancelled. Once
/// `fn` has begun it is awaited to its end, and a cancellation surfaces at the next wait. `fn` sees
/// the task's TaskLocal values, id, name and deadline, and may ask cancelled() in order to end
/// early.
template <std::invocable Fn>
std::decay_t<std::invoke_result_t<Fn>> blocking(Fn&& fn) {
  using Result = std::decay_t<std::invoke_result_t<Fn>>;
  if constexpr (std::is_void_v<Result>) {
    detail::call_on_helper([&] { std::forward<Fn>(fn)(); });
  } else {
    std::optional<Result> result;
    detail::call_on_helper([&] { result.emplace(std::forward<Fn>(fn)()); });
    return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): or it threw
  }
}

}  // namespace sinew
