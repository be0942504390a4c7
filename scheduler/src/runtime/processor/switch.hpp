// The fast paths: from one task straight to the next. With the queue lock biased, they have no
// atomic read-modify-write, clock read or system call.
#pragma once

#include "core/core.hpp"
#include "processor/processor.hpp"
#include "task/life.hpp"
#include "wait/waiter.hpp"

namespace sinew::detail {

/// The quickest path does not look for a sanitizer at run time.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kInstrumented = true;
#else
inline constexpr bool kInstrumented = false;
#endif

/// Otherwise the way is through home. Needs the queue lock.
[[gnu::always_inline]] inline bool Processor::may_switch_directly() const noexcept {
  return !SINEW_RARELY(attention_.peek() != 0) && !SINEW_RARELY(switches_.get() >= next_tending_);
}

[[gnu::always_inline]] inline void Processor::take(TaskRecord& task) noexcept {
  queue_.remove(task);
  current_ = &task;
  switches_.add(1);
}

[[gnu::always_inline]] inline void Processor::take_first(TaskRecord& task) noexcept {
  switches_.add(1);
  current_ = &task;
  queue_.remove_first(task);
}

/// Pairs with the store in coro's jump.
[[gnu::always_inline]] inline bool is_resumable(const TaskRecord& task) noexcept {
  return task.context.registers.load(std::memory_order_acquire) != nullptr;
}

template <Processor::Leaving Why>
[[gnu::noinline]] void Processor::leave(TaskRecord& self) noexcept {
  constexpr bool kYields = Why == Leaving::to_yield;
  TaskRecord* next = nullptr;
  {
    const QueueLocked locked(*this);
    if constexpr (kYields) queue_.push_back(self);
    if (may_switch_directly()) next = queue_.first();
    if (kYields && next == &self) return take(self);
    if (next == nullptr || !(is_resumable(*next) || start_on_spare_stack(*next))) [[unlikely]] {
      next = current_ = nullptr;
    } else if (kYields && (kInstrumented || !coro::detail::sanitized) && queue_.ends_top(self)) {
      queue_.begin_rotation();
      this_thread().has_yielded = true;
      rotate_until_.store(next_tending_, std::memory_order_relaxed);
      current_ = next;
      switches_.add(1);
    } else {
      take_first(*next);
    }
  }
  this_thread().waiter = next;
  if (next == nullptr) [[unlikely]] {
    return go_home(self, Why);
  }
  coro::switch_context(thread_state_, self.context, next->context);
}

[[gnu::always_inline]] inline bool Processor::enter_quickly() noexcept {
  // Only this thread starts a rotation, so none can begin between the two tests.
  return !SINEW_RARELY(is_rotating()) && queue_lock_.enter_if_biased(*sinew_this_thread.bias);
}

[[gnu::always_inline]] inline void Processor::park(TaskRecord& self) noexcept {
  if (SINEW_RARELY(!enter_quickly())) return leave<Leaving::to_wait>(self);
  if (SINEW_RARELY(!may_switch_directly()) || SINEW_RARELY(queue_.top().empty()) ||
      SINEW_RARELY(!is_resumable(queue_.top().front()))) {
    leave_quickly();
    return leave<Leaving::to_wait>(self);
  }
  TaskRecord& next = queue_.top().front();
  take_first(next);
  leave_quickly();
  sinew_this_thread.waiter = &next;
  coro::switch_context(thread_state_, self.context, next.context);
}

/// While tasks do nothing but yield, the queue *rotates*: the running task stays in a ring with its
/// equals, and a yield only steps along the ring. Anyone else who locks the queue ends that.
[[gnu::always_inline]] inline void Processor::yield(TaskRecord& self) noexcept {
  if (!queue_lock_.enter_if_biased(*sinew_this_thread.bias)) [[unlikely]] {
    return leave<Leaving::to_yield>(self);
  }
  const std::uint64_t switches = switches_.get();
  if (switches < rotate_until_.load(std::memory_order_relaxed) && attention_.peek() == 0)
      [[likely]] {
    TaskRecord& next = RunQueue::next_in_ring(self);
    if (void* const registers = next.context.registers.load(std::memory_order_acquire)) [[likely]] {
      switches_.set(switches + 1);
      sinew_this_thread.waiter = current_ = &next;
      __builtin_prefetch(
          RunQueue::next_in_ring(next).context.registers.load(std::memory_order_relaxed));
      queue_lock_.leave_biased();
      if (kInstrumented) return coro::switch_context(thread_state_, self.context, next.context);
      return coro::detail::jump(thread_state_, self.context, next.context, registers);
    }
  }
  queue_lock_.leave_biased();
  leave<Leaving::to_yield>(self);
}

[[gnu::always_inline]] inline void Processor::bury(TaskRecord& ended) noexcept {
  const std::size_t before = uncollected_.get();
  gc_queue_[before] = &ended;
  uncollected_.set(before + 1);
  if (SINEW_RARELY(ended.daemon)) core_.census.release_daemon();
}

inline void Processor::collect() noexcept {
  for (TaskRecord* const task : std::span(gc_queue_).first(uncollected_.get())) {
    if (!drop_reference(*task)) continue;
    if (task->size_class == 0) [[likely]] {
      blocks_.free(task, 0);
    } else {
      free_block(task, task->size_class);
    }
  }
  uncollected_.set(0);
  collections_.add(1);
}

[[gnu::always_inline]] inline TaskRecord& Processor::succeed(TaskRecord& ended) noexcept {
  bury(ended);
  const bool must_collect = uncollected_.get() > kCollectAbove;
  TaskRecord* next = nullptr;
  bool inherits_stack = false;
  {
    const QueueLocked locked(*this);
    credits_.add(ended.daemon ? 0 : 1);
    if (may_switch_directly()) next = queue_.first();
    inherits_stack = next != nullptr && !next->stack && next->stack_size == ended.stack_size;
    if (inherits_stack || (next != nullptr && is_resumable(*next) && !must_collect &&
                           ended.stack_size == 0 && spare_count_ < spare_stacks_.size())) {
      take_first(*next);
    } else {
      next = current_ = nullptr;
    }
  }
  this_thread().waiter = next;
  if (inherits_stack) {
    next->stack = std::move(ended.stack);
    *thread_state_.error_number = 0;
    if (must_collect) collect();
    return *next;
  }
  // Only this processor takes from either place, and not before it has left the stack.
  (next != nullptr ? spare_stacks_[spare_count_++] : vacated_) = std::move(ended.stack);
  coro::leave(thread_state_, next != nullptr ? next->context : home_);
}

[[gnu::always_inline]] inline void Processor::launch(TaskRecord& task) noexcept {
  {
    const QueueLocked locked(*this);
    if (SINEW_RARELY(credits_.get() == 0) || SINEW_RARELY(next_id_ == ids_end_)) take_credits();
    credits_.subtract(1);
    task.id = next_id_++;
    queue_.push_back(task);
  }
  if (SINEW_RARELY(guests_.get() > 1)) even_out_guests();
  core_.idlers.offer_work();
}

/// Tasks that run ahead are refused one jump a millisecond, which gives the oldest its turn.
[[gnu::always_inline]] inline bool Processor::may_run_ahead() noexcept {
  if (jumps_left_ == 0) [[unlikely]] {
    jumps_left_ = kJumpsInARow;
    jumps_since_ = tended_at_;
    return false;
  }
  --jumps_left_;
  return true;
}

[[gnu::always_inline]] inline bool Processor::push_entered(TaskRecord& task, Place place) noexcept {
  if (place == Place::ahead && may_run_ahead()) {
    queue_.push_front(task);
  } else {
    queue_.push_back(task);
  }
  // A task is to go ahead only as its waker ends, and home looks for itself, so in both cases this
  // processor is about to have room.
  return place == Place::back && task.movable && current_ != nullptr;
}

inline void Processor::push(TaskRecord& task, Place place) noexcept {
  bool is_surplus = false;
  {
    const QueueLocked locked(*this);
    if (current_ == nullptr && place == Place::back) return queue_.push_woken(task);  // by home
    is_surplus = push_entered(task, place);
  }
  if (is_surplus) core_.idlers.offer_work();
}

[[gnu::always_inline]] inline void Processor::run_ahead(TaskRecord& task) noexcept {
  const QueueLocked locked(*this);
  if (!queue_.holds(task) || task.stack || queue_.first() == &task || !may_run_ahead()) return;
  queue_.move_to_front(task);
}

/// A woken task goes to its waker's processor if it can, where their shared data is in the cache.
[[gnu::always_inline]] inline void make_ready(TaskRecord& task, Processor::Place place) noexcept {
  Processor* const processor = this_processor();
  if (processor != nullptr && &processor->core() == task.core &&
      (task.movable || task.pinned_to == processor)) [[likely]] {
    return processor->push(task, place);
  }
  task.core->deliver(task);
}

/// For a task that the caller is about to join. A tree of joins then goes depth first, and needs
/// only as many stacks as it has levels.
[[gnu::always_inline]] inline void run_ahead_if_unstarted(TaskRecord& task) noexcept {
  if (Processor* const processor = this_processor()) processor->run_ahead(task);
}

}  // namespace sinew::detail
