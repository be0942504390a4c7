#include "diagnostics/wait_graph.hpp"

#include <algorithm>

namespace sinew::detail {

WaitGraph::WaitGraph(const TaskDump& dump) : dump_(dump) {
  for (const TaskSnapshot& snapshot : dump.snapshots()) {
    for (const TaskSnapshot::Wait& wait : snapshot.waits) {
      if (wait.holder != nullptr) holders_[wait.holder];
    }
  }
  for (const TaskSnapshot& snapshot : dump.snapshots()) {
    const Waiter* const waiter = snapshot.task;
    for (const void* const key :
         {static_cast<const void*>(waiter), static_cast<const void*>(snapshot.task->scope())}) {
      if (const auto entry = holders_.find(key); entry != holders_.end())
        entry->second.push_back(&snapshot);
    }
  }
}

std::span<const TaskSnapshot* const> WaitGraph::tasks_of(const void* holder) const {
  const auto entry = holders_.find(holder);
  if (entry == holders_.end()) return {};
  return entry->second;
}

std::vector<WaitGraph::Tasks> WaitGraph::cycles(std::size_t most) const {
  enum class Mark : std::uint8_t { unseen, on_path, done };
  const std::vector<TaskSnapshot>& all = dump_.snapshots();
  std::vector<Mark> marks(all.size(), Mark::unseen);
  const auto mark = [&](const TaskSnapshot* snapshot) -> Mark& {
    return marks[static_cast<std::size_t>(snapshot - all.data())];
  };

  // A depth-first search with an explicit stack, since a chain of joins can be a million long. A
  // select has other ways to end, so only single waits count as edges.
  std::vector<Tasks> found;
  Tasks path;
  std::vector<std::span<const TaskSnapshot* const>> untried;
  const auto enter = [&](const TaskSnapshot* snapshot) {
    mark(snapshot) = Mark::on_path;
    path.push_back(snapshot);
    untried.push_back(
        tasks_of(snapshot->wait_count == 1 ? snapshot->waits.front().holder : nullptr));
  };
  for (const TaskSnapshot& start : all) {
    if (found.size() == most) break;
    if (mark(&start) == Mark::unseen) enter(&start);
    while (!path.empty() && found.size() < most) {
      if (untried.back().empty()) {
        mark(path.back()) = Mark::done;
        path.pop_back();
        untried.pop_back();
        continue;
      }
      const TaskSnapshot* const next = untried.back().front();
      untried.back() = untried.back().subspan(1);
      if (mark(next) == Mark::on_path)
        found.emplace_back(std::ranges::find(path, next), path.end());
      if (mark(next) == Mark::unseen) enter(next);
    }
  }
  return found;
}

}  // namespace sinew::detail
