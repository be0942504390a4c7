// Controls one of the firmware's daemons, which analyse the camera's or the microphones' signal on
// the signal processor (DSP). A shell script starts and stops a daemon. It takes commands through
// one FIFO, and sends reports through another, as lines of text.
#pragma once

#include <sinew/channel.hpp>
#include <sinew/promise.hpp>

#include "trik/device_task.hpp"
#include "trik/factories.hpp"
#include "trik/reading_timeout.hpp"

namespace sinew::hal::trik {

struct DaemonConfig {
  explicit DaemonConfig(const Settings& settings);

  std::string port;
  /// The paths of the script and of the two FIFOs.
  std::string script;
  std::string commands;
  std::string reports;
  ReadingTimeout timeout;
};

/// Any task or thread may call any function.
class Daemon {
 public:
  /// All are called on the task that serves the daemon. The constructor also calls `failed`.
  struct Callbacks {
    /// Returns whether the line was a reading.
    std::function<bool(std::string_view line)> received;
    std::function<void(std::string_view cause)> failed;
    /// Called when the daemon is running, before its first line.
    std::function<void()> started;
  };

  Daemon(Device& device, DaemonConfig config, BoardResources& board, Callbacks callbacks);
  ~Daemon();

  /// Stops any other daemon, and waits until this one runs. Throws DeviceError.
  void start(bool preview);
  /// Never waits.
  void stop() noexcept;
  /// Queues a command, without waiting. Throws DeviceError unless the daemon is running.
  void send(std::string command);

 private:
  /// The state of one run of the daemon, from a start to the stop or failure that follows.
  struct Run {
    /// A daemon reads its commands at once, so more than a few mean that it has hung.
    Channel<std::string> commands{64};
    Promise<> ready;
  };

  void serve(Run& run);
  void launch() const;
  void exchange_lines(Run& run);
  void end(Run& run, std::string_view cause);

  Device& device_;
  const DaemonConfig config_;
  Dsp& dsp_;
  const Callbacks callbacks_;
  std::mutex mutex_;
  std::shared_ptr<Run> run_;
  SerialTask task_;
};

}  // namespace sinew::hal::trik
