// A one-element queue between a motor or servo and the worker of its blocking bus.
#pragma once

#include <optional>
#include <sinew/hal/bus/worker.hpp>
#include <sinew/hal/device.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew::hal::trik {

/// Holds only the latest command, so one that is still queued is replaced by the next and can never
/// reach the device after it. Any task or thread may call any function.
class CommandSlot {
 public:
  using Send = std::function<void(std::int64_t value)>;
  using Failed = std::function<void(std::string_view cause)>;

  /// Both functions run on the worker. `send` throws if it fails. `failed` is then called, unless
  /// the value has been replaced meanwhile.
  CommandSlot(const Device& device, BusWorker& worker, Send send, Failed failed = {});
  /// Calls await_attempt(), so that a final stop is not lost.
  ~CommandSlot();

  /// Queues a value at the caller's priority.
  void put(std::int64_t value) noexcept;
  /// Queues a value that stops the device, ahead of every task's calls. It is retried until it
  /// succeeds or is replaced.
  void put_stop(std::int64_t value) noexcept;
  /// Sends the latest value once more.
  void repeat() noexcept;

  /// Waits until the worker has tried to send the latest value. Throws DeviceError if that failed.
  void flush();
  /// Like flush(), but it ignores a failure, and a cancellation does not cut it short.
  void await_attempt();

 private:
  class Flushing;
  struct Command {
    std::int64_t value = 0;
    bool stops = true;
  };

  void queue(std::optional<Command> command) noexcept;
  void deliver() noexcept;
  /// The latest command, and its number.
  std::pair<Command, std::uint64_t> latest() noexcept;

  const Device& device_;
  const Send send_;
  const Failed failed_;
  Lock lock_;  // guards the rest
  WaitQueue flushers_;
  Command latest_;
  /// The sequence numbers of the latest command, and of the latest that the worker has tried.
  std::uint64_t queued_ = 0;
  std::uint64_t tried_ = 0;
  /// Why the latest attempt failed, or null.
  Failure cause_;
  BusWorker::Job job_;
};

}  // namespace sinew::hal::trik
