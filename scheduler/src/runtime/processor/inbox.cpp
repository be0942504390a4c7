// What other threads do to a processor.
#include "core/core.hpp"
#include "processor/processor.hpp"
#include "wait/waiter.hpp"

namespace sinew::detail {

void Processor::post(Message message) noexcept {
  // A wake-up cannot fail. Out of memory, make room: the processor may be waiting for this thread.
  while (!inbox_.push(message)) collect_inbox();
  // The processor clears this before it reads, so it either finds the message or sees it again.
  attention_.raise(Attention::kInbox);
}

void Processor::send(TaskRecord& task) noexcept { post({.task = &task, .only_requeue = false}); }

void Processor::requeue(TaskRecord& task) noexcept {
  if (this_processor() == this) {
    const QueueLocked locked(*this);
    move_to_its_level(task);
    // An update, not a load, so that an idle processor's next push sees the new priority.
  } else if ((attention_.set(0) & Attention::kIdle) == 0 || core_.is_hosted()) {
    retain(task);
    post({.task = &task, .only_requeue = true});
  }
}

void Processor::move_to_its_level(TaskRecord& task) noexcept {
  if (!queue_.holds(task)) return;
  queue_.remove(task);
  queue_.push_back(task);
}

/// Needs the queue lock. It takes only what was there at the start, so a flood cannot hold it.
void Processor::read_inbox() noexcept {
  Message message{};
  for (std::size_t left = inbox_.approximate_size(); left > 0 && inbox_.pop(message); --left) {
    if (message.only_requeue) {
      move_to_its_level(*message.task);
      release(*message.task);
    } else {
      queue_.push_woken(*message.task);
    }
  }
}

std::size_t Processor::surrender(std::size_t limit, bool half, TaskList& taken) noexcept {
  const QueueLocked locked(*this);
  if (inbox_.approximate_size() > 0) {
    read_inbox();
    attention_.raise(Attention::kTick);  // what stays behind is news to the processor
  }
  return queue_.take_movable(half ? std::min(limit, (queue_.movable() + 1) / 2) : limit, taken);
}

void Processor::collect_inbox() noexcept {
  TaskList none;
  if (inbox_.approximate_size() > 0) surrender(0, false, none);
}

void Processor::return_credits() noexcept {
  if (credits_.get() == 0) return;
  std::uint32_t credits = 0;
  {
    const QueueLocked locked(*this);
    credits = credits_.get();
    credits_.set(0);
  }
  if (credits > 0 && core_.census.release(credits) && core_.stops_when_done) core_.begin_stop();
}

ProcessorStatistics Processor::statistics() const noexcept {
  const std::size_t queued = queue_.size();
  return {.switches = switches_.get(),
          .steals = steals_.get(),
          .collections = collections_.get(),
          .uncollected = uncollected_.get(),
          .ready = (is_rotating() && queued > 0 ? queued - 1 : queued) + inbox_.approximate_size(),
          .has_thread = !core_.is_hosted() && !attention_.has(Attention::kRetired)};
}

}  // namespace sinew::detail
