// A daemon that analyses the camera's or the microphones' signal, and talks through two FIFOs.
#pragma once

#include <sinew/channel.hpp>
#include <sinew/promise.hpp>

#include "trik/device_task.hpp"
#include "trik/factories.hpp"
#include "trik/reading_timeout.hpp"

namespace sinew::hal::trik {

struct DaemonPlan {
  explicit DaemonPlan(const Settings& settings);

  std::string port;
  std::string script;
  std::string commands;
  std::string reports;
  SilenceLimit silence;
};

/// Any task or thread may call any function.
class Daemon {
 public:
  /// All are called on the daemon's task, but `failed` also by the constructor.
  struct Calls {
    /// Gives whether the line was a reading.
    std::function<bool(std::string_view line)> received;
    std::function<void(std::string_view cause)> failed;
    /// It is running, and has sent nothing yet.
    std::function<void()> started;
  };

  Daemon(Device& owner, DaemonPlan plan, Parts& parts, Calls calls);
  ~Daemon();

  /// Stops any other daemon, and waits until this one runs. Throws DeviceError.
  void start(bool preview);
  /// Never waits.
  void stop() noexcept;
  /// Never waits. Throws DeviceError unless it runs.
  void send(std::string command);

 private:
  /// From a start to the stop or failure that follows.
  struct Run {
    /// A daemon reads its commands at once, so more than a few mean that it has hung.
    Channel<std::string> commands{64};
    Promise<> ready;
  };

  void serve(Run& run);
  void launch() const;
  void converse(Run& run);
  void end(Run& run, std::string_view cause);

  Device& owner_;
  const DaemonPlan plan_;
  Dsp& dsp_;
  const Calls calls_;
  std::mutex mutex_;
  std::shared_ptr<Run> run_;
  Session session_;
};

}  // namespace sinew::hal::trik
