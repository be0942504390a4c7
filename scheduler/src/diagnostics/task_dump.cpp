#include "diagnostics/task_dump.hpp"

#include <algorithm>
#include <optional>
#include <sinew/coro/backtrace.hpp>

#include "diagnostics/call_text.hpp"
#include "diagnostics/signal_backtrace.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew::detail {
namespace {

/// How many of a select's cases are shown. A select can have thousands.
constexpr std::size_t kMostWaitsShown = 8;
/// A task may change state while it is inspected. One that does so this many times in a row is
/// shown as running.
constexpr int kAttempts = 20;

}  // namespace

/// Fills in snapshots. Each as_...() function returns false if the task is not in that state.
class TaskDump::Inspector {
 public:
  Inspector(TaskDump& dump, const ProcessorRegistry& processors) noexcept
      : dump_(dump), processors_(processors) {}

  /// Returns false if the task turns out to have ended.
  bool inspect(TaskSnapshot& snapshot) {
    const TaskRecord& task = *snapshot.task;
    snapshot.priority = task.priority.load(std::memory_order_relaxed);
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      if (as_waiting(snapshot) || as_ready(snapshot) || as_running(snapshot)) return true;
      if (task.outcome != TaskOutcome::pending) return false;
    }
    snapshot.state = TaskSnapshot::State::running;
    return true;
  }

 private:
  const Backtrace* intern(std::span<std::uintptr_t> addresses) {
    scratch_.assign(addresses.begin(), addresses.end());
    return &*dump_.backtraces_.insert(scratch_).first;
  }

  void trace_suspended(TaskSnapshot& snapshot) {
    const TaskRecord& task = *snapshot.task;
    snapshot.is_paused = needs_stack(task);
    snapshot.backtrace =
        intern(snapshot.is_paused ? trace_coroutines(task)
                                  : tracer_.trace(saved_stack_pointer(task), task.stack, buffer_));
  }

  std::span<std::uintptr_t> trace_coroutines(const TaskRecord& paused) {
    std::size_t depth = 0;
    for_each_coroutine(paused, [&](std::uintptr_t code) {
      buffer_[depth] = code;
      return ++depth < buffer_.size();
    });
    return std::span(buffer_).first(depth);
  }

  bool as_waiting(TaskSnapshot& snapshot) {
    TaskRecord& task = *snapshot.task;
    const Locked locked(task.lock);
    if (!task.waiting || saved_registers(task) == 0) return false;
    const std::span<Operation* const> operations = operations_of(task);
    std::vector<std::string> kinds;
    // A select shuffles its cases. Sort them, or equal tasks would be put in different groups.
    std::vector<Operation*> cases(operations.begin(), operations.end());
    std::ranges::sort(cases);
    for (const Operation* const operation : cases) {
      const Awaited awaited = operation->awaited();
      snapshot.may_end_by_itself = snapshot.may_end_by_itself || awaited.needs_nobody;
      if (snapshot.waits.size() == kMostWaitsShown) continue;
      snapshot.waits.push_back(
          {describe_wait(*operation), awaited.holder, awaited.holder != awaited.object});
      kinds.push_back(kind_of_wait(*operation));
    }
    std::ranges::sort(kinds);
    std::string kind;
    for (const std::string& each : kinds) kind += each + '\n';

    snapshot.state = TaskSnapshot::State::waiting;
    snapshot.wait_count = cases.size();
    snapshot.may_end_by_itself = snapshot.may_end_by_itself || cases.empty();
    snapshot.kind_of_wait = &*dump_.kinds_of_wait_.insert(std::move(kind)).first;
    trace_suspended(snapshot);
    return true;
  }

  bool as_ready(TaskSnapshot& snapshot) {
    const TaskRecord& task = *snapshot.task;
    const std::uint16_t index = task.queue_index();
    if (index == kNoProcessor) return false;
    bool is_ready = false;
    // Through the registry, since the task's scheduler may have been destroyed by now.
    processors_.for_each([&](Processor& processor) {
      if (processor.index != index || &processor.scheduler != task.scheduler) return;
      is_ready = as_ready_on(processor.queue, snapshot);
    });
    return is_ready;
  }

  bool as_ready_on(RunQueue& queue, TaskSnapshot& snapshot) {
    const TaskRecord& task = *snapshot.task;
    const RunQueue::Guard guard(queue);
    if (!queue.holds(task) || saved_registers(task) == 0) return false;
    const bool has_run = !is_unstarted(task);
    snapshot.state = has_run ? TaskSnapshot::State::ready : TaskSnapshot::State::unstarted;
    if (has_run) trace_suspended(snapshot);
    return true;
  }

  bool as_running(TaskSnapshot& snapshot) {
    if (snapshot.task == this_waiter()) {
      snapshot.state = TaskSnapshot::State::running;
      snapshot.backtrace = intern(coro::own_backtrace(buffer_));
      return true;
    }
    std::optional<SignalBacktrace> request;
    processors_.for_each([&](Processor& processor) {
      processor.inbox.collect();  // the task may be ready in there
      processor.visit_current([&](const TaskRecord& current) {
        if (&current == snapshot.task) request.emplace(processor.thread.handle, current);
      });
    });
    if (!request) return false;
    const std::optional<std::span<std::uintptr_t>> addresses = request->await();
    if (!addresses) return false;
    snapshot.state = TaskSnapshot::State::running;
    snapshot.backtrace = intern(*addresses);
    return true;
  }

  TaskDump& dump_;
  const ProcessorRegistry& processors_;
  coro::Tracer tracer_;
  std::array<std::uintptr_t, kDeepestBacktrace> buffer_{};
  Backtrace scratch_;
};

TaskDump::TaskDump(const ProcessorRegistry& processors, const TaskRecord* except,
                   const SchedulerState* only)
    : excluded_(except) {
  find_tasks(processors, only);
  Inspector inspector(*this, processors);
  for (TaskSnapshot& snapshot : snapshots_) {
    if (!inspector.inspect(snapshot)) snapshot.task = nullptr;
  }
  std::erase_if(snapshots_, [](const TaskSnapshot& snapshot) { return snapshot.task == nullptr; });
}

void TaskDump::find_tasks(const ProcessorRegistry& processors, const SchedulerState* only) {
  const auto add = [&](TaskRecord& task) {
    if (&task == excluded_ || (only != nullptr && task.scheduler != only)) return;
    references_.emplace_back(&task);
    retain(task);
    snapshots_.push_back({.task = &task});
  };
  // The task registries come last: a task that leaves a run queue to wait has joined one, and so is
  // not missed. It may be found twice.
  processors.for_each([&](Processor& processor) {
    processor.inbox.collect();
    const RunQueue::Guard guard(processor.queue);
    processor.queue.for_each(add);
    if (TaskRecord* const current = processor.queue.current()) add(*current);
  });
  processors.for_each([&](Processor& processor) { processor.tasks.for_each(add); });

  std::ranges::sort(snapshots_, {}, [](const TaskSnapshot& snapshot) { return snapshot.task->id; });
  snapshots_.erase(std::ranges::unique(snapshots_, {}, &TaskSnapshot::task).begin(),
                   snapshots_.end());
}

}  // namespace sinew::detail
