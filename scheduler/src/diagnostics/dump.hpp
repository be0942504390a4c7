// Renders a *dump*: the text that lists tasks with their calls, waits and backtraces.
#pragma once

#include <sinew/coroutine.hpp>
#include <string>

#include "diagnostics/task_dump.hpp"
#include "platform/fatal.hpp"

namespace sinew::detail {

/// The task or thread that is ending the process.
struct Culprit {
  const TaskRecord* task;  // null for a plain thread
  const char* did;         // the heading of the backtrace, such as "crashed in"
  std::span<const std::uintptr_t> backtrace;
  BacktraceFormatter::InternalFrames internal;
};

/// Lists any cycles of waiting tasks, and then all tasks, with those that are alike in groups.
[[nodiscard]] std::string render(const TaskDump& dump);
/// The culprit, with the backtrace of the place where it failed.
[[nodiscard]] std::string render(const Culprit& culprit);

/// Runs `work` on a stack of its own, since reading debug information needs more than a task's
/// stack may have.
template <class Work>
void on_large_stack(Work work) {
  constexpr std::size_t kStackSize = 1 << 20;
  Coroutine([&](Coroutine::Suspend& /*unused*/) { work(); }, kStackSize).resume();
}

/// Reads the debug information now, so that a later look-up needs no large stack and holds no lock
/// for long.
void read_symbols();

}  // namespace sinew::detail
