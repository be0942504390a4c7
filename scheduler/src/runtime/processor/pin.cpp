#include <sinew/pin.hpp>

#include "core/core.hpp"

namespace sinew {

Pin::Pin() noexcept {
  detail::Waiter* const self = detail::this_waiter();
  if (self == nullptr || !self->movable) return;
  task_ = static_cast<detail::TaskRecord*>(self);
  detail::this_processor()->keep(*task_);
}

Pin::~Pin() {
  // In the child of a fork the task has become a plain thread.
  if (task_ != nullptr && task_ == detail::this_waiter()) task_->pinned_to->let_go(*task_);
}

void detail::Processor::keep(TaskRecord& self) noexcept {
  stop_rotating();  // a rotating queue counts the running task among its movable ones
  self.movable = false;
  self.pinned_to = this;
  guests_.add(1);
  if (queue_.movable() > 0) even_out_guests();
}

/// A task that waits only under Pins is never free to be stolen, so it has to be placed well before
/// its first. A processor with more such tasks than another therefore passes a ready one on.
void detail::Processor::even_out_guests() noexcept {
  Processor* lightest = this;
  for (std::size_t index = 0; index < core_.options.processors; ++index) {
    Processor& other = core_.processor(index);
    if (!other.stuck && other.guests_.get() < lightest->guests_.get()) lightest = &other;
  }
  if (guests_.get() <= lightest->guests_.get() + 1) return;
  TaskList tasks;
  surrender(1, false, tasks);
  drain(tasks, [&](TaskRecord& task) { lightest->send(task); });
}

void detail::Processor::let_go(TaskRecord& self) noexcept {
  stop_rotating();
  self.movable = true;
  self.pinned_to = nullptr;
  guests_.subtract(1);
}

}  // namespace sinew
