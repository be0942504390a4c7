#include "diagnostics/dump.hpp"

#include <algorithm>
#include <sinew/dump.hpp>
#include <tuple>

#include "diagnostics/call_text.hpp"
#include "diagnostics/error_report.hpp"
#include "diagnostics/wait_graph.hpp"
#include "platform/futex.hpp"

namespace sinew {
namespace detail {
namespace {

/// Limits that keep a dump readable: its length follows the number of different places at which
/// tasks wait, not the number of tasks.
constexpr std::size_t kMostMembers = 4;
constexpr std::size_t kMostCycles = 5;
constexpr std::size_t kLongestCycle = 20;
constexpr std::size_t kMostGroups = 500;

std::string counted(std::size_t count, const char* noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string heading(const TaskRecord& task) { return label(task) + ": " + call_of(task); }

std::string origin_line(const TaskRecord& task, BacktraceFormatter& formatter) {
  const std::string place = formatter.place(task.origin != 0 ? task.origin - 1 : 0);
  return place.empty() ? "" : "  started by " + place + '\n';
}

class Renderer {
 public:
  explicit Renderer(const TaskDump& dump) : dump_(dump), graph_(dump) {}

  std::string render() {
    for (const WaitGraph::Tasks& cycle : graph_.cycles(kMostCycles)) add_cycle(cycle);
    const std::vector<WaitGraph::Tasks> groups = in_groups();
    for (std::size_t index = 0; index < std::min(groups.size(), kMostGroups); ++index)
      add_group(groups[index]);
    if (groups.size() > kMostGroups)
      text_ += "\nand " + counted(groups.size() - kMostGroups, "more group") + '\n';
    return std::move(text_);
  }

 private:
  /// The lines that end a group's entry: priority, origin and backtrace. Equal texts have equal
  /// addresses.
  const std::string& tail(const TaskSnapshot& snapshot) {
    const TaskRecord& task = *snapshot.task;
    const auto [entry, is_new] =
        tails_.try_emplace({task.type, identity_of_function(task), task.origin, snapshot.priority,
                            snapshot.backtrace});
    if (!is_new) return *entry->second;
    std::string text =
        "  priority " + std::to_string(snapshot.priority) + '\n' + origin_line(task, formatter_);
    if (snapshot.backtrace != nullptr && !snapshot.backtrace->empty()) {
      text += snapshot.is_paused ? "  stackless, in the coroutines:\n" : "  backtrace:\n";
      text += formatter_.format(*snapshot.backtrace, function_of(task),
                                BacktraceFormatter::InternalFrames::hide);
    }
    entry->second = &*distinct_tails_.insert(std::move(text)).first;
    return *entry->second;
  }

  /// Tasks are alike if only their names, their arguments and the objects that they await differ.
  /// Backtraces are compared as they are shown, since the hidden frames of equal waits can differ.
  std::vector<WaitGraph::Tasks> in_groups() {
    using Key = std::tuple<const TaskType*, std::uintptr_t, TaskSnapshot::State, const std::string*,
                           const std::string*>;
    std::map<Key, std::size_t> places;
    std::vector<WaitGraph::Tasks> groups;
    for (const TaskSnapshot& each : dump_.snapshots()) {
      const Key key{each.task->type, identity_of_function(*each.task), each.state,
                    each.kind_of_wait, &tail(each)};
      const auto [place, is_new] = places.try_emplace(key, groups.size());
      if (is_new) groups.emplace_back();
      groups[place->second].push_back(&each);
    }
    return groups;
  }

  [[nodiscard]] std::string words(const TaskSnapshot::Wait& wait) const {
    if (wait.holder == nullptr) return wait.words;
    const std::span<const TaskSnapshot* const> holders = graph_.tasks_of(wait.holder);
    const TaskRecord* first = holders.empty() ? nullptr : holders.front()->task;
    std::size_t count = holders.size();
    // The task that ends the process is described apart, but others may be waiting for it.
    if (const TaskRecord* const culprit = dump_.excluded();
        culprit != nullptr && (culprit == wait.holder || culprit->scope() == wait.holder)) {
      first = culprit;
      ++count;
    }
    if (wait.is_held)
      return wait.words + ", held by " +
             (first == nullptr ? "a task or thread not listed" : label(*first));
    if (first == nullptr) return wait.words;
    if (first == wait.holder) return "for the end of " + label(*first);
    const std::string others = count > 1 ? " and " + counted(count - 1, "other") : "";
    return wait.words + ", which has " + label(*first) + others;
  }

  [[nodiscard]] std::string state(const TaskSnapshot& snapshot) const {
    if (snapshot.state == TaskSnapshot::State::running) return "running";
    if (snapshot.state == TaskSnapshot::State::ready) return "ready";
    if (snapshot.state == TaskSnapshot::State::unstarted) return "ready, not yet begun";
    if (snapshot.waits.empty()) return "waiting to be cancelled";
    std::string text = "waiting ";
    for (const TaskSnapshot::Wait& wait : snapshot.waits)
      text += (&wait != snapshot.waits.data() ? ", or " : "") + words(wait);
    const std::size_t more = snapshot.wait_count - snapshot.waits.size();
    return more > 0 ? text + ", or for " + counted(more, "other case") : text;
  }

  void add_cycle(const WaitGraph::Tasks& cycle) {
    text_ += "\ncycle of " + counted(cycle.size(), "task") + ":\n";
    for (const TaskSnapshot* const member :
         std::span(cycle).first(std::min(cycle.size(), kLongestCycle))) {
      text_ += "  " + label(*member->task) + " is " + state(*member) + '\n';
    }
    if (cycle.size() > kLongestCycle) text_ += "  ...\n";
  }

  void add_group(const WaitGraph::Tasks& group) {
    text_ += group.size() > 1 ? '\n' + counted(group.size(), "task") + " alike:\n" : "\n";
    for (const TaskSnapshot* const member :
         std::span(group).first(std::min(group.size(), kMostMembers))) {
      text_ += heading(*member->task) + "\n  " + state(*member) + '\n';
    }
    if (group.size() > kMostMembers)
      text_ += "and " + std::to_string(group.size() - kMostMembers) + " more\n";
    text_ += tail(*group.front());
  }

  const TaskDump& dump_;
  WaitGraph graph_;
  BacktraceFormatter formatter_;
  /// The results of tail(), and a cache that spares formatting one for each task.
  std::set<std::string> distinct_tails_;
  std::map<std::tuple<const TaskType*, std::uintptr_t, std::uintptr_t, int, const Backtrace*>,
           const std::string*>
      tails_;
  std::string text_;
};

}  // namespace

std::string render(const TaskDump& dump) { return Renderer(dump).render(); }

std::string render(const Culprit& culprit) {
  const auto& [task, did, backtrace, internal] = culprit;
  BacktraceFormatter formatter;
  std::string text = "\na plain thread\n";
  if (task != nullptr) {
    text = '\n' + heading(*task) + "\n  priority " + std::to_string(task->priority) + '\n' +
           origin_line(*task, formatter);
  }
  return text + "  " + did + ":\n" +
         formatter.format(backtrace, task != nullptr ? function_of(*task) : "", internal);
}

void read_symbols() {
  on_large_stack(
      [] { static_cast<void>(symbol_at(reinterpret_cast<std::uintptr_t>(&read_symbols))); });
}

}  // namespace detail

std::string describe_tasks() {
  const detail::ErrnoKeeper keeper;
  detail::read_symbols();
  const detail::ProcessorRegistry processors;
  const detail::TaskDump tasks(processors, nullptr);
  std::string text = detail::counted(tasks.snapshots().size(), "task") + '\n';
  detail::on_large_stack([&] { text += detail::render(tasks); });
  return text;
}

void dump() {
  try {
    detail::print("sinew: " + describe_tasks());
  } catch (const std::exception& error) {
    for (const char* part : {"sinew: cannot list the tasks: ", error.what(), "\n"})
      detail::print(part);
  }
}

}  // namespace sinew
