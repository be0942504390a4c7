#include "diagnostics/task_dump.hpp"

#include <algorithm>
#include <optional>
#include <sinew/coro/backtrace.hpp>

#include "diagnostics/call.hpp"
#include "diagnostics/interruption.hpp"
#include "runtime/processor/processor.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {
namespace {

/// Of a select's cases.
constexpr std::size_t kMostWaitsShown = 8;
/// A task that changes state under each of so many looks is shown as running.
constexpr int kLooks = 20;

}  // namespace

class TaskDump::Examiner {
 public:
  Examiner(TaskDump& survey, const ProcessorRegistry& directory) noexcept
      : survey_(survey), directory_(directory) {}

  /// Returns false if the task turns out to have ended.
  bool examine(TaskSnapshot& sighting) {
    const TaskRecord& task = *sighting.task;
    sighting.priority = task.priority.load(std::memory_order_relaxed);
    for (int look = 0; look < kLooks; ++look) {
      if (as_waiting(sighting) || as_ready(sighting) || as_running(sighting)) return true;
      if (task.outcome != TaskOutcome::pending) return false;
    }
    sighting.state = TaskSnapshot::State::running;
    return true;
  }

 private:
  const Backtrace* keep(std::span<std::uintptr_t> addresses) {
    probe_.assign(addresses.begin(), addresses.end());
    return &*survey_.backtraces_.insert(probe_).first;
  }

  bool as_waiting(TaskSnapshot& sighting) {
    TaskRecord& task = *sighting.task;
    const Locked locked(task.lock);
    if (!task.waiting || task.context.registers.load(std::memory_order_acquire) == nullptr)
      return false;
    const std::span<Operation* const> operations = operations_of(task);
    std::vector<std::string> kinds;
    // A select shuffles its cases, which must not tell equal tasks apart.
    std::vector<Operation*> cases(operations.begin(), operations.end());
    std::ranges::sort(cases);
    for (const Operation* const operation : cases) {
      const Awaited awaited = operation->awaited();
      sighting.may_end_by_itself = sighting.may_end_by_itself || awaited.needs_nobody;
      if (sighting.waits.size() == kMostWaitsShown) continue;
      sighting.waits.push_back(
          {words_for_wait(*operation), awaited.holder, awaited.holder != awaited.object});
      kinds.push_back(kind_of_wait(*operation));
    }
    std::ranges::sort(kinds);
    std::string kind;
    for (const std::string& each : kinds) kind += each + '\n';

    sighting.state = TaskSnapshot::State::waiting;
    sighting.wait_count = cases.size();
    sighting.may_end_by_itself = sighting.may_end_by_itself || cases.empty();
    sighting.kind_of_wait = &*survey_.kinds_of_wait_.insert(std::move(kind)).first;
    sighting.backtrace = keep(tracer_.trace(task.context, task.stack, room_));
    return true;
  }

  bool as_ready(TaskSnapshot& sighting) {
    const TaskRecord& task = *sighting.task;
    Processor* const processor = task.queued_on.load(std::memory_order_relaxed);
    if (processor == nullptr) return false;
    const RunQueue::Guard guard(processor->queue);
    if (!processor->queue.holds(task) || (task.stack && !is_resumable(task))) return false;
    sighting.state = task.stack ? TaskSnapshot::State::ready : TaskSnapshot::State::unstarted;
    if (task.stack) sighting.backtrace = keep(tracer_.trace(task.context, task.stack, room_));
    return true;
  }

  bool as_running(TaskSnapshot& sighting) {
    if (sighting.task == this_waiter()) {
      sighting.state = TaskSnapshot::State::running;
      sighting.backtrace = keep(coro::own_backtrace(room_));
      return true;
    }
    std::optional<Interruption> interruption;
    directory_.for_each([&](Processor& processor) {
      processor.inbox.collect();  // where it may be instead
      processor.visit_current([&](const TaskRecord& current) {
        if (&current == sighting.task) interruption.emplace(processor.thread.handle, current);
      });
    });
    if (!interruption) return false;
    const std::optional<std::span<std::uintptr_t>> addresses = interruption->await();
    if (!addresses) return false;
    sighting.state = TaskSnapshot::State::running;
    sighting.backtrace = keep(*addresses);
    return true;
  }

  TaskDump& survey_;
  const ProcessorRegistry& directory_;
  coro::Tracer tracer_;
  std::array<std::uintptr_t, kDeepestBacktrace> room_{};
  Backtrace probe_;
};

TaskDump::TaskDump(const ProcessorRegistry& directory, const TaskRecord* except,
                   const SchedulerState* only)
    : left_out_(except) {
  try {
    find_tasks(directory, only);
    Examiner examiner(*this, directory);
    for (TaskSnapshot& sighting : sightings_) {
      if (!examiner.examine(sighting)) release(*std::exchange(sighting.task, nullptr));
    }
  } catch (...) {
    let_go();
    throw;
  }
  std::erase_if(sightings_, [](const TaskSnapshot& sighting) { return sighting.task == nullptr; });
}

TaskDump::~TaskDump() { let_go(); }

void TaskDump::let_go() noexcept {
  for (const TaskSnapshot& sighting : sightings_) {
    if (sighting.task != nullptr) release(*sighting.task);
  }
}

void TaskDump::find_tasks(const ProcessorRegistry& directory, const SchedulerState* only) {
  const auto add = [&](TaskRecord& task) {
    if (&task == left_out_ || (only != nullptr && task.scheduler != only)) return;
    sightings_.push_back({.task = &task});
    retain(task);
  };
  // The rosters come last, since a task that has left a queue to wait is on one.
  directory.for_each([&](Processor& processor) {
    processor.inbox.collect();
    const RunQueue::Guard guard(processor.queue);
    processor.queue.for_each(add);
    if (TaskRecord* const current = processor.queue.current()) add(*current);
  });
  directory.for_each([&](Processor& processor) { processor.tasks.for_each(add); });

  std::ranges::sort(sightings_, {}, [](const TaskSnapshot& sighting) { return sighting.task->id; });
  const TaskRecord* last = nullptr;
  for (TaskSnapshot& sighting : sightings_) {
    if (std::exchange(last, sighting.task) == sighting.task)
      release(*std::exchange(sighting.task, nullptr));
  }
  std::erase_if(sightings_, [](const TaskSnapshot& sighting) { return sighting.task == nullptr; });
}

}  // namespace sinew::detail
