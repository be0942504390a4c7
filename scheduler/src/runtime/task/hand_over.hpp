// *Handing over*: while a Scope is being joined, the processor goes straight from the joiner to its
// oldest unstarted child, from each child to the next, and from the last back to the joiner.
//
// That is the order that running ahead would give: see processor/pacer.hpp. It only leaves out the
// trips to the front of the run queue, and the same things prevent it as any other direct switch.
// The joiner is parked as in any wait meanwhile, and each child is a task like any other. It is
// also how the last child knows to leave by coro::return_to(), which is where most of the gain is.
#pragma once

#include "runtime/processor/switch.hpp"

namespace sinew::detail {

/// Whether `task` would be switched to if it went to the front of the run queue.
[[gnu::always_inline]] inline bool would_run_next(const Processor& processor,
                                                  const TaskRecord& task) noexcept {
  return may_switch_directly(processor) &&
         task.priority.load(std::memory_order_relaxed) >= processor.queue.top_priority();
}

/// run_ahead_if_unstarted(), for a caller whose turn is over. If the task would then run next, and
/// `prepare()` returns true, this makes it the running task instead, and returns true.
template <class Prepare>
[[gnu::always_inline]] inline bool hand_over_if_unstarted(Processor& processor, TaskRecord& task,
                                                          Prepare prepare) noexcept {
  const RunQueue::Guard guard(processor.queue);
  if (!may_go_ahead(processor, task)) return false;
  if (would_run_next(processor, task) && prepare()) [[likely]] {
    processor.queue.run(task);
    return true;
  }
  processor.queue.move_to_front(task);
  return false;
}

/// For a child that has ended. Gives no task unless `sibling` takes its stack over.
[[gnu::always_inline]] inline Successor hand_over_to_sibling(Processor& processor,
                                                             TaskRecord& ended,
                                                             TaskRecord& sibling) noexcept {
  const bool is_next = hand_over_if_unstarted(processor, sibling, [&]() SINEW_UNCHECKED_LOCKING {
    if (sibling.stack_size != ended.stack_size) return false;
    processor.slots.take_over(ended);
    return true;
  });
  return is_next ? Successor{.task = &sibling, .inherits_stack = true} : Successor{};
}

/// For the last child, which has ended the waits in `wakeups`. Wakes those that it does not give.
[[gnu::always_inline]] inline Successor hand_over_to_joiner(Processor& processor, TaskRecord& ended,
                                                            Wakeups& wakeups) noexcept {
  auto* const joiner = static_cast<TaskRecord*>(wakeups.only_movable());
  if (joiner == nullptr || joiner->scheduler != &processor.scheduler || !is_resumable(*joiner) ||
      !processor.stacks.has_room_for(ended)) [[unlikely]] {
    wakeups.wake_ahead();
    return {};
  }
  const RunQueue::Guard guard(processor.queue);
  wakeups.forget();
  if (!processor.pacer.may_run_ahead()) [[unlikely]] {
    processor.queue.push_back(*joiner);
    return {};
  }
  if (!would_run_next(processor, *joiner)) [[unlikely]] {
    processor.queue.push_front(*joiner);
    return {};
  }
  processor.slots.take_over(ended);
  processor.queue.run_woken(*joiner);
  return {.task = joiner, .is_joiner = true};
}

/// switch_after_exit(), once one of the last two functions has given a successor.
[[gnu::always_inline]] inline TaskRecord& hand_over_after_exit(Processor& processor,
                                                               TaskRecord& ended,
                                                               Successor successor) noexcept {
  retire(processor, ended);
  this_thread().waiter = successor.task;
  return give_up_stack(processor, ended, successor, [&]() __attribute__((always_inline)) {
    if (processor.gc_queue.is_full()) processor.gc_queue.collect(processor.blocks);
  });
}

}  // namespace sinew::detail
