#include "runtime/processor/migration.hpp"

#include "runtime/processor/processor.hpp"

namespace sinew::detail {
namespace {

/// That of the task which the processor would run next, or less than any if it has none.
int next_priority(Processor& processor) noexcept {
  const RunQueue::Guard guard(processor.queue);
  const TaskRecord* const first = processor.queue.first();
  return first != nullptr ? first->priority.load() : kMinPriority - 1;
}

}  // namespace

void Migration::pull_into(Processor& taker) noexcept {
  Processor* const source = source_;
  if (source == nullptr) return;
  const int own_priority = next_priority(taker);
  const std::uint64_t switches = taker.queue.switches();
  const std::size_t equals_requested = equals_.get();
  const std::size_t equals_allowed = switches >= next_equals_at_ ? equals_requested : 0;
  std::size_t count = 0;
  std::size_t equals = 0;
  TaskList taken;
  if (equals_allowed > 0 || source->queue.top_priority() > own_priority) {
    source->give_up_chosen(taken, [&](const TaskRecord& task) {
      const int priority = task.priority.load(std::memory_order_relaxed);
      if (count == taker.pacer.poll_interval() || priority < own_priority) return Choice::stop;
      if (priority == own_priority) {
        if (equals == equals_allowed) return Choice::stop;
        ++equals;
      }
      ++count;
      return Choice::take;
    });
  }
  taker.adopt(taken);
  if (equals > 0) {
    equals_.set(equals_requested - equals);
    next_equals_at_ = switches + 2 * equals;
  }
  if (count == 0 && equals_allowed == equals_requested) source_ = nullptr;
}

}  // namespace sinew::detail
