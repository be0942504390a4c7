// The schedulers of the process, and what becomes of them at exit and at a fork.
#pragma once

#include <memory>
#include <sinew/scheduler.hpp>

namespace sinew::detail {

/// The calling task's scheduler, or else the default one, which is made on first use.
[[nodiscard]] SchedulerReference current_or_default_scheduler();

/// For the thread that is in exit(). Stops every scheduler that is enlisted and has not stopped.
/// Tasks that have not ended after a second are named, and their threads halted.
void end_tasks_for_exit() noexcept;
/// An atexit handler frees it.
Scheduler& keep_until_exit(std::unique_ptr<Scheduler> scheduler);

/// On the main thread, never returns if another thread is in exit(): returning from main() would
/// run the exit handlers twice at once, and replace the status.
void block_if_another_thread_exits() noexcept;

/// supervise(), for a main() that returns next. Tasks that hold up the stop are left to exit.
void supervise_until_exit(Scheduler& scheduler);
/// Whether a CancelOnSignal exists and has had its signal.
[[nodiscard]] bool was_signalled() noexcept;

}  // namespace sinew::detail
