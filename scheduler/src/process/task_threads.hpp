// The threads on which tasks' code runs, processors and helpers, at the end of the process.
#pragma once

namespace sinew::detail {

class Core;

/// For a thread that is about to run code of this scheduler's tasks. From then on, exit() on it
/// calls end_tasks_for_exit() before any static destructor. Cheap to repeat.
void note_task_thread(Core& core) noexcept;
/// The first half of that, for the main thread.
void note_main_thread() noexcept;

/// Stops for good every other such thread of the schedulers that exit has tried to stop, so that a
/// task which is left cannot use what exit goes on to destroy.
void halt_task_threads() noexcept;

}  // namespace sinew::detail
