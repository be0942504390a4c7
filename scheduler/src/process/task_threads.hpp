// *Task threads* are the threads that run tasks' code: those of processors and of the blocking
// pool. This file makes exit() on any of them end the tasks first, and halts them if the tasks do
// not end.
#pragma once

namespace sinew::detail {

/// From now on, exit() on the main thread calls end_tasks_for_exit() before any static destructor.
/// observer::thread_serves() does the same for the threads that run tasks' code.
void note_main_thread() noexcept;

/// Halts for good the task threads of every scheduler that exit() has tried to stop, except the
/// calling thread. A remaining task then cannot use the objects that exit() goes on to destroy.
void halt_task_threads() noexcept;

}  // namespace sinew::detail
