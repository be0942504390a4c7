// Runs one body as either kind of task. The body is a coroutine, and waits through the functions
// here. In a stackful task they make the plain call, and never suspend it. In a stackless task they
// `co_await`, so that it parks with no stack.
#pragma once

#include <array>
#include <sinew/async.hpp>
#include <sinew/sleep.hpp>

// GCC warns of any template coroutine in a header whose frame holds a local type, such as a lambda.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

namespace sinew::test {

enum class TaskKind : std::uint8_t { stackful, stackless };
inline constexpr std::array kTaskKinds{TaskKind::stackful, TaskKind::stackless};

inline const char* name_of(TaskKind kind) {
  return kind == TaskKind::stackful ? "a stackful task" : "a stackless task";
}

/// Calls `start` with a callable for go() or spawn(), which makes `body` that kind of task.
template <class Body, class Start>
auto start_as(TaskKind kind, Body body, Start start) {
  if (kind == TaskKind::stackless) return start(std::move(body));
  return start([own = std::move(body)]() mutable { return wait(own()); });
}

/// `launcher` is a Scope or a Scheduler.
template <class Launcher, class Body>
void go_as(TaskKind kind, Launcher& launcher, const TaskOptions& options, Body body) {
  start_as(kind, std::move(body), [&](auto task) { launcher.go(options, std::move(task)); });
}

template <class Launcher, class Body>
auto spawn_as(TaskKind kind, Launcher& launcher, const TaskOptions& options, Body body) {
  return start_as(kind, std::move(body),
                  [&](auto task) { return launcher.spawn(options, std::move(task)); });
}

template <class Body>
auto spawn_as(TaskKind kind, const TaskOptions& options, Body body) {
  return start_as(kind, std::move(body),
                  [&](auto task) { return spawn(options, std::move(task)); });
}

template <class Body>
auto spawn_as(TaskKind kind, Body body) {
  return spawn_as(kind, {}, std::move(body));
}

/// Calls `plain()`, or awaits what `awaitable()` gives.
template <class Plain, class MakeAwaitable>
Async<std::decay_t<std::invoke_result_t<Plain&>>> call_as(TaskKind kind, Plain plain,
                                                          MakeAwaitable awaitable) {
  if (kind == TaskKind::stackful) co_return plain();
  co_return co_await awaitable();
}

template <Awaitable Op>
auto wait_as(TaskKind kind, Op&& operation) -> Async<std::decay_t<decltype(operation.result())>> {
  if (kind == TaskKind::stackful) co_return wait(operation);
  co_return co_await operation;
}

inline Async<> yield_as(TaskKind kind) { return call_as(kind, yield, yielding); }

inline Async<> sleep_as(TaskKind kind, Duration length) {
  return call_as(kind, [=] { sleep_for(length); }, [=] { return after(length); });
}

inline Async<> join_as(TaskKind kind, Scope& scope) {
  return call_as(kind, [&] { scope.join(); }, [&] { return joined(scope); });
}

template <class T>
Async<detail::OptionalResult<T>> within_as(TaskKind kind, Duration length, Async<T> work) {
  if (kind == TaskKind::stackless) co_return co_await within(length, std::move(work));
  co_return with_timeout(length, [&] { return wait(std::move(work)); });
}

template <class T>
Async<detail::OptionalResult<T>> within_as(TaskKind kind, TimePoint deadline, Async<T> work) {
  if (kind == TaskKind::stackless) co_return co_await within(deadline, std::move(work));
  co_return with_deadline(deadline, [&] { return wait(std::move(work)); });
}

template <class... Cases>
Async<detail::SelectResult<Cases...>> select_as(TaskKind kind, Cases&&... cases) {
  if (kind == TaskKind::stackful) co_return select(cases...);
  co_return co_await selecting(cases...);
}

}  // namespace sinew::test
