#include "runtime/scheduler/processor_set.hpp"

#include "platform/fatal.hpp"
#include "runtime/scheduler/options.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

using Flags = ProcessorFlags;

ProcessorSet::ProcessorSet(SchedulerState& scheduler)
    : scheduler_(scheduler), slots_(scheduler.options.max_processors) {
  for (std::size_t index = 0; index < scheduler.options.processors; ++index) {
    slots_[index] = std::make_unique<Processor>(scheduler, index);
  }
  size_ = scheduler.options.processors;
}

ProcessorSet::Range ProcessorSet::permanent() const noexcept {
  return {std::span(slots_).first(scheduler_.options.processors)};
}

void ProcessorSet::deliver(TaskRecord& task) noexcept {
  // The task may run, and its scheduler be destroyed, before send() has returned.
  const SchedulerReference keep_alive(scheduler_);
  if (!task.movable) return slots_[task.pinned_to]->inbox.send(task);

  // Only to a permanent processor, which cannot retire meanwhile. An idle one is best.
  for (Processor& processor : permanent()) {
    if ((processor.flags.peek() & Flags::kIdle) != 0) return processor.inbox.send(task);
  }
  const std::size_t count = scheduler_.options.processors;
  std::size_t index = count > 1 ? next_delivery_++ % count : 0;
  for (std::size_t tried = 1; tried < count && slots_[index]->stuck; ++tried) {
    index = (index + 1) % count;
  }
  slots_[index]->inbox.send(task);
  scheduler_.idle.offer_work();
}

void ProcessorSet::requeue(TaskRecord& task) const noexcept {
  Processor* const own = this_processor();
  if (own != nullptr && &own->scheduler == &scheduler_) {
    const RunQueue::Guard guard(own->queue);
    own->queue.requeue(task);
    if (own->queue.current() == &task) return;
  }
  for (Processor& other : *this) {
    // An update, not a load, so that an idle processor's next push sees the new priority.
    if (&other != own && ((other.flags.set(0) & Flags::kIdle) == 0 || scheduler_.is_hosted())) {
      other.inbox.send_requeue(task);
    }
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
