#include "runtime/processor/run_queue.hpp"

namespace sinew::detail {
namespace {

/// Values of Waiter::overtakings_left. Above kLongTurn it counts how often the task may still be
/// overtaken. Only short turns overtake, so the limit delays it by less than ten milliseconds.
constexpr std::uint8_t kShortTurn = 0;
constexpr std::uint8_t kLongTurn = 1;
constexpr std::uint8_t kMostOvertakings = 16;

bool try_overtake(Link<InRunQueue>& link) noexcept {
  std::atomic<std::uint8_t>& left = static_cast<TaskRecord&>(link).overtakings_left;
  const std::uint8_t before = left.load(std::memory_order_relaxed);
  if (before <= kLongTurn) return false;
  left.store(static_cast<std::uint8_t>(before - 1), std::memory_order_relaxed);
  return true;
}

}  // namespace

void RunQueue::push_woken(TaskRecord& task) noexcept {
  note_entry(task);
  TaskList& level = tasks_.level_for_push(task.priority.load(std::memory_order_relaxed));
  Link<InRunQueue>* position = &level;
  if (!is_unstarted(task)) {
    task.woken_by_event.store(true, std::memory_order_relaxed);
    const bool may_overtake = !had_long_turn(task);
    // A short turn may end in a direct switch, which records nothing.
    task.overtakings_left.store(kShortTurn, std::memory_order_relaxed);
    while (may_overtake && position->previous != &level && try_overtake(*position->previous)) {
      position = position->previous;
    }
  }
  task.Link<InRunQueue>::link_before(*position);
}

void RunQueue::note_turn(TaskRecord& task, bool was_long, bool yields) noexcept {
  const std::uint8_t if_long = yields ? kLongTurn + kMostOvertakings : kLongTurn;
  task.overtakings_left.store(was_long ? if_long : kShortTurn, std::memory_order_relaxed);
  task.woken_by_event.store(false, std::memory_order_relaxed);
}

bool RunQueue::had_long_turn(const TaskRecord& task) noexcept {
  return task.overtakings_left.load(std::memory_order_relaxed) != kShortTurn;
}

bool RunQueue::ends_with_children_of(const Waiter& parent) noexcept {
  return first() != nullptr && is_unstarted_child(tasks_.top().before(tasks_.top()), parent);
}

void RunQueue::move_children_to_front(const Waiter& parent) noexcept {
  while (ends_with_children_of(parent)) {
    TaskRecord& child = *tasks_.top().before(tasks_.top());
    child.set_parent(child);
    move_to_front(child);
  }
}

void RunQueue::put_children_back() noexcept {
  for (TaskRecord* task = first(); task != nullptr && is_unstarted_child(task, *task);
       task = first()) {
    task->winner = nullptr;
    requeue(*task);
  }
}

TaskRecord* RunQueue::random() noexcept {
  constexpr std::uint32_t kCandidates = 64;  // bounds the cost of a switch
  TaskRecord* chosen = first();
  const TaskRecord* task = chosen;
  for (std::uint32_t seen = 1; task != nullptr && seen < kCandidates;) {
    TaskRecord* const next = tasks_.top().after(*task);
    if (next != nullptr && random_below(++seen) == 0) chosen = next;
    task = next;
  }
  return chosen;
}

/// Puts the head of the level's list back, in the place of the running task.
void RunQueue::end_rotation() noexcept {
  tasks_.top().link_before(*current_);
  remove(*current_);
  // Pairs with is_rotating() in a task that is about to wait: its link is free from here on.
  rotate_until_.store(0, std::memory_order_release);
}

}  // namespace sinew::detail
