#include "runtime/scheduler/processor_set.hpp"

#include <sinew/coro/thread_local.hpp>

#include "platform/fatal.hpp"
#include "runtime/scheduler/options.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

using Flags = ProcessorFlags;

namespace {

/// Where this thread's next delivery looks first. It stays at a processor that was idle, which is
/// likely to be spinning for the next task, and moves on from a busy one.
SINEW_THREAD_LOCAL(next_delivery, std::size_t);

}  // namespace

ProcessorSet::ProcessorSet(SchedulerState& scheduler)
    : scheduler_(scheduler), slots_(scheduler.options.max_processors) {
  for (std::size_t index = 0; index < scheduler.options.processors; ++index) {
    slots_[index] = std::make_unique<Processor>(scheduler, index);
  }
  size_ = scheduler.options.processors;
}

ProcessorSet::~ProcessorSet() {
  for (const Processor& processor : *this) {
    for (Backoff backoff; processor.senders != 0;) backoff.pause();
  }
}

ProcessorSet::Range ProcessorSet::permanent() const noexcept {
  return {std::span(slots_).first(scheduler_.options.processors)};
}

void ProcessorSet::deliver(TaskRecord& task) noexcept {
  Processor& target = task.movable ? choose_for_delivery() : *slots_[task.pinned_to];
  const bool may_be_stolen = task.movable && (target.flags.peek() & Flags::kIdle) == 0;
  // The task may run, and its scheduler be stopped, before send() has returned.
  ++target.senders;
  target.inbox.send(task);
  if (may_be_stolen) scheduler_.idle.offer_work();
  --target.senders;
}

[[gnu::noinline]] Processor& ProcessorSet::choose_for_delivery() const noexcept {
  // If none of these is idle but another is, that one will be woken to steal the task.
  constexpr std::size_t kMostLooks = 4;
  const std::size_t count = scheduler_.options.processors;
  std::size_t& first = next_delivery.value;
  for (std::size_t step = 0; step < std::min(count, kMostLooks); ++step) {
    const std::size_t index = (first + step) % count;
    if ((slots_[index]->flags.peek() & Flags::kIdle) != 0) return *slots_[first = index];
  }
  first = (first + 1) % count;
  for (std::size_t tried = 1; tried < count && slots_[first]->stuck; ++tried) {
    first = (first + 1) % count;
  }
  return *slots_[first];
}

bool ProcessorSet::may_hold_tasks(Processor& processor) const noexcept {
  // An update, not a load, so that an idle processor's next push sees a new priority.
  return (processor.flags.set(0) & Flags::kIdle) == 0 || scheduler_.is_hosted();
}

void ProcessorSet::requeue(TaskRecord& task) const noexcept {
  Processor* const own = this_processor();
  if (own != nullptr && &own->scheduler == &scheduler_) {
    const RunQueue::Guard guard(own->queue);
    if (own->queue.requeue(task)) return;
  }
  // Only a permanent processor is sure to read the message.
  const auto last =
      static_cast<std::uint16_t>(task.queued_on.load(std::memory_order_relaxed) & ~kHasLeftQueue);
  if (last < scheduler_.options.processors && may_hold_tasks(*slots_[last])) {
    return slots_[last]->inbox.send_requeue(task, Inbox::Purpose::requeue_or_search);
  }
  requeue_everywhere(task);
}

void ProcessorSet::requeue_everywhere(TaskRecord& task) const noexcept {
  if (const Locked locked(task.lock); task.waiting || task.outcome != TaskOutcome::pending) return;
  for (Processor& processor : *this) {
    if (may_hold_tasks(processor)) processor.inbox.send_requeue(task, Inbox::Purpose::requeue);
  }
}

Processor& ProcessorSet::choose_for_pinning(std::optional<std::size_t> index) {
  const std::size_t count = scheduler_.options.processors;
  if (!index) return *slots_[next_pinned_++ % count];
  if (*index >= count) {
    throw UsageError("cannot pin a task to processor " + std::to_string(*index) +
                     ": the scheduler has " + std::to_string(count) + ", counted from 0");
  }
  return *slots_[*index];
}

void ProcessorSet::start_threads() {
  for (Processor& processor : *this) start_thread(processor);
}

void ProcessorSet::start_thread(Processor& processor) {
  const ThreadPlan plan = plan_for_processor(scheduler_.options, processor.index);
  processor.thread.own.start<&SchedulerLoop::run>(plan, processor.loop);
}

std::size_t ProcessorSet::index_for_added() const noexcept {
  std::size_t index = scheduler_.options.processors;
  while (index < size() && (slots_[index]->stuck || !slots_[index]->flags.has(Flags::kDismissed))) {
    ++index;
  }
  return index;
}

Processor* ProcessorSet::add(bool reserved) noexcept {
  const std::lock_guard lock(threads_mutex_);
  constexpr std::uint32_t kGone = Flags::kDismissed | Flags::kRetired | Flags::kIdle;
  const std::size_t index = index_for_added();
  if (index == slots_.size()) return nullptr;
  try {
    if (index == size()) {
      slots_[index] = std::make_unique<Processor>(scheduler_, index);
      slots_[index]->flags.set(kGone);
      ++size_;
    }
    Processor& added = *slots_[index];
    reserved ? added.flags.set(Flags::kReserved) : added.flags.clear(Flags::kReserved);
    if ((added.flags.clear(Flags::kDismissed) & Flags::kRetired) == 0) {
      added.flags.raise(Flags::kMaintenance);  // its thread had not ended yet
      return &added;
    }
    added.thread.own.join();
    added.flags.clear(kGone | Flags::kHeartbeat);
    start_thread(added);
    return &added;
  } catch (const std::exception& error) {
    if (index < size()) slots_[index]->flags.set(kGone);
    if (std::exchange(refusal_reported_, true)) return nullptr;
    for (const char* part : {"sinew: cannot add a processor for a stuck one: ", error.what(), "\n"})
      print(part);
    return nullptr;
  }
}

void ProcessorSet::replace_calling_thread() {
  Processor& current = *this_processor();
  current.loop.abandon();
  const std::lock_guard lock(threads_mutex_);
  current.thread.own.detach();
  start_thread(current);
}

void ProcessorSet::detach_threads() noexcept {
  const std::unique_lock lock(threads_mutex_, std::try_to_lock);  // its holder may be halted
  if (!lock) return;
  for (Processor& processor : *this) processor.thread.own.detach();
}

void ProcessorSet::join_threads() noexcept {
  const std::lock_guard lock(threads_mutex_);
  for (Processor& processor : *this) processor.flags.raise(Flags::kQuit);
  for (Processor& processor : *this) processor.thread.own.join();
  for (Processor& processor : *this) processor.flags.set(Flags::kRetired);
}

}  // namespace sinew::detail
