#include "processor/migration.hpp"

#include "processor/processor.hpp"

namespace sinew::detail {

void Migration::take(int own_priority, std::size_t limit, std::uint64_t switches,
                     TaskList& taken) noexcept {
  Processor* const source = source_;
  if (source == nullptr) return;
  const std::size_t equals_requested = equals_.get();
  const std::size_t equals_allowed = switches >= next_equals_at_ ? equals_requested : 0;
  std::size_t count = 0;
  std::size_t equals = 0;
  if (equals_allowed > 0 || source->top_priority() > own_priority) {
    source->surrender_chosen(taken, [&](const TaskRecord& task) {
      const int priority = task.priority.load(std::memory_order_relaxed);
      if (count == limit || priority < own_priority) return Choice::stop;
      if (priority == own_priority) {
        if (equals == equals_allowed) return Choice::stop;
        ++equals;
      }
      ++count;
      return Choice::take;
    });
  }
  if (equals > 0) {
    equals_.set(equals_requested - equals);
    next_equals_at_ = switches + 2 * equals;
  }
  if (count == 0 && equals_allowed == equals_requested) source_ = nullptr;
}

}  // namespace sinew::detail
