// The wait-for graph of a task dump: which tasks wait for which, and the cycles among them.
//
// A *holder* is what a wait depends on (Awaited::holder): the owner of a lock, a task that is being
// joined, or a scope whose children must end.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "diagnostics/task_dump.hpp"

namespace sinew::detail {

class WaitGraph {
 public:
  using Tasks = std::vector<const TaskSnapshot*>;

  explicit WaitGraph(const TaskDump& dump);

  /// The tasks that `holder` stands for: the task itself, or the children of a scope.
  [[nodiscard]] std::span<const TaskSnapshot* const> tasks_of(const void* holder) const;
  /// Up to `most` cycles of tasks, in which each task can be woken only after the next has
  /// continued.
  [[nodiscard]] std::vector<Tasks> cycles(std::size_t most) const;

 private:
  const TaskDump& dump_;
  std::unordered_map<const void*, Tasks> holders_;
};

}  // namespace sinew::detail
