// A scheduler's processors, and their threads.
//
// The first Options::processors are *permanent*. The monitor adds more while some are stuck. Those
// may retire, which ends their threads, and be started again. No processor is destroyed before its
// scheduler's state, so any thread may walk the set at any time.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "platform/blocking_mutex.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew::detail {

class ProcessorSet {
 public:
  /// The first few of the processors, for a range-for.
  struct Range {
    struct Iterator {
      const std::unique_ptr<Processor>* slot;
      Processor& operator*() const noexcept { return **slot; }
      void operator++() noexcept { ++slot; }
      bool operator==(const Iterator&) const = default;
    };
    [[nodiscard]] Iterator begin() const noexcept { return {slots.data()}; }
    [[nodiscard]] Iterator end() const noexcept { return {slots.data() + slots.size()}; }

    std::span<const std::unique_ptr<Processor>> slots;
  };

  explicit ProcessorSet(SchedulerState& scheduler);
  ProcessorSet(const ProcessorSet&) = delete;
  ProcessorSet& operator=(const ProcessorSet&) = delete;
  /// Waits for any thread that is still in deliver().
  ~ProcessorSet();

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  Processor& operator[](std::size_t index) const noexcept { return *slots_[index]; }
  [[nodiscard]] Range::Iterator begin() const noexcept { return {slots_.data()}; }
  [[nodiscard]] Range::Iterator end() const noexcept { return {slots_.data() + size()}; }
  [[nodiscard]] Range permanent() const noexcept;

  // Choosing a processor for a task.

  /// Makes a task ready from a plain thread, or on another processor than the caller's.
  void deliver(TaskRecord& task) noexcept;
  /// For a task whose priority has changed, and which may be in any run queue. It tells the
  /// processor on which the task was last seen.
  void requeue(TaskRecord& task) const noexcept;
  /// The same for one that has turned out to be on its way from one processor to another.
  void requeue_everywhere(TaskRecord& task) const noexcept;
  /// The one asked for, or else each in turn. Throws UsageError if there is no such processor.
  Processor& choose_for_pinning(std::optional<std::size_t> index);

  // Threads.

  /// Starts the threads of the permanent processors. Throws std::system_error.
  void start_threads();
  /// For the monitor. Gives null at the limit, or if the system refuses, which it reports once.
  Processor* add(bool reserved) noexcept;
  [[nodiscard]] bool may_add() const noexcept { return index_for_added() < slots_.size(); }
  /// For a task that is in exit(): makes it a plain thread, and starts another for its processor.
  void replace_calling_thread();
  /// For when no task is left, and the monitor has stopped.
  void join_threads() noexcept;
  /// For an exit that has halted the threads. One that had retired would otherwise never be joined.
  void detach_threads() noexcept;

 private:
  /// Only a permanent processor, which cannot retire meanwhile. An idle one is best.
  [[nodiscard]] Processor& choose_for_delivery() const noexcept;
  [[nodiscard]] bool may_hold_tasks(Processor& processor) const noexcept;
  void start_thread(Processor& processor);
  /// The first added processor that can be started again, or else the first unused slot.
  [[nodiscard]] std::size_t index_for_added() const noexcept;

  SchedulerState& scheduler_;
  std::vector<std::unique_ptr<Processor>> slots_;  // Options::max_processors; never resized
  std::atomic<std::size_t> size_{0};
  /// Takes the permanent processors in turn.
  std::atomic<std::size_t> next_pinned_{0};
  BlockingMutex threads_mutex_;  // held to start, join or detach a processor's thread
  bool refusal_reported_ = false;
};

}  // namespace sinew::detail
