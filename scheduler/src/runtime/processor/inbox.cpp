#include "runtime/processor/inbox.hpp"

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {

void Inbox::post(Message message) noexcept {
  // Out of memory, make room rather than wait: the processor may be waiting for this thread.
  while (!messages_.push(message)) collect();
  // The processor clears this before it reads, so it either finds the message or sees it again.
  flags_.raise(ProcessorFlags::kInbox);
}

void Inbox::send_requeue(TaskRecord& task, Purpose purpose) noexcept {
  retain(task);
  post({.task = &task, .purpose = purpose});
}

TaskRecord* Inbox::read_until_stray(std::size_t& left) noexcept {
  const RunQueue::Guard guard(queue_);
  for (Message message{}; left > 0 && messages_.pop(message);) {
    --left;
    if (message.purpose == Purpose::make_ready) {
      queue_.push_woken(*message.task);
    } else if (queue_.requeue(*message.task) || message.purpose == Purpose::requeue) {
      release(*message.task);
    } else {
      return message.task;
    }
  }
  return nullptr;
}

void Inbox::read() noexcept {
  // It takes only what was there at the start, so that a flood cannot hold it.
  std::size_t left = size();
  while (TaskRecord* const stray = read_until_stray(left)) {
    stray->scheduler->processors.requeue_everywhere(*stray);
    release(*stray);
  }
  // A slow sender's message may have overtaken one that was counted, and whose flag is now clear.
  if (size() > 0) flags_.raise(ProcessorFlags::kInbox);
}

void Inbox::collect() noexcept {
  if (size() == 0) return;
  read();
  flags_.raise(ProcessorFlags::kMaintenance);  // it may have found its queue empty just before
}

void Inbox::shrink() noexcept {
  const RunQueue::Guard guard(queue_);
  messages_.shrink();
}

}  // namespace sinew::detail
