#include "time/alarm_queue.hpp"

#include <tuple>

namespace sinew::detail {

Alarm* AlarmQueue::meld(Alarm* first, Alarm* second) noexcept {
  if (first == nullptr) return second;
  if (second == nullptr) return first;
  if (std::tie(second->deadline_, second->sequence_) <
      std::tie(first->deadline_, first->sequence_)) {
    std::swap(first, second);
  }
  second->sibling_ = first->child_;
  if (first->child_ != nullptr) first->child_->previous_ = second;
  second->previous_ = first;
  first->child_ = second;
  return first;
}

/// Melds pairs from left to right, and then the results from right to left.
Alarm* AlarmQueue::meld_siblings(Alarm* first) noexcept {
  Alarm* pairs = nullptr;
  while (first != nullptr) {
    Alarm* const second = first->sibling_;
    Alarm* const rest = second != nullptr ? second->sibling_ : nullptr;
    Alarm* const pair = meld(first, second);
    pair->sibling_ = pairs;
    pairs = pair;
    first = rest;
  }
  Alarm* root = nullptr;
  while (pairs != nullptr) root = meld(root, std::exchange(pairs, pairs->sibling_));
  return root;
}

void AlarmQueue::set_root(Alarm* root) noexcept {
  root_ = root;
  earliest_.store(root != nullptr ? root->deadline_ : TimePoint::max(), std::memory_order_relaxed);
}

void AlarmQueue::insert(Alarm& alarm, TimePoint deadline) noexcept {
  alarm.deadline_ = deadline;
  alarm.sequence_ = ++last_sequence_;
  alarm.child_ = nullptr;
  alarm.queue_ = this;
  set_root(meld(root_, &alarm));
  // Pairs newcomers off like the digits of a binary counter, while they are still in the cache.
  // Otherwise the first to ring after a burst would have to sort through the whole of it.
  for (std::uint64_t count = last_sequence_; count % 2 == 0; count /= 2) {
    Alarm* const first = root_->child_;
    if (first == nullptr || first->sibling_ == nullptr) return;
    root_->child_ = first->sibling_->sibling_;
    meld(root_, meld(first, first->sibling_));
  }
}

bool AlarmQueue::remove(Alarm& alarm) noexcept {
  if (!is_set(alarm)) return false;
  alarm.sequence_ = 0;
  Alarm* const children = meld_siblings(alarm.child_);
  if (&alarm == root_) {
    set_root(children);
    return true;
  }
  Alarm& previous = *alarm.previous_;
  (previous.child_ == &alarm ? previous.child_ : previous.sibling_) = alarm.sibling_;
  if (alarm.sibling_ != nullptr) alarm.sibling_->previous_ = &previous;
  meld(root_, children);  // none of them is earlier than the root
  return true;
}

void AlarmQueue::ring_due(TimePoint time) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  while (root_ != nullptr && root_->deadline_ <= time) {
    Alarm& alarm = *root_;
    remove(alarm);
    alarm.ring(wakeups);
  }
}

bool Alarm::clear() noexcept {
  if (queue_ == nullptr) return false;
  const Locked locked(queue_->lock());
  return queue_->remove(*this);
}

}  // namespace sinew::detail
