// The ready tasks of one processor. Its lock is nearly always biased to that processor.
#pragma once

#include <sinew/detail/task_record.hpp>

#include "processor/priority_list.hpp"

namespace sinew::detail {

/// A number that one thread at a time changes and any may read.
template <class T>
class Gauge {
 public:
  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(T value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(T amount) noexcept { set(get() + amount); }
  void subtract(T amount) noexcept { set(get() - amount); }

 private:
  std::atomic<T> value_{0};
};

using TaskList = List<TaskRecord, InRunQueue>;

enum class Choice : std::uint8_t { take, leave, stop };

/// Everything but movable(), size() and top_priority() needs the processor's queue lock.
class RunQueue {
 public:
  explicit RunQueue(Processor& owner) noexcept : owner_(&owner) {}

  /// How many of them another processor could take.
  [[nodiscard]] std::size_t movable() const noexcept { return movable_.get(); }
  /// All of them. While the queue rotates, that includes the running task.
  [[nodiscard]] std::size_t size() const noexcept { return pinned_.get() + movable(); }
  /// No task here has a higher priority. It is that of the running task, or above.
  [[nodiscard]] std::uint8_t top_priority() const noexcept { return tasks_.top_priority(); }

  [[gnu::always_inline]] void push_back(TaskRecord& task) noexcept {
    note_entry(task);
    tasks_.push_back(task, task.priority.load(std::memory_order_relaxed));
  }
  void push_front(TaskRecord& task) noexcept {
    tasks_.push_front(task, task.priority.load(std::memory_order_relaxed));
    note_entry(task);
  }
  /// For a task that a timer, a descriptor or another thread has woken. To keep its latency low, it
  /// overtakes the tasks at the end of the queue that yielded after a long turn, unless its own
  /// last turn was long too. So woken tasks keep their order, and so do tasks that yield.
  void push_woken(TaskRecord& task) noexcept {
    note_entry(task);
    TaskList& level = tasks_.level_for_push(task.priority.load(std::memory_order_relaxed));
    Link<InRunQueue>* position = &level;
    if (task.stack) {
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
  [[nodiscard]] static bool had_long_turn(const TaskRecord& task) noexcept {
    return task.overtakings_left.load(std::memory_order_relaxed) != kShortTurn;
  }
  /// Records what push_woken() goes by. For the running task, as its turn ends.
  static void note_turn(TaskRecord& task, bool was_long, bool yields) noexcept {
    const std::uint8_t if_long = yields ? kLongTurn + kMostOvertakings : kLongTurn;
    task.overtakings_left.store(was_long ? if_long : kShortTurn, std::memory_order_relaxed);
    task.woken_by_event.store(false, std::memory_order_relaxed);
  }
  [[gnu::always_inline]] void remove(TaskRecord& task) noexcept {
    note_exit(task);
    decltype(tasks_)::remove(task);
  }

  [[gnu::always_inline]] void move_to_front(TaskRecord& task) noexcept {
    decltype(tasks_)::remove(task);
    tasks_.push_front(task, task.priority.load(std::memory_order_relaxed));
  }

  [[nodiscard]] bool holds(const TaskRecord& task) const noexcept {
    return task.queued_on.load(std::memory_order_relaxed) == owner_;
  }
  [[gnu::always_inline]] TaskRecord* first() noexcept { return tasks_.first(); }

  /// No task has a higher priority than these, but there may be none.
  [[nodiscard]] const TaskList& top() const noexcept { return tasks_.top(); }

  /// Whether the task, which was pushed last, is among those that first() chooses from.
  [[nodiscard]] bool ends_top(const TaskRecord& task) const noexcept {
    return tasks_.top().previous == &task;
  }
  /// Leaves the top level's tasks in a ring, with the head of their list taken out.
  void begin_rotation() noexcept { tasks_.top().unlink(); }
  static TaskRecord& next_in_ring(const TaskRecord& task) noexcept {
    return *static_cast<TaskRecord*>(task.Link<InRunQueue>::next);
  }
  /// Puts the head back, in the place of the running task.
  void end_rotation(TaskRecord& running) noexcept {
    tasks_.top().link_before(running);
    remove(running);
  }

  /// Calls `visit(task)` on each.
  template <class Visit>
  void for_each(Visit visit) {
    tasks_.for_each([&](TaskRecord& task) { return visit(task), true; });
  }
  /// For debuggers: one list for each priority.
  [[nodiscard]] const void* levels() const noexcept { return tasks_.levels(); }

  /// remove(), for what first() gave. It also starts loading what the next two switches will need.
  [[gnu::always_inline]] void remove_first(TaskRecord& first) noexcept {
    TaskList& level = tasks_.top();
    if (const TaskRecord* const second = level.after(first)) {
      const auto* const frame =
          static_cast<const char*>(second->context.registers.load(std::memory_order_relaxed));
      if (frame != nullptr) {  // prefetching null would cost a page walk
        __builtin_prefetch(frame);
        __builtin_prefetch(frame + 64);
      }
      __builtin_prefetch(second->Link<InRunQueue>::next);
    }
    note_exit(first);
    level.pop_front();
  }

  /// Any of the oldest few of the highest priority, or null.
  TaskRecord* random() noexcept {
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

  /// Offers the movable tasks to `choose`, those due to run first, until it gives Choice::stop.
  /// Moves those that it takes to the end of `taken`.
  template <class Choose>
  void take_chosen(TaskList& taken, Choose choose) noexcept {
    tasks_.for_each([&](TaskRecord& task) {
      const Choice choice = task.movable ? choose(task) : Choice::leave;
      if (choice == Choice::take) {
        remove(task);
        taken.push_back(task);
      }
      return choice != Choice::stop && movable() > 0;
    });
  }

  /// Moves up to `limit` movable tasks, those due to run first, to the end of `taken`.
  std::size_t take_movable(std::size_t limit, TaskList& taken) noexcept {
    std::size_t count = 0;
    if (limit == 0) return 0;
    take_chosen(taken, [&](const TaskRecord& /*task*/) {
      return count < limit ? (++count, Choice::take) : Choice::stop;
    });
    return count;
  }

  /// The same for all that have this priority.
  void take_movable_of(std::uint8_t priority, TaskList& taken) noexcept {
    const TaskList& level = tasks_.levels()[priority];
    for (TaskRecord* next = level.first(); next != nullptr;) {
      TaskRecord& task = *std::exchange(next, level.after(*next));
      if (!task.movable) continue;
      remove(task);
      taken.push_back(task);
    }
  }

 private:
  /// Values of Waiter::overtakings_left. Above kLongTurn it counts how often the task may still be
  /// overtaken. Only short turns overtake, so the limit delays it by less than ten milliseconds.
  static constexpr std::uint8_t kShortTurn = 0;
  static constexpr std::uint8_t kLongTurn = 1;
  static constexpr std::uint8_t kMostOvertakings = 16;

  static bool try_overtake(Link<InRunQueue>& link) noexcept {
    std::atomic<std::uint8_t>& left = static_cast<TaskRecord&>(link).overtakings_left;
    const std::uint8_t before = left.load(std::memory_order_relaxed);
    if (before <= kLongTurn) return false;
    left.store(static_cast<std::uint8_t>(before - 1), std::memory_order_relaxed);
    return true;
  }

  [[gnu::always_inline]] void note_entry(TaskRecord& task) noexcept {
    task.queued_on.store(owner_, std::memory_order_relaxed);
    // A branch, since a count whose address has to be loaded is slow to update again.
    if (SINEW_RARELY(!task.movable)) return pinned_.add(1);
    movable_.add(1);
  }

  [[gnu::always_inline]] void note_exit(TaskRecord& task) noexcept {
    task.queued_on.store(nullptr, std::memory_order_relaxed);
    if (SINEW_RARELY(!task.movable)) return pinned_.subtract(1);
    movable_.subtract(1);
  }

  Processor* owner_;
  Gauge<std::size_t> pinned_;
  Gauge<std::size_t> movable_;
  PriorityList<TaskRecord, InRunQueue> tasks_;
};

/// Empties `tasks` from the front.
template <class Use>
void drain(TaskList& tasks, Use use) {
  while (TaskRecord* const task = tasks.first()) {
    TaskList::remove(*task);
    use(*task);
  }
}

}  // namespace sinew::detail
