// How other threads give a processor tasks without taking its run queue's lock, which would revoke
// that lock's bias. The processor moves them to its run queue at its next switch.
#pragma once

#include "platform/cross_thread_queue.hpp"
#include "runtime/processor/run_queue.hpp"

namespace sinew::detail {

/// Any thread may call any function.
class Inbox {
 public:
  Inbox(RunQueue& queue, ProcessorFlags& flags) : queue_(queue), flags_(flags) {}

  /// Makes the task ready on this processor. It cannot fail, even if memory is out.
  void send(TaskRecord& task) noexcept { post({.task = &task, .only_requeue = false}); }
  /// Has the processor move the task, if it is ready there, to the level of its present priority.
  void send_requeue(TaskRecord& task) noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return messages_.approximate_size(); }

  /// Moves what has arrived to the run queue. For the processor, after it has cleared kInbox.
  void read() noexcept;
  /// The same for any other thread, on behalf of a processor that may be stuck.
  void collect() noexcept;
  /// Gives back the memory that a past flood has left.
  void shrink() noexcept;

 private:
  struct Message {
    TaskRecord* task;
    bool only_requeue;  // then the message holds a reference to the task
  };

  void post(Message message) noexcept;

  RunQueue& queue_;  // its lock makes the consumers of `messages_` take turns
  ProcessorFlags& flags_;
  CrossThreadQueue<Message> messages_;
};

}  // namespace sinew::detail
