// The slow paths of WaitQueue, for a queue that holds more than one operation.
#include <sinew/wait_queue.hpp>

namespace sinew {

void WaitQueue::insert(QueuedOperation& operation, bool ahead) noexcept {
  // Find the last run whose priority is not lower. If there is none, this comes round to the end.
  QueuedOperation* run_last = first_->previous_;
  bool becomes_first = false;
  while (!becomes_first && run_last->priority_ < operation.priority_) {
    becomes_first = run_last->other_end_ == first_;
    run_last = run_last->other_end_->previous_;
  }

  QueuedOperation* successor = run_last->next_;
  operation.other_end_ = &operation;
  if (run_last->priority_ == operation.priority_) {
    QueuedOperation* const run_first = run_last->other_end_;
    operation.other_end_ = ahead ? run_last : run_first;
    operation.other_end_->other_end_ = &operation;
    if (ahead) {
      successor = run_first;
      becomes_first = run_first == first_;
    }
  }

  operation.next_ = successor;
  operation.previous_ = successor->previous_;
  operation.previous_->next_ = &operation;
  successor->previous_ = &operation;
  if (becomes_first) first_ = &operation;
}

void WaitQueue::extract(QueuedOperation& operation) noexcept {
  QueuedOperation& next = *operation.next_;
  QueuedOperation& previous = *operation.previous_;
  const bool starts_run = &operation == first_ || previous.priority_ != operation.priority_;
  const bool ends_run = &next == first_ || next.priority_ != operation.priority_;
  if (starts_run != ends_run) {
    QueuedOperation& new_end = starts_run ? next : previous;
    new_end.other_end_ = operation.other_end_;
    new_end.other_end_->other_end_ = &new_end;
  }
  previous.next_ = &next;
  next.previous_ = &previous;
  if (&operation == first_) first_ = &next;
}

void QueuedOperation::withdraw() noexcept {
  const Locked locked(lock());
  if (queued()) queue_->remove(*this);
}

}  // namespace sinew
