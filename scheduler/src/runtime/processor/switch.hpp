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
enum class Place : std::uint8_t { back, ahead };
enum class Leaving : std::uint8_t { to_wait, to_yield };

/// Otherwise the way to the next task is through the scheduler loop.
[[gnu::always_inline]] inline bool may_switch_directly(const Processor& processor) noexcept {
  return !SINEW_RARELY(processor.flags.peek() != 0) &&
         !SINEW_RARELY(processor.queue.switches() >= processor.pacer.due_at());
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

/// Retires a task that has ended, and switches to the next, never to return. But if the next task
/// has not started, this gives it the ended one's stack and returns it, for the caller to run with
/// no switch at all. Without that, `spawn` is 2.7 times slower.
[[gnu::always_inline]] inline TaskRecord& switch_after_exit(Processor& processor,
                                                            TaskRecord& ended) noexcept {
  retire(processor, ended);
  const bool must_collect = processor.gc_queue.is_full();
  TaskRecord* next = nullptr;
  bool inherits_stack = false;
  {
    const RunQueue::Guard guard(processor.queue);
    processor.slots.take_over(ended);
    if (may_switch_directly(processor)) next = processor.queue.first();
    inherits_stack = next != nullptr && !next->stack && next->stack_size == ended.stack_size;
    // Always going through the scheduler loop in the second case makes `crowd10` 25% slower.
    if (inherits_stack || (next != nullptr && is_resumable(*next) && !must_collect &&
                           processor.stacks.has_room_for(ended))) {
      processor.queue.run_first(*next);
    } else {
      next = nullptr;
      processor.queue.run_nothing();
    }
  }
  this_thread().waiter = next;
  if (inherits_stack) {
    next->stack = std::move(ended.stack);
    *processor.thread.state.error_number = 0;
    if (must_collect) processor.gc_queue.collect(processor.blocks);
    return *next;
  }
  if (next == nullptr) {
    processor.stacks.leave_for_loop(ended);
    processor.loop.enter_for_good();
  }
  processor.stacks.keep(ended);
  if (is_careful(processor) && !coro::detail::sanitized) {
    move_to(processor.thread, tls_block_of(*next));
  }
  coro::leave(processor.thread.state, next->context);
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
/// use it. A task goes ahead only as its waker ends, and then this processor is about to have room.
[[gnu::always_inline]] inline bool push_ready(Processor& processor, TaskRecord& task,
                                              Place place) noexcept
    SINEW_REQUIRES(processor.queue.lock) {
  if (place == Place::ahead && processor.pacer.may_run_ahead()) {
    processor.queue.push_front(task);
  } else {
    processor.queue.push_back(task);
  }
  return place == Place::back && task.movable;
}

/// For any thread. A woken task goes to its waker's processor if it can, where the data that they
/// share is in the cache.
void make_ready(TaskRecord& task, Place place) noexcept;

/// For a task that the caller is about to join. If it is ready here and has not started, it goes to
/// the front. A tree of joins then goes depth first, and needs only as many stacks as it has
/// levels.
[[gnu::always_inline]] inline void run_ahead_if_unstarted(TaskRecord& task) noexcept {
  Processor* const processor = this_processor();
  if (processor == nullptr) return;
  const RunQueue::Guard guard(processor->queue);
  if (processor->queue.holds(task) && !task.stack && processor->queue.first() != &task &&
      processor->pacer.may_run_ahead()) {
    processor->queue.move_to_front(task);
  }
}

}  // namespace sinew::detail
