// Stackless tasks: C++20 coroutines that `co_await` Sinew's operations.
//
//   sinew::go([&]() -> sinew::Async<> {
//     while (const auto value = co_await channel.receiving()) use(*value);
//   });
//
// go(), spawn() and a Scope start a callable that returns an Async as a *stackless task*, and keep
// the callable and its arguments until the task ends. It borrows a stack while it runs, and gives
// that back whenever it parks at a `co_await`. In every other way it is a task like the rest, so
// plain waits work in it too; they only keep the stack meanwhile.
#pragma once

#include <sinew/cancel.hpp>
#include <sinew/scope.hpp>
#include <sinew/select.hpp>

// GCC mistakes a coroutine's frame for a public class, and warns if it holds a user's local type.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
#include <sinew/detail/async_promise.hpp>

namespace sinew {

/// A coroutine that gives a T. It is lazy: it starts when it is awaited, which can be done once.
///
/// In it, `co_await` takes any operation, a Task, another Async, or another library's awaitable. A
/// cancellation does not end a wait for the last of those, but is thrown by the next.
template <class T = void>
class [[nodiscard("an Async does nothing until it is awaited: use co_await")]] Async {
  static_assert(!std::is_reference_v<T>, "an Async cannot give a reference: use a pointer");

 public:
  using promise_type = detail::PromiseOf<T>;

  Async(Async&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  Async& operator=(Async other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~Async() {
    if (frame_ != nullptr) frame_->destroy();
  }

 private:
  friend detail::AsyncAccess;

  explicit Async(detail::FrameHeader* frame) noexcept : frame_(frame) {}

  detail::FrameHeader* frame_;
};

/// Runs the coroutine to its end on the calling task or thread, which waits as it usually does.
template <class T>
T wait(Async<T> async) {
  detail::run_to_end(*detail::AsyncAccess::unstarted(async));
  return detail::AsyncAccess::result(async);
}

/// `co_await yielding()` is yield().
[[nodiscard]] inline detail::Yielding yielding() noexcept { return {}; }

/// `co_await selecting(on(...), ...)` is select().
template <class... Cases>
[[nodiscard]] detail::Selecting<Cases...> selecting(Cases&&... cases) {
  return detail::Selecting<Cases...>(std::forward<Cases>(cases)...);
}

/// `co_await selecting_any(operations)` is wait_any(), and gives a pointer to the winner.
[[nodiscard]] inline detail::SelectingAny selecting_any(std::span<Operation*> operations) noexcept {
  return detail::SelectingAny(operations);
}

/// `co_await within(deadline, work)` is with_deadline().
template <class T>
Async<detail::OptionalResult<T>> within(TimePoint deadline, Async<T> work) {
  return detail::await_until([deadline](TimePoint /*start*/) { return deadline; }, std::move(work));
}

/// `co_await within(length, work)` is with_timeout(). The time starts when it is awaited.
template <class T>
Async<detail::OptionalResult<T>> within(AnyDuration length, Async<T> work) {
  return detail::await_until([length](TimePoint start) { return later(start, length); },
                             std::move(work));
}

/// The same for one operation.
template <class Time, Awaitable Op>
auto within(Time limit, Op&& operation) {
  return within(limit, detail::as_async<Op>(std::forward<Op>(operation)));
}

/// Awaits `work` under a Shield. A Shield object in a coroutine works too.
template <class T>
Async<T> shielded(Async<T> work) {
  const Shield shield;
  co_return co_await work;
}

template <Awaitable Op>
auto shielded(Op&& operation) {
  return shielded(detail::as_async<Op>(std::forward<Op>(operation)));
}

/// `co_await joined(scope)` is scope.join(). It spares the scope's destructor a wait on a stack.
Async<> joined(Scope& scope);

/// Awaits `body(scope)` with a new Scope, and then joins that. If the body throws, the children are
/// cancelled and awaited first. The body's own variables end before the children do, so the
/// children may refer only to what was declared outside it.
template <class Body>
  requires std::same_as<std::invoke_result_t<Body&, Scope&>, Async<>>
Async<> scoped(Body body) {
  Scope scope;
  co_await detail::join_after(scope, body(scope));
}

/// Lets other libraries' coroutines await an operation, a Task or an Async. The wait is made by a
/// new task, on which the coroutine then resumes. It must not be destroyed before that.
template <detail::OwnAwaitable Work>
auto operator co_await(Work&& work) {
  return detail::ForeignAwaiter<Work>(std::forward<Work>(work));
}

}  // namespace sinew

#include <sinew/detail/async_bridge.hpp>
#pragma GCC diagnostic pop
