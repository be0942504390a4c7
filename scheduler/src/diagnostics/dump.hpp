// The text of a dump.
#pragma once

#include <sinew/coroutine.hpp>
#include <string>

#include "diagnostics/task_dump.hpp"
#include "platform/fatal.hpp"

namespace sinew::detail {

/// Any cycles, and then the tasks, with those that are alike in groups.
[[nodiscard]] std::string render(const TaskDump& survey);
/// One task, which may be null for a plain thread, at the place where it `did` something.
[[nodiscard]] std::string render_culprit(const TaskRecord* task, const char* did,
                                         std::span<const std::uintptr_t> backtrace,
                                         BacktraceFormatter::Inside inside);

/// Reading debug information takes more than a task's stack may have.
template <class Work>
void on_roomy_stack(Work work) {
  constexpr std::size_t kStackSize = 1 << 20;
  Coroutine([&](Coroutine::Suspend& /*unused*/) { work(); }, kStackSize).resume();
}

/// Does that reading now, so that a later look-up needs no such stack and holds no lock for long.
void read_symbols();

}  // namespace sinew::detail
