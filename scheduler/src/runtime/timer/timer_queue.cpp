#include "runtime/timer/timer_queue.hpp"

#include <tuple>

namespace sinew::detail {

TimerEntry* TimerQueue::meld(TimerEntry* first, TimerEntry* second) noexcept {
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
TimerEntry* TimerQueue::meld_siblings(TimerEntry* first) noexcept {
  TimerEntry* pairs = nullptr;
  while (first != nullptr) {
    TimerEntry* const second = first->sibling_;
    TimerEntry* const rest = second != nullptr ? second->sibling_ : nullptr;
    TimerEntry* const pair = meld(first, second);
    pair->sibling_ = pairs;
    pairs = pair;
    first = rest;
  }
  TimerEntry* root = nullptr;
  while (pairs != nullptr) root = meld(root, std::exchange(pairs, pairs->sibling_));
  return root;
}

void TimerQueue::set_root(TimerEntry* root) noexcept {
  root_ = root;
  earliest_.store(root != nullptr ? root->deadline_ : TimePoint::max(), std::memory_order_relaxed);
}

/// The root's children are melded in pairs as they come, as a binary counter carries, while they
/// are still in the cache. Otherwise the first entry to fire after a burst would have to sort
/// through the whole burst. This saves 15% in the `timeouts_block` benchmark.
void TimerQueue::add_tree(TimerEntry& tree) noexcept {
  if (meld(root_, &tree) == &tree) return set_root(&tree);
  for (std::uint64_t count = ++children_added_; count % 2 == 0; count /= 2) {
    TimerEntry* const first = root_->child_;
    if (first->sibling_ == nullptr) return;
    root_->child_ = first->sibling_->sibling_;
    meld(root_, meld(first, first->sibling_));
  }
}

void TimerQueue::insert(TimerEntry& entry, TimePoint deadline) noexcept {
  entry.deadline_ = deadline;
  entry.sequence_ = ++insertions_;
  entry.child_ = nullptr;
  entry.queue_ = this;
  add_tree(entry);
}

bool TimerQueue::remove(TimerEntry& entry) noexcept {
  if (std::exchange(entry.sequence_, 0) == 0) return false;
  TimerEntry* const children = meld_siblings(entry.child_);
  if (&entry == root_) {
    set_root(children);
    return true;
  }
  TimerEntry& previous = *entry.previous_;
  (previous.child_ == &entry ? previous.child_ : previous.sibling_) = entry.sibling_;
  if (entry.sibling_ != nullptr) entry.sibling_->previous_ = &previous;
  if (children != nullptr) add_tree(*children);
  return true;
}

void TimerQueue::fire_due(TimePoint time) noexcept {
  Wakeups wakeups;
  const Locked locked(lock);
  while (root_ != nullptr && earliest() <= time) {
    TimerEntry& entry = *root_;
    remove(entry);
    entry.fire(wakeups);
  }
}

void TimerEntry::clear_timer() noexcept {
  if (queue_ == nullptr) return;
  const Locked locked(queue_->lock);
  queue_->remove(*this);
}

}  // namespace sinew::detail
