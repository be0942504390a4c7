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

  /// What a message asks of the processor.
  enum class Purpose : std::uint8_t {
    make_ready,
    /// To move the task, if it is ready here, to the level of its present priority.
    requeue,
    /// The same, and to pass that on to all processors if the task is not here.
    requeue_or_search,
  };

  /// Makes the task ready on this processor. It cannot fail, even if memory is out.
  void send(TaskRecord& task) noexcept { post({.task = &task, .purpose = Purpose::make_ready}); }
  void send_requeue(TaskRecord& task, Purpose purpose) noexcept;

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
    Purpose purpose;  // unless that is make_ready, the message holds a reference to the task
  };

  void post(Message message) noexcept;
  /// Reads up to `left` messages, and counts that down. Stops at a task that has to be searched
  /// for, and returns it with its reference.
  TaskRecord* read_until_stray(std::size_t& left) noexcept;

  RunQueue& queue_;  // its lock makes the consumers of `messages_` take turns
  ProcessorFlags& flags_;
  CrossThreadQueue<Message> messages_;
};

}  // namespace sinew::detail
