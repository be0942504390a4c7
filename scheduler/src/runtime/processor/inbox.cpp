#include "runtime/processor/inbox.hpp"

#include "runtime/wait/waiter.hpp"

namespace sinew::detail {

void Inbox::post(Message message) noexcept {
  // Out of memory, make room rather than wait: the processor may be waiting for this thread.
  while (!messages_.push(message)) collect();
  // The processor clears this before it reads, so it either finds the message or sees it again.
  flags_.raise(ProcessorFlags::kInbox);
}

void Inbox::send_requeue(TaskRecord& task) noexcept {
  retain(task);
  post({.task = &task, .only_requeue = true});
}

void Inbox::read() noexcept {
  const RunQueue::Guard guard(queue_);
  Message message{};
  // It takes only what was there at the start, so that a flood cannot hold it.
  for (std::size_t left = size(); left > 0 && messages_.pop(message); --left) {
    if (message.only_requeue) {
      queue_.requeue(*message.task);
      release(*message.task);
    } else {
      queue_.push_woken(*message.task);
    }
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
