#include "runtime/processor/pinning.hpp"

#include <sinew/pin.hpp>

#include "runtime/scheduler/state.hpp"

namespace sinew {

Pin::Pin() noexcept {
  detail::Waiter* const self = detail::this_waiter();
  if (self == nullptr || !self->movable) return;
  task_ = static_cast<detail::TaskRecord*>(self);
  detail::this_processor()->pinning.pin(*task_);
}

Pin::~Pin() {
  // In the child of a fork the task has become a plain thread.
  if (task_ != nullptr && task_ == detail::this_waiter())
    detail::this_processor()->pinning.unpin(*task_);
}

namespace detail {

void Pinning::set_pinned(TaskRecord& running, bool pinned) noexcept {
  const RunQueue::Guard guard(processor_.queue);  // which counts its tasks by this
  running.movable = !pinned;
  running.pinned_to = pinned ? static_cast<std::uint16_t>(processor_.index) : kNoProcessor;
}

void Pinning::pin(TaskRecord& running) noexcept {
  set_pinned(running, true);
  count_.add(1);
  if (processor_.queue.movable() > 0) even_out();
}

void Pinning::unpin(TaskRecord& running) noexcept {
  set_pinned(running, false);
  count_.subtract(1);
}

void Pinning::even_out() noexcept {
  Processor* lightest = &processor_;
  for (Processor& other : processor_.scheduler.processors.permanent()) {
    if (!other.stuck && other.pinning.count() < lightest->pinning.count()) lightest = &other;
  }
  if (count() <= lightest->pinning.count() + 1) return;
  TaskList tasks;
  processor_.give_up(1, tasks);
  drain(tasks, [&](TaskRecord& task) { lightest->inbox.send(task); });
}

}  // namespace detail
}  // namespace sinew
