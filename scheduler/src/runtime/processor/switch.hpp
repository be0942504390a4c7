// The fast paths, by which one task switches straight to the next, and makes others ready.
//
// They are all for the running task of `processor`. While its run queue's lock is biased to it,
// they make no atomic read-modify-write, read no clock and make no system call. Each switch is a
// tail call, because every return after one is likely to be mispredicted.
#pragma once

#include "runtime/scheduler/state.hpp"
#include "runtime/tls/tls_switch.hpp"

namespace sinew::detail {

/// Whether Sinew itself is built with a sanitizer, which should then check the fast paths too.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kInstrumented = true;
#else
inline constexpr bool kInstrumented = false;
#endif

/// Where in the run queue a woken task goes, among those of its priority.
enum class Place : std::uint8_t {
  back,
  /// As its waker ends. This processor is about to have room, so no other is woken for it.
  ahead,
  /// The same place, but its waker may go on running, so an idle processor should take it.
  ahead_or_elsewhere,
};
enum class Leaving : std::uint8_t { to_wait, to_yield };

/// Otherwise the way to the next task is through the scheduler loop.
[[gnu::always_inline]] inline bool may_switch_directly(const Processor& processor) noexcept {
  return !SINEW_RARELY(processor.flags.peek() != 0) &&
         !SINEW_RARELY(processor.queue.own_switches() >= processor.pacer.due_at());
}

[[gnu::always_inline]] inline bool is_careful(const Processor& processor) noexcept {
  return SINEW_RARELY(processor.thread.is_careful.load(std::memory_order_relaxed));
}

/// Suspends the caller into `from`, and resumes `next`.
[[gnu::always_inline]] inline void switch_to(Processor& processor, coro::Context& from,
                                             TaskRecord& next) noexcept {
  if (is_careful(processor)) {
    return switch_carefully(processor.thread, from, next.context, tls_block_of(next));
  }
  coro::detail::jump(processor.thread.state, from, next.context,
                     next.context.registers.load(std::memory_order_relaxed));
}

/// Ends the turn of `self`, and returns when it has another.
template <Leaving Why>
[[gnu::noinline]] void switch_away(Processor& processor, TaskRecord& self) noexcept {
  constexpr bool kYields = Why == Leaving::to_yield;
  RunQueue& queue = processor.queue;
  TaskRecord* next = nullptr;
  {
    const RunQueue::Guard guard(queue);
    if constexpr (kYields) queue.push_back(self);
    if (may_switch_directly(processor)) next = queue.first();
    if (kYields && next == &self) return queue.run(self);
    if (next == nullptr || !(is_resumable(*next) || processor.stacks.try_start(*next)))
        [[unlikely]] {
      next = nullptr;
      queue.run_nothing();
    } else if (kYields && (kInstrumented || !is_careful(processor))) {
      // A yield's fast path makes a plain jump, without asking whether it must be careful.
      queue.run_first_after_yield(*next, self, processor.pacer.due_at());
    } else {
      queue.run_first(*next);
    }
  }
  this_thread().waiter = next;
  if (next == nullptr) [[unlikely]] {
    return processor.loop.enter(self, !kYields);
  }
  switch_to(processor, self.context, *next);
}

/// switch_away(), for a task that waits. The usual case is spelled out, since with no call in it
/// there are no registers to save. Without that, `pingpong` is 10% slower.
[[gnu::always_inline]] inline void switch_away_to_wait(Processor& processor,
                                                       TaskRecord& self) noexcept {
  RunQueue& queue = processor.queue;
  if (queue.try_lock_quickly()) [[likely]] {
    TaskRecord* const next = may_switch_directly(processor) ? queue.first_quickly() : nullptr;
    if (next != nullptr && is_resumable(*next)) [[likely]] {
      queue.run_first(*next);
      queue.lock.leave_biased();
      sinew_this_thread.waiter = next;
      return switch_to(processor, self.context, *next);
    }
    queue.lock.leave_biased();
  }
  switch_away<Leaving::to_wait>(processor, self);
}

/// Puts an ended task on the gcQueue.
[[gnu::always_inline]] inline void retire(Processor& processor, TaskRecord& ended) noexcept {
  processor.gc_queue.add(ended);
  if (SINEW_RARELY(ended.daemon)) processor.scheduler.task_counter.release_daemon();
}

/// Which task is to run after one that gives its stack up. Null means the scheduler loop.
struct Successor {
  TaskRecord* task = nullptr;
  /// It needs a stack, and takes this one over with no switch at all. Without that, `spawn` is 2.7
  /// times slower.
  bool inherits_stack = false;
  /// It has been joining the other, and so has most likely switched to this stack itself.
  bool is_joiner = false;
};

/// Chooses the successor, and makes it the running task.
[[gnu::always_inline]] inline Successor choose_successor(Processor& processor, TaskRecord& leaving,
                                                         bool may_switch) noexcept
    SINEW_REQUIRES(processor.queue.lock) {
  TaskRecord* const next = may_switch_directly(processor) ? processor.queue.first() : nullptr;
  if (next != nullptr) [[likely]] {
    const bool inherits = needs_stack(*next) && next->stack_size == leaving.stack_size;
    // Always going through the scheduler loop in the second case makes `crowd10` 25% slower.
    if (inherits || (is_resumable(*next) && may_switch && processor.stacks.has_room_for(leaving))) {
      processor.queue.run_first(*next);
      return {.task = next, .inherits_stack = inherits};
    }
  }
  processor.queue.run_nothing();
  return {};
}

/// Takes the stack from a task that is still running on it, and calls `after()`. Then it returns
/// the successor if that inherits the stack, and otherwise switches to it, never to return.
template <class After>
[[gnu::always_inline]] inline TaskRecord& give_up_stack(Processor& processor, TaskRecord& leaving,
                                                        Successor successor, After after) noexcept {
  TaskRecord* const next = successor.task;
  if (successor.inherits_stack) {
    next->stack = std::move(leaving.stack);
    processor.stacks.take_position(*next);
    *processor.thread.state.error_number = 0;
    after();
    return *next;
  }
  next == nullptr ? processor.stacks.leave_for_loop(leaving) : processor.stacks.keep(leaving);
  after();
  if (next == nullptr) processor.loop.enter_for_good();
  if (is_careful(processor) && !coro::detail::sanitized) {
    move_to(processor.thread, tls_block_of(*next));
  }
  if (successor.is_joiner && !is_careful(processor)) {
    coro::return_to(processor.thread.state, next->context);
    return *next;
  }
  coro::leave(processor.thread.state, next->context);
}

/// Retires a task that has ended. Returns the next task if that is to run on the same stack.
[[gnu::always_inline]] inline TaskRecord& switch_after_exit(Processor& processor,
                                                            TaskRecord& ended) noexcept {
  retire(processor, ended);
  const bool must_collect = processor.gc_queue.is_full();
  Successor successor;
  {
    const RunQueue::Guard guard(processor.queue);
    processor.slots.take_over(ended);
    successor = choose_successor(processor, ended, !must_collect);
  }
  this_thread().waiter = successor.task;
  TaskRecord& next = give_up_stack(processor, ended, successor, [] {});
  if (must_collect) processor.gc_queue.collect(processor.blocks);
  return next;
}

/// The same for a stackless task that pauses at `position`. A waker may have queued it already, on
/// any processor, but it cannot run before its Context says that it needs a stack.
[[gnu::always_inline]] inline TaskRecord& switch_after_pause(Processor& processor, TaskRecord& self,
                                                             const Suspension& position) noexcept {
  const bool yields = position.request == Request::yield;
  Successor successor;
  ThisThread& thread = this_thread();
  thread.must_not_park = false;
  {
    const RunQueue::Guard guard(processor.queue);
    if (yields) processor.queue.push_back(self);
    if (yields && may_switch_directly(processor) && processor.queue.first() == &self) {
      processor.queue.run(self);
      processor.stacks.starting_position = position;
      return self;
    }
    successor = choose_successor(processor, self, true);
  }
  thread.waiter = successor.task;
  if (successor.task == nullptr) processor.loop.note_end_of_turn(self, !yields);
  return give_up_stack(processor, self, successor, [&]() __attribute__((always_inline)) {
    store_suspension(self, position);
    // Pairs with saved_registers(). NOLINTNEXTLINE(performance-no-int-to-ptr)
    self.context.registers.store(reinterpret_cast<void*>(kNeedsStack), std::memory_order_release);
  });
}

/// Counts a new task, gives it its id, and makes it ready here.
[[gnu::always_inline]] inline void launch_here(Processor& processor, TaskRecord& task) noexcept {
  {
    const RunQueue::Guard guard(processor.queue);
    task.id = processor.slots.take(processor.scheduler.task_counter);
    processor.queue.push_back(task);
  }
  if (SINEW_RARELY(processor.pinning.count() > 1)) processor.pinning.even_out();
  processor.scheduler.idle.offer_work();
}

/// Makes a task ready here, on behalf of the running task. Returns whether an idle processor could
/// use it.
[[gnu::always_inline]] inline bool push_ready(Processor& processor, TaskRecord& task,
                                              Place place) noexcept
    SINEW_REQUIRES(processor.queue.lock) {
  if (place != Place::back && processor.pacer.may_run_ahead()) {
    processor.queue.push_front(task);
  } else {
    processor.queue.push_back(task);
  }
  return place != Place::ahead && task.movable;
}

/// For any thread. A woken task goes to its waker's processor if it can, where the data that they
/// share is in the cache.
void make_ready(TaskRecord& task, Place place) noexcept;

/// Whether a task that is being joined is ready here, has not started, and may be first in the
/// queue.
[[gnu::always_inline]] inline bool may_go_ahead(Processor& processor, TaskRecord& task) noexcept
    SINEW_REQUIRES(processor.queue.lock) {
  return processor.queue.holds(task) && is_unstarted(task) &&
         (processor.queue.first() == &task || processor.pacer.may_run_ahead());
}

/// For a task that the caller is about to join. If it is ready here and has not started, it goes to
/// the front. A tree of joins then goes depth first, and needs only as many stacks as it has
/// levels.
[[gnu::always_inline]] inline void run_ahead_if_unstarted(TaskRecord& task) noexcept {
  Processor* const processor = this_processor();
  if (processor == nullptr) return;
  const RunQueue::Guard guard(processor->queue);
  if (may_go_ahead(*processor, task)) processor->queue.move_to_front(task);
}

}  // namespace sinew::detail
