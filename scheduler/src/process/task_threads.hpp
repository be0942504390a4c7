// The threads on which tasks' code runs, processors and helpers, at the end of the process.
#pragma once

namespace sinew::detail {

/// From now on, exit() on the main thread calls end_tasks_for_exit() before any static destructor.
/// observer::thread_serves() does the same for the threads that run tasks' code.
void note_main_thread() noexcept;

/// Stops for good every other such thread of the schedulers that exit has tried to stop, so that a
/// task which is left cannot use what exit goes on to destroy.
void halt_task_threads() noexcept;

}  // namespace sinew::detail
