// The list of the process's schedulers, the default scheduler, and what happens to them at exit()
// and at fork().
#pragma once

#include <memory>
#include <sinew/scheduler.hpp>

namespace sinew::detail {

/// The calling task's scheduler, or else the default one, which is made on first use.
[[nodiscard]] SchedulerReference current_or_default_scheduler();

/// For the thread that is in exit(). Stops every running scheduler that has threads of its own.
/// Tasks that have not ended after a second are reported, and their threads are halted.
void end_tasks_for_exit() noexcept;
/// Takes ownership of the scheduler. An atexit handler frees it.
Scheduler& keep_until_exit(std::unique_ptr<Scheduler> scheduler);

/// On the main thread, never returns if another thread is in exit(): returning from main() would
/// run the exit handlers twice at once, and replace the status.
void block_if_another_thread_exits() noexcept;

/// supervise(), for a main() that is about to return. If tasks hold up the shutdown, this does not
/// wait for them, but leaves them to end_tasks_for_exit().
void supervise_until_exit(Scheduler& scheduler);
/// Whether a CancelOnSignal exists and has had its signal.
[[nodiscard]] bool was_signalled() noexcept;

}  // namespace sinew::detail
