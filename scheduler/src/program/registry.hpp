// The schedulers of the process, and what becomes of them at exit and at a fork.
#pragma once

#include <memory>
#include <sinew/scheduler.hpp>

namespace sinew::detail {

/// The calling task's scheduler, or else the default one, which is made on first use.
[[nodiscard]] CoreReference current_or_default_core();

/// The exit handler stops every scheduler that is enlisted and has not stopped.
void enlist_for_exit(Core& core);
void note_stopped(Core& core) noexcept;
/// It frees these too.
Scheduler& keep_until_exit(std::unique_ptr<Scheduler> scheduler);

/// On the main thread, never returns if another thread is in exit(): returning from main() would
/// run the exit handlers twice at once, and replace the status.
void stand_aside_for_exit() noexcept;

/// Changes in the child of each fork.
[[nodiscard]] unsigned fork_generation() noexcept;

}  // namespace sinew::detail
