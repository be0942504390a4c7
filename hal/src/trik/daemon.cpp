// `mutex_` guards `run_`, which is set exactly while `task_` has a run that has not been told to
// stop. It is locked after the Dsp's mutex. A run holds the Dsp's `in_use` until its daemon has
// gone, so the next daemon starts only then.
#include "trik/daemon.hpp"

#include <unistd.h>

#include <sinew/scope.hpp>

#include "bus/wait_for_file.hpp"
#include "trik/fifo_reader.hpp"
#include "trik/subprocess.hpp"

namespace sinew::hal::trik {
namespace {

/// A daemon reports on every frame, but its first report can take seconds.
constexpr std::chrono::milliseconds kDaemonTimeout{5000};
/// The stock scripts take up to 20 seconds.
constexpr std::chrono::seconds kScriptLimit{60};
constexpr const char* kNotRunning = "it is not running; call init() first";

void run_script(const std::string& script, const char* action) {
  const std::string name = script + ' ' + action;
  if (!with_timeout(kScriptLimit, [&] { run_program({script, action}, name); })) {
    throw std::runtime_error(name + " did not end");
  }
}

}  // namespace

DaemonConfig::DaemonConfig(const Settings& settings)
    : port(settings.port()),
      script(settings.text("script")),
      commands(settings.text("inputFile")),
      reports(settings.text("outputFile")),
      timeout(settings, kDaemonTimeout) {}

Daemon::Daemon(Device& device, DaemonConfig config, BoardResources& board, Callbacks callbacks)
    : device_(device),
      config_(std::move(config)),
      dsp_(board.dsp),
      callbacks_(std::move(callbacks)),
      task_(board.readers) {
  callbacks_.failed(kNotRunning);
}

Daemon::~Daemon() {
  const std::lock_guard lock(dsp_.mutex);
  if (dsp_.owner == this) dsp_.owner = nullptr;
}

void Daemon::start(bool preview) {
  throw_if_cancelled();
  std::shared_ptr<Run> run;
  {
    const std::lock_guard claim(dsp_.mutex);
    if (Daemon* const other = std::exchange(dsp_.owner, this); other != this && other != nullptr) {
      other->stop();
    }
    const std::lock_guard lock(mutex_);
    run = run_ ? run_ : std::make_shared<Run>();
    if (!run_) task_.start([this, run] { serve(*run); });
    run_ = run;
    run->commands.try_send(preview ? "video_out 1\n" : "video_out 0\n");
  }
  run->ready.get();
}

void Daemon::stop() noexcept {
  const std::lock_guard lock(mutex_);
  run_.reset();
  task_.stop();
}

void Daemon::send(std::string command) {
  const std::lock_guard lock(mutex_);
  if (!run_) throw device_.error(kNotRunning);
  if (!run_->commands.try_send(std::move(command += '\n')))
    throw device_.error("its daemon has hung");
}

void Daemon::serve(Run& run) {
  const std::lock_guard one_at_a_time(dsp_.in_use);
  bool is_launched = false;
  try {
    throw_if_cancelled();
    is_launched = true;
    launch();
    exchange_lines(run);
  } catch (const Cancelled&) {
    end(run, kNotRunning);
  } catch (const std::exception& failure) {
    end(run, failure.what());
  }
  try {
    const Shield shield;
    if (is_launched) run_script(config_.script, "stop");
  } catch (const std::exception& failure) {
    warn(device_.error(failure.what()));
  }
}

void Daemon::launch() const {
  if (access(config_.commands.c_str(), F_OK) == 0 && access(config_.reports.c_str(), F_OK) == 0)
    return;
  run_script(config_.script, "start");
  wait_for_file(config_.reports, F_OK);
  wait_for_file(config_.commands, F_OK);
}

void Daemon::exchange_lines(Run& run) {
  FifoReader reports(config_.reports);
  Fifo commands(config_.commands);
  Scope scope;
  scope.go([&] {
    for (const std::string& command : run.commands) commands.write(command);
  });
  callbacks_.started();
  run.ready.set_value();
  const auto take_reading = [&] {
    bool has_reading = false;
    for (const std::string& line : reports.read_lines()) has_reading |= callbacks_.received(line);
    return has_reading;
  };
  config_.timeout.read_forever(take_reading, callbacks_.failed);
}

void Daemon::end(Run& run, std::string_view cause) {
  if (const std::lock_guard lock(mutex_); run_.get() == &run) {
    run_.reset();
    task_.stop();
  }
  callbacks_.failed(cause);
  if (!run.ready.ready()) run.ready.set_error(std::make_exception_ptr(device_.error(cause)));
}

}  // namespace sinew::hal::trik
