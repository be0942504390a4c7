// Commands on their way to a device on a blocking bus.
#pragma once

#include <memory>
#include <optional>
#include <sinew/hal/bus/worker.hpp>
#include <sinew/hal/device.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew::hal::trik {

/// Holds one value, so a command that is still queued is replaced by the next and can never land
/// after it. Any task or thread may call any function.
class Outbox {
 public:
  using Send = std::function<void(std::int64_t value)>;
  using Failed = std::function<void(std::string_view cause)>;

  /// Both run on the worker. `send` throws if it fails, and `failed` hears of that unless the value
  /// has been replaced meanwhile.
  Outbox(const Device& device, BusWorker& worker, Send send, Failed failed = {});
  /// Waits until the latest value has had a try.
  ~Outbox();

  /// Queues it at the caller's priority.
  void put(std::int64_t value) noexcept;
  /// Queues it ahead of every task's calls, and tries until it succeeds or is replaced.
  void put_stop(std::int64_t value) noexcept;
  /// Sends the latest value once more.
  void repeat() noexcept;

  /// Waits until the latest value has had a try. Throws DeviceError if that failed.
  void flush();
  /// The same, whether it failed or not. A cancellation does not cut it short.
  void settle();

 private:
  class Settling;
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
  std::uint64_t queued_ = 0;
  std::uint64_t tried_ = 0;
  Failure cause_;  // why the latest try failed
  BusWorker::Job job_;
};

}  // namespace sinew::hal::trik
