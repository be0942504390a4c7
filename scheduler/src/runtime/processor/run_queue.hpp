// A processor's run queue: its ready tasks, by priority and then in order, and its running task.
//
// One lock guards it all. That lock is nearly always biased to the processor, which then takes it
// with plain loads and stores. Any other thread may take it too, which is all that stealing needs.
//
// *Rotation.* While tasks do nothing but yield, the running task stays linked with its equals in a
// ring, and a yield only steps along the ring. That saves unlinking one task and linking another,
// without which `yield2` and `yield1k` are 1.5 times slower. Taking a Guard ends the rotation, so
// code outside this class never sees one.
#pragma once

#include <sinew/detail/task_record.hpp>

#include "platform/relaxed.hpp"
#include "runtime/async/suspension.hpp"
#include "runtime/processor/flags.hpp"
#include "runtime/processor/priority_list.hpp"
#include "runtime/tls/tls_pool.hpp"

namespace sinew::detail {

using TaskList = List<TaskRecord, InRunQueue>;

/// Empties `tasks` from the front.
template <class Use>
void drain(TaskList& tasks, Use use) {
  while (TaskRecord* const task = tasks.first()) {
    TaskList::remove(*task);
    use(*task);
  }
}

/// What RunQueue::take_chosen() is to do with a task.
enum class Choice : std::uint8_t { take, leave, stop };

/// A task may be made ready while it is still parking on another processor. It can run only once
/// this is not 0. Pairs with the stores in coro's jump and in
/// switch_after_pause().
[[gnu::always_inline]] inline std::uintptr_t saved_registers(const TaskRecord& task) noexcept {
  return reinterpret_cast<std::uintptr_t>(task.context.registers.load(std::memory_order_acquire));
}
/// Its registers are saved on its stack, and that has its guard.
[[gnu::always_inline]] inline bool is_resumable(const TaskRecord& task) noexcept {
  return saved_registers(task) > kNeedsGuard;
}
/// Where on its stack its registers are saved, guard or no guard. Null if it is running or has no
/// stack. The caller keeps it from being dispatched.
inline void* saved_stack_pointer(const TaskRecord& task) noexcept {
  if (saved_registers(task) == kNeedsGuard) return task.stack.saved_registers();
  return is_resumable(task) ? task.context.registers.load(std::memory_order_relaxed) : nullptr;
}
/// It has not started, or is a stackless task that has paused.
[[gnu::always_inline]] inline bool needs_stack(const TaskRecord& task) noexcept {
  return saved_registers(task) == kNeedsStack;
}
/// It has never run.
[[gnu::always_inline]] inline bool is_unstarted(const TaskRecord& task) noexcept {
  return needs_stack(task) && suspension_of(task).frame == nullptr;
}

inline bool is_unstarted_child(const TaskRecord* task, const Waiter& parent) noexcept {
  return task != nullptr && is_unstarted(*task) && task->has_parent(parent);
}

class RunQueue {
 public:
  RunQueue(const SchedulerState& scheduler, std::size_t processor_index) noexcept
      : index_(static_cast<std::uint16_t>(processor_index)), scheduler_(&scheduler) {}

  /// Holds the queue's lock for a scope.
  class [[nodiscard]] SINEW_SCOPED_CAPABILITY Guard {
   public:
    [[gnu::always_inline]] explicit Guard(RunQueue& queue) noexcept
        SINEW_ACQUIRES(queue.lock) SINEW_UNCHECKED_LOCKING : locked_(queue.lock) {
      if (SINEW_RARELY(queue.is_rotating())) queue.end_rotation();
    }
    [[gnu::always_inline]] ~Guard() SINEW_RELEASES() = default;

   private:
    Locked locked_;
  };

  /// Takes the lock if that needs no call, and so no saving of registers. For the processor's own
  /// thread, which releases it with `lock.leave_biased()`.
  [[nodiscard, gnu::always_inline]] bool try_lock_quickly() noexcept SINEW_TRIES_TO_ACQUIRE(lock) {
    // Only this thread starts a rotation, so none can begin between the two tests.
    return !SINEW_RARELY(is_rotating()) && lock.enter_if_biased(*sinew_this_thread.bias);
  }

  // Any thread may ask these, with no lock.

  /// How many turns the processor has given to tasks.
  [[nodiscard]] std::uint64_t switches() const noexcept { return switches_.get(); }
  /// How many ready tasks there are.
  [[nodiscard]] std::size_t size() const noexcept {
    const std::size_t linked = pinned_.get() + movable_.get();
    return is_rotating() && linked > 0 ? linked - 1 : linked;
  }
  /// How many tasks that are not pinned want this processor. The running task counts too while it
  /// keeps yielding, so that two such tasks are worth sharing.
  [[nodiscard]] std::size_t movable() const noexcept { return movable_.get(); }
  /// No ready task here has a higher priority. Nor has the running task, except for one turn after
  /// a child of a lower priority has handed over to it.
  [[nodiscard]] std::uint8_t top_priority() const noexcept { return tasks_.top_priority(); }
  /// Where debuggers find the running task, and the list of each priority.
  [[nodiscard]] const void* address_of_current() const noexcept {
    return static_cast<const void*>(&current_);
  }
  [[nodiscard]] const void* address_of_levels() const noexcept { return tasks_.levels(); }

  // Adding tasks.

  [[gnu::always_inline]] void push_back(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    note_entry(task);
    tasks_.push_back(task, task.priority.load(std::memory_order_relaxed));
  }
  void push_front(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    tasks_.push_front(task, task.priority.load(std::memory_order_relaxed));
    note_entry(task);
  }
  /// For a task that a timer, a descriptor or another thread has woken. To keep its latency low, it
  /// overtakes the tasks at the end of the queue that yielded after a long turn, unless its own
  /// last turn was long too. So woken tasks keep their order, and so do tasks that yield.
  void push_woken(TaskRecord& task) noexcept SINEW_REQUIRES(lock);
  /// Records what push_woken() goes by. For the running task, as its turn ends.
  static void note_turn(TaskRecord& task, bool was_long, bool yields) noexcept;
  [[nodiscard]] static bool had_long_turn(const TaskRecord& task) noexcept;

  // Looking at them, and changing their order.

  /// The running task, or null while the processor is in its scheduler loop.
  [[nodiscard]] TaskRecord* current() const noexcept SINEW_REQUIRES(lock) { return current_; }
  /// The task that is due to run next, or null.
  [[gnu::always_inline]] TaskRecord* first() noexcept SINEW_REQUIRES(lock) {
    return tasks_.first();
  }
  /// first(), but null too if finding it would take a search of the lower priorities.
  [[gnu::always_inline]] TaskRecord* first_quickly() noexcept SINEW_REQUIRES(lock) {
    return tasks_.top().first();
  }
  /// Any of the oldest few of the highest priority, or null. For a scheduler that has a seed.
  TaskRecord* random() noexcept SINEW_REQUIRES(lock);
  [[nodiscard]] bool holds(const TaskRecord& task) const noexcept SINEW_REQUIRES(lock) {
    return task.queued_on.load(std::memory_order_relaxed) == index_ && task.scheduler == scheduler_;
  }
  /// Calls `visit(task)` on each ready task.
  template <class Visit>
  void for_each(Visit visit) SINEW_REQUIRES(lock) {
    tasks_.for_each([&](TaskRecord& task) { return visit(task), true; });
  }
  [[gnu::always_inline]] void move_to_front(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    decltype(tasks_)::remove(task);
    tasks_.push_front(task, task.priority.load(std::memory_order_relaxed));
  }
  /// Takes out a ready task that has turned out to have nothing to do.
  void dismiss(TaskRecord& task) noexcept SINEW_REQUIRES(lock) { remove(task); }
  /// Whether the queue ends with unstarted children of `parent`, at the priority of first().
  [[nodiscard]] bool ends_with_children_of(const Waiter& parent) noexcept SINEW_REQUIRES(lock);
  /// Moves those to the front, in their order, and marks them by making each its own parent.
  void move_children_to_front(const Waiter& parent) noexcept SINEW_REQUIRES(lock);
  /// Moves such children from the front to the back again, so that the oldest task comes first.
  void put_children_back() noexcept SINEW_REQUIRES(lock);
  /// For a task whose priority has changed. Returns false if it is neither ready nor running here.
  bool requeue(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    // A task that is parking here may be in its waker's queue already.
    if (!holds(task)) return &task == current_ && task.queue_index() == kNoProcessor;
    remove(task);
    push_back(task);
    return true;
  }
  /// Offers the movable tasks to `choose`, those due to run first, until it gives Choice::stop.
  /// Moves those that it takes to the end of `taken`.
  template <class Choose>
  void take_chosen(TaskList& taken, Choose choose) noexcept SINEW_REQUIRES(lock) {
    // The analysis does not see that the lambda runs under the caller's lock.
    tasks_.for_each([&](TaskRecord& task) SINEW_UNCHECKED_LOCKING {
      const Choice choice = task.movable ? choose(task) : Choice::leave;
      if (choice == Choice::take) remove(task), taken.push_back(task);
      return choice != Choice::stop && movable() > 0;
    });
  }

  // Changing the running task. These are for the processor's own thread.

  /// switches(), which is quicker for this thread on a 32-bit machine.
  [[nodiscard]] std::uint64_t own_switches() const noexcept { return switches_.get_as_writer(); }
  /// Makes a ready task the running one.
  [[gnu::always_inline]] void run(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    remove(task);
    current_ = &task;
    switches_.add(1);
  }
  /// run(), for a task that has been woken and is in no queue.
  [[gnu::always_inline]] void run_woken(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    task.queued_on.store(index_ | kHasLeftQueue, std::memory_order_relaxed);
    current_ = &task;
    switches_.add(1);
  }
  /// run(), for the task that first() gave. It also starts to load what the next two switches will
  /// need, which saves 12% in `timeouts_block`, whose 10,000 tasks do not fit in the cache.
  [[gnu::always_inline]] void run_first(TaskRecord& first) noexcept SINEW_REQUIRES(lock) {
    switches_.add(1);
    current_ = &first;
    TaskList& level = tasks_.top();
    if (const TaskRecord* const second = level.after(first)) {
      const auto* const frame =
          static_cast<const char*>(second->context.registers.load(std::memory_order_relaxed));
      // Prefetching what is no address would cost a page walk.
      if (reinterpret_cast<std::uintptr_t>(frame) > kNeedsGuard) {
        __builtin_prefetch(frame);
        __builtin_prefetch(frame + 64);
      }
      __builtin_prefetch(second->Link<InRunQueue>::next);
    }
    note_exit(first);
    level.pop_front();
  }
  /// run_first(), when `yielder` has just been pushed. Until the processor has made `limit`
  /// switches, try_yield() can then make the next ones.
  [[gnu::always_inline]] void run_first_after_yield(TaskRecord& first, const TaskRecord& yielder,
                                                    std::uint64_t limit) noexcept
      SINEW_REQUIRES(lock) {
    if (tasks_.top().previous != &yielder) return run_first(first);  // it has a lower priority
    tasks_.top().unlink();  // which leaves the level's tasks in a ring
    this_thread().must_prepare_wait = true;
    rotate_until_.store(std::max<std::size_t>(static_cast<std::size_t>(limit), 1),
                        std::memory_order_relaxed);
    current_ = &first;
    switches_.add(1);
  }
  void run_nothing() noexcept SINEW_REQUIRES(lock) { current_ = nullptr; }

  /// The fast path of a yield. If it can, it makes the next task the running one and calls
  /// `jump(next, registers)`. Otherwise it calls `fall_back()`. Either is a tail call.
  template <class Jump, class FallBack>
  [[gnu::always_inline]] void try_yield(TaskRecord& self, const ProcessorFlags& flags, Jump jump,
                                        FallBack fall_back) noexcept {
    if (!lock.enter_if_biased(*sinew_this_thread.bias)) [[unlikely]] {
      return fall_back();
    }
    const std::uint64_t switches = own_switches();
    if (static_cast<std::size_t>(switches) < rotate_until_.load(std::memory_order_relaxed) &&
        flags.peek() == 0) [[likely]] {
      TaskRecord& next = next_in_ring(self);
      void* const registers = next.context.registers.load(std::memory_order_acquire);
      if (reinterpret_cast<std::uintptr_t>(registers) > kNeedsGuard) [[likely]] {
        switches_.set(switches + 1);
        sinew_this_thread.waiter = current_ = &next;
        // Without this, `yield10k` is 1.5 times slower.
        __builtin_prefetch(next_in_ring(next).context.registers.load(std::memory_order_relaxed));
        lock.leave_biased();
        return jump(next, registers);
      }
    }
    lock.leave_biased();
    fall_back();
  }

  /// For the running task, before it lets a waker have it. It is needed only if
  /// ThisThread::must_prepare_wait is set, and takes no lock otherwise. With the hooks that flag
  /// stays set, since each wait has to set ThisThread::must_not_park.
  void prepare_to_wait() noexcept {
    if (std::exchange(this_thread().must_prepare_wait, hooks_are_linked) && is_rotating()) {
      const Guard guard(*this);
    }
  }

  /// Take it through a Guard. It is named so that others can say what it guards.
  [[no_unique_address]] Lock lock;

 private:
  [[nodiscard]] bool is_rotating() const noexcept {
    return rotate_until_.load(std::memory_order_acquire) != 0;
  }
  static TaskRecord& next_in_ring(const TaskRecord& task) noexcept {
    return *static_cast<TaskRecord*>(task.Link<InRunQueue>::next);
  }
  void end_rotation() noexcept SINEW_REQUIRES(lock);

  [[gnu::always_inline]] void remove(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    note_exit(task);
    decltype(tasks_)::remove(task);
  }
  [[gnu::always_inline]] void note_entry(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    task.queued_on.store(index_, std::memory_order_relaxed);
    // A branch, since a count whose address has to be loaded is slow to update again.
    if (SINEW_RARELY(!task.movable)) return pinned_.add(1);
    movable_.add(1);
  }
  [[gnu::always_inline]] void note_exit(TaskRecord& task) noexcept SINEW_REQUIRES(lock) {
    task.queued_on.store(index_ | kHasLeftQueue, std::memory_order_relaxed);
    if (SINEW_RARELY(!task.movable)) return pinned_.subtract(1);
    movable_.subtract(1);
  }

  /// Its processor's.
  const std::uint16_t index_;
  TaskRecord* current_ SINEW_GUARDED_BY(lock) = nullptr;
  Relaxed<std::uint64_t> switches_;
  /// 0, or during a rotation the count of switches at which try_yield() gives up. If it wraps
  /// around on a 32-bit machine, try_yield() only gives up sooner.
  coro::Atomic<std::size_t> rotate_until_{0};
  /// How many of the tasks that are linked here are pinned, and how many are not.
  Relaxed<std::size_t> pinned_;
  Relaxed<std::size_t> movable_;
  PriorityList<TaskRecord, InRunQueue> tasks_;
  const SchedulerState* const scheduler_;
};

}  // namespace sinew::detail
