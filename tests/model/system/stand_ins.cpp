// The few functions of Sinew itself that the checks replace. None is part of a protocol.
#include <sinew/coro/stack.hpp>
#include <string>

#include "diagnostics/stragglers.hpp"
#include "model.hpp"
#include "platform/fatal.hpp"
#include "platform/thread_activity.hpp"
#include "process/task_threads.hpp"
#include "runtime/observer.hpp"
#include "runtime/reclaim/reclaimer.hpp"
#include "runtime/tls/tls_pool.hpp"

namespace sinew::coro {

/// From the heap, which is given back after each execution, and so with no real guard.
Stack::Stack(std::size_t size) {
  auto* const memory = new std::byte[sizeof(detail::StackSlot) + size];
  slot_ = new (memory) detail::StackSlot{.top = memory + sizeof(detail::StackSlot) + size,
                                         .arena = nullptr,
                                         .guard = detail::GuardKind::marker};
}
void Stack::release() noexcept { delete[] reinterpret_cast<std::byte*>(slot_); }
std::size_t Stack::take_warm(std::size_t /*size*/, std::span<Stack> /*empty*/) noexcept {
  return 0;
}
void Stack::release_all(std::span<Stack> stacks, bool /*ages_pool*/) noexcept {
  for (Stack& stack : stacks) stack = {};
}

}  // namespace sinew::coro

namespace sinew::detail {

/// A stuck processor here waits at a Gate, or stands for one that does.
void ThreadActivity::update(pid_t /*thread*/, TimePoint /*time*/) noexcept { is_blocked_ = true; }
void observer::processor_created(const Processor& /*processor*/) noexcept {}
void observer::monitor_ticked(const SchedulerState& /*scheduler*/, TimePoint /*time*/) noexcept {}
void observer::thread_runs_tasks() noexcept {}
void note_main_thread() noexcept {}
void observer::thread_serves(SchedulerState& /*scheduler*/) noexcept {}
void report_stragglers(const SchedulerState& /*scheduler*/, const TaskRecord* /*except*/,
                       const char* /*consequence*/) noexcept {
  model::fail("shutdown has stalled");
}
/// The engine keeps each thread's thread-locals itself, so tasks get no TLS blocks.
bool TlsPool::is_needed() const noexcept { return false; }
/// Its timed sleeps would hide a lost wake-up.
TimePoint Reclaimer::work() noexcept { return TimePoint::max(); }
/// The engine finds deadlocks itself.
bool observer::may_deadlock() noexcept { return false; }
void fatal(std::string_view message) noexcept { model::fail(std::string(message).c_str()); }

}  // namespace sinew::detail
