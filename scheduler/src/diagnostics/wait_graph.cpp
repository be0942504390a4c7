#include "diagnostics/wait_graph.hpp"

#include <algorithm>

namespace sinew::detail {

Holders::Holders(const TaskDump& survey) : survey_(survey) {
  for (const TaskSnapshot& sighting : survey.sightings()) {
    for (const TaskSnapshot::Wait& wait : sighting.waits) {
      if (wait.holder != nullptr) holders_[wait.holder];
    }
  }
  for (const TaskSnapshot& sighting : survey.sightings()) {
    const Waiter* const waiter = sighting.task;
    for (const void* const key :
         {static_cast<const void*>(waiter), static_cast<const void*>(sighting.task->scope)}) {
      if (const auto entry = holders_.find(key); entry != holders_.end())
        entry->second.push_back(&sighting);
    }
  }
}

std::span<const TaskSnapshot* const> Holders::of(const void* holder) const {
  const auto entry = holders_.find(holder);
  if (entry == holders_.end()) return {};
  return entry->second;
}

std::vector<Holders::Sightings> Holders::cycles(std::size_t most) const {
  enum class Mark : std::uint8_t { unseen, on_path, done };
  const std::vector<TaskSnapshot>& all = survey_.sightings();
  std::vector<Mark> marks(all.size(), Mark::unseen);
  const auto mark = [&](const TaskSnapshot* sighting) -> Mark& {
    return marks[static_cast<std::size_t>(sighting - all.data())];
  };

  // Depth first, with a stack of its own, as a chain of joins can be a million long.
  std::vector<Sightings> found;
  Sightings path;
  std::vector<std::span<const TaskSnapshot* const>> untried;
  const auto enter = [&](const TaskSnapshot* sighting) {
    mark(sighting) = Mark::on_path;
    path.push_back(sighting);
    untried.push_back(of(sighting->wait_count == 1 ? sighting->waits.front().holder : nullptr));
  };
  for (const TaskSnapshot& start : all) {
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
    if (found.size() == most) break;
  }
  return found;
}

}  // namespace sinew::detail
