// Who waits for whom.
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

  /// The task that is `holder`, or the children of the scope that is.
  [[nodiscard]] std::span<const TaskSnapshot* const> tasks_of(const void* holder) const;
  /// Up to `most` rings of tasks, each of which can be woken only after the next has gone on.
  [[nodiscard]] std::vector<Tasks> cycles(std::size_t most) const;

 private:
  const TaskDump& dump_;
  std::unordered_map<const void*, Tasks> holders_;
};

}  // namespace sinew::detail
