// One run of a robot program: named threads, each a task, that end together. A host that runs one
// program after another wants a Runner.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <sinew/script/thread.hpp>
#include <sinew/wait_group.hpp>

namespace sinew {
class Scope;
}

namespace sinew::script {

/// The threads share one processor, and take turns at their waits and yields. So once a kill has
/// returned, its victim has given its last command.
///
/// A Program runs once, and so no mailbox, finished name or pending kill reaches the next.
class Program {
 public:
  /// The robot must outlive the run.
  explicit Program(hal::Robot& robot, ProgramOptions options = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Runs `main` as the thread named "main", on the caller's scheduler, and waits for the program's
  /// end. However that comes, the motors stop first; then the threads unwind; then the robot is
  /// reset for the next program. One that has finished first lets its speech and sound files play
  /// to their end, or to a stop.
  ///
  /// Cancelling the caller stops the program, after which this throws Cancelled. A second call
  /// throws UsageError.
  Outcome run(Body main);

  /// Ends the program, and returns once its threads are gone and the robot is reset. Any task or
  /// thread may call it, at any time and any number of times. Before run() it makes that return at
  /// once. One of the program's own threads does not wait.
  void stop();
  /// Like stop(), but returns as soon as the motors are off, even if a thread never gives way. A
  /// task that one of the threads waits for must use this.
  void request_stop() noexcept { end({Ending::stopped}); }

  /// Any task or thread may ask these.
  [[nodiscard]] bool is_ending() const noexcept { return ending_; }
  [[nodiscard]] bool in_event_mode() const noexcept { return event_mode_; }
  /// Whether the caller is one of its threads, or the source of one of their signals.
  [[nodiscard]] bool is_inside() const;

 private:
  friend Handlers;
  friend Thread;
  friend Timer;

  bool begin(Scope& threads, Scope& assistants);
  void launch(Name& name, Body body);
  void host(Thread& thread, const Body& body);
  /// Starts a task that serves the threads, on their processor and ahead of them.
  Task<> assist(std::function<void()> job);
  void enter_event_mode();
  void end(Outcome outcome) noexcept;
  void let_sounds_end();
  void end_if_deadlocked();
  Outcome conclude();

  hal::Robot& robot_;
  const ProgramOptions options_;
  std::unique_ptr<Roster> roster_;
  std::optional<std::size_t> processor_;  // that of the main thread
  WaitGroup running_;

  std::mutex mutex_;  // guards changes to the rest
  Scope* threads_ = nullptr;
  Scope* assistants_ = nullptr;
  bool begun_ = false;
  std::atomic<bool> event_mode_{false};
  std::atomic<bool> ending_{false};
  Outcome outcome_;
};

}  // namespace sinew::script
