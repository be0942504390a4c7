// The runner, which a robot's shell embeds. It runs one program at a time, can always stop it, and
// tells observers what happens.
#pragma once

#include <memory>
#include <sinew/promise.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/script/thread.hpp>

namespace sinew::script {

enum class State : std::uint8_t {
  /// No program is running.
  ready,
  starting,  // a program has been accepted, and its first thread has not yet run
  running,
  resetting,  // the motors are off, and the threads or the robot's reset are not yet done
};

enum class Mode : std::uint8_t {
  normal,        // ends when all its threads have
  command,       // like `normal`, but it gets no Script::number
  event_driven,  // either of those after Thread::enter_event_mode(): ends by a quit or a stop
  direct,        // commands, one after another, on a thread that lasts
};

/// Identifies a program to the observers.
struct Script {
  /// The mode in which it was started, which is never `event_driven`.
  Mode mode = Mode::normal;
  /// Normal programs count from 1. Others have 0.
  std::uint64_t number = 0;
  std::string name{};
};

/// Any of these may be empty. They are called one at a time, in the order of the events, on an OS
/// thread that does nothing else. So they may block, and may call the runner. The events of two
/// programs never overlap. Every accepted program gets `started` and `ended`, even one that was
/// stopped before it ran.
struct Observer {
  std::function<void(const Script&)> started{};
  /// While this call is slow, the threads that print wait for it. A stop does not wait for it.
  std::function<void(const Script&, std::string_view text)> output{};
  /// As ProgramOptions::notice.
  std::function<void(const Script&, std::string_view line)> notice{};
  /// The robot has been reset by then.
  std::function<void(const Script&, const Outcome&)> ended{};
};

struct RunnerOptions {
  /// For every program. The observers take the place of its `output` and `notice`.
  ProgramOptions program{};
  std::vector<Observer> observers{};
};

/// A handle to a program that a runner has accepted. It may outlive the runner.
class Run {
 public:
  [[nodiscard]] const Script& script() const noexcept { return record_->script; }
  /// Waits until the program has ended and the robot is reset. Observers may not have been told
  /// yet.
  Outcome wait() const { return record_->outcome.get(); }
  /// The same wait, as an operation for select(). The handle must outlive the operation.
  Promise<Outcome>::Getting ending() const noexcept { return record_->outcome.getting(); }
  [[nodiscard]] bool done() const { return record_->outcome.ready(); }

 private:
  friend class Runner;
  struct Record {
    Script script;
    Promise<Outcome> outcome;
  };
  std::shared_ptr<Record> record_ = std::make_shared<Record>();
};

/// Any task or OS thread may call any function, in any state. Requests take effect in the order in
/// which they come, and only stop() and flush() wait.
///
/// Whatever replaces a program stops it as stop() does: the next begins only once its threads and
/// timers are gone and the robot is reset. The robot's Power key stops it too. An error stays on
/// the display until the next stop or program.
class Runner {
 public:
  /// Programs run on `scheduler`. Both it and the robot must outlive the runner.
  Runner(Scheduler& scheduler, hal::Robot& robot, RunnerOptions options = {});
  /// On the caller's scheduler, or outside any task on the default one.
  explicit Runner(hal::Robot& robot, RunnerOptions options = {});
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  /// Stops the program, and waits until the observers have been told everything. The runner's own
  /// threads and observers must not destroy it.
  ~Runner();

  /// Replaces the present program by one whose main thread is `main`.
  Run run(Body main, std::string name = {});
  /// Like run(), but the program gets no number.
  Run run_command(Body main);
  /// Adds a command to the direct program, which replaces the present one if that is of another
  /// kind. An error or a quit ends it, and the commands that remain then begin a new one. Throws
  /// std::length_error if too many are waiting.
  Run run_direct(Body command);

  /// Turns the motors off, and returns once the threads and timers are gone and the robot is reset.
  /// With no program it only resets. One of the program's own threads does not wait.
  void stop();
  /// Like stop(), but returns as soon as the motors are off.
  void request_stop();
  /// Waits until the observers have been told all that has happened. Called from an observer, it
  /// does not wait.
  void flush();

  /// Adds to ProgramOptions::functions, for the programs that are accepted from now on.
  void define(std::string name, HostFunction function);

  [[nodiscard]] State state() const;
  /// The mode of the program that is starting or running, if there is one.
  [[nodiscard]] std::optional<Mode> mode() const;

 private:
  class JobQueue;
  std::unique_ptr<JobQueue> queue_;
};

}  // namespace sinew::script
