// The few functions of Sinew itself that the checks replace. None is part of a protocol.
#include <sinew/coro/stack.hpp>
#include <string>

#include "dump/crash.hpp"
#include "dump/deadlock.hpp"
#include "dump/stragglers.hpp"
#include "model.hpp"
#include "os/thread_activity.hpp"
#include "program/report.hpp"
#include "program/task_threads.hpp"
#include "reclaim/reclaimer.hpp"

namespace sinew::coro {

/// From the heap, which is given back after each execution, and so with no guard.
Stack::Stack(std::size_t size) {
  auto* const memory = new std::byte[sizeof(detail::StackSlot) + size];
  slot_ = new (memory) detail::StackSlot{memory + sizeof(detail::StackSlot) + size, nullptr};
}
void Stack::release() noexcept { delete[] reinterpret_cast<std::byte*>(slot_); }
bool Stack::needs_guarding() const noexcept { return false; }

}  // namespace sinew::coro

namespace sinew::detail {

/// A stuck processor here waits at a Gate, or stands for one that does.
void ThreadActivity::update(pid_t /*thread*/, TimePoint /*time*/) noexcept { is_blocked_ = true; }
void provide_signal_stack() noexcept {}
void note_main_thread() noexcept {}
void note_task_thread(Core& /*core*/) noexcept {}
void report_stragglers(const Core& /*core*/, const TaskRecord* /*except*/,
                       const char* /*consequence*/) noexcept {
  model::fail("shutdown has stalled");
}
/// Its timed sleeps would hide a lost wake-up.
TimePoint Reclaimer::work() noexcept { return TimePoint::max(); }
/// The engine finds deadlocks itself.
bool may_deadlock() noexcept { return false; }
void fatal(std::string_view message) noexcept { model::fail(std::string(message).c_str()); }

}  // namespace sinew::detail
