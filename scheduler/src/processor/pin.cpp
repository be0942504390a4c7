#include <sinew/pin.hpp>

#include "processor/processor.hpp"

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
}

void detail::Processor::let_go(TaskRecord& self) noexcept {
  stop_rotating();
  self.movable = true;
  self.pinned_to = nullptr;
  guests_.subtract(1);
}

}  // namespace sinew
