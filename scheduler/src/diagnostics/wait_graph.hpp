// Who waits for whom.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "diagnostics/task_dump.hpp"

namespace sinew::detail {

class Holders {
 public:
  using Sightings = std::vector<const TaskSnapshot*>;

  explicit Holders(const TaskDump& survey);

  /// The task that is `holder`, or the children of the scope that is.
  [[nodiscard]] std::span<const TaskSnapshot* const> of(const void* holder) const;
  /// Up to `most` rings of tasks, each of which can be woken only after the next has gone on.
  [[nodiscard]] std::vector<Sightings> cycles(std::size_t most) const;

 private:
  const TaskDump& survey_;
  std::unordered_map<const void*, Sightings> holders_;
};

}  // namespace sinew::detail
