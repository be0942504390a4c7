#include "time/alarm_queue.hpp"

#include <algorithm>
#include <bit>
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

void AlarmQueue::insert(Alarm& alarm, TimePoint deadline) noexcept {
  alarm.deadline_ = deadline;
  alarm.sequence_ = ++last_sequence_;
  alarm.child_ = nullptr;
  alarm.queue_ = this;
  Heap& heap = heaps_[heap_of(deadline)];
  Alarm* const root = heap.root = meld(heap.root, &alarm);
  heap.earliest = root->deadline_;
  occupied_ |= std::uint64_t{1} << heap_of(deadline);
  if (deadline < earliest()) earliest_.store(deadline, std::memory_order_relaxed);
  // Pairs newcomers off like the digits of a binary counter, while they are still in the cache.
  // Otherwise the first to ring after a burst would have to sort through the whole of it.
  for (std::uint32_t count = ++heap.insertions; count % 2 == 0; count /= 2) {
    Alarm* const first = root->child_;
    if (first == nullptr || first->sibling_ == nullptr) return;
    root->child_ = first->sibling_->sibling_;
    meld(root, meld(first, first->sibling_));
  }
}

bool AlarmQueue::remove(Alarm& alarm) noexcept {
  if (!is_set(alarm)) return false;
  alarm.sequence_ = 0;
  Alarm* const children = meld_siblings(alarm.child_);
  const std::size_t index = heap_of(alarm.deadline_);
  if (&alarm == heaps_[index].root) {
    replace_root(index, children);
    return true;
  }
  Alarm& previous = *alarm.previous_;
  (previous.child_ == &alarm ? previous.child_ : previous.sibling_) = alarm.sibling_;
  if (alarm.sibling_ != nullptr) alarm.sibling_->previous_ = &previous;
  meld(heaps_[index].root, children);  // none of them is earlier than the root
  return true;
}

void AlarmQueue::replace_root(std::size_t index, Alarm* root) noexcept {
  Heap& heap = heaps_[index];
  const TimePoint before = heap.earliest;
  heap.root = root;
  if (root != nullptr) {
    heap.earliest = root->deadline_;
  } else {
    occupied_ &= ~(std::uint64_t{1} << index);
  }
  if (before != earliest()) return;

  TimePoint next = root != nullptr ? heap.earliest : TimePoint::max();
  if (slot_of(next) != slot_of(before)) {  // otherwise no other heap can have an earlier one
    for (std::uint64_t left = occupied_; left != 0; left &= left - 1) {
      next = std::min(next, heaps_[static_cast<std::size_t>(std::countr_zero(left))].earliest);
    }
  }
  earliest_.store(next, std::memory_order_relaxed);
}

void AlarmQueue::ring_due(TimePoint time) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  while (occupied_ != 0 && earliest() <= time) {
    Alarm& alarm = *heaps_[heap_of(earliest())].root;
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
