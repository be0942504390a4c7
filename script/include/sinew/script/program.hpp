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

/// The threads share one processor, and switch only where they wait or yield. So once a kill has
/// returned, the killed thread gives the robot no further command.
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
  /// end. However it ends, the motors stop first; then the threads unwind; then the robot is reset
  /// for the next program. A program that has finished normally first lets its speech and sound
  /// files play to their end, or until a stop.
  ///
  /// Cancelling the caller stops the program, after which this throws Cancelled. A second call
  /// throws UsageError.
  Outcome run(Body main);

  /// Ends the program, and returns once its threads are gone and the robot is reset. Any task or
  /// thread may call it, at any time and any number of times. If it is called before run(), then
  /// run() returns at once. Called from one of the program's own threads, it does not wait.
  void stop();
  /// Like stop(), but returns as soon as the motors are off, even if a thread never yields. A task
  /// that one of the threads waits for must use this instead of stop().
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

  bool begin(Scope& threads, Scope& signal_tasks);
  void launch(ThreadSlot& slot, Body body);
  void run_thread(Thread& thread, const Body& body);
  /// Starts the task of a timer or of a signal's source. It runs on the threads' processor, at a
  /// higher priority than they do.
  Task<> spawn_signal_task(std::function<void()> job);
  void enter_event_mode();
  void end(Outcome outcome) noexcept;
  void wait_for_sounds();
  void end_if_deadlocked();
  Outcome clean_up();

  hal::Robot& robot_;
  const ProgramOptions options_;
  std::unique_ptr<ThreadTable> table_;
  std::optional<std::size_t> processor_;  // that of the main thread
  /// Counts 1 from the start of run() until the robot is reset. stop() waits for it.
  WaitGroup running_;

  std::mutex mutex_;  // guards changes to the fields below
  /// The scopes of the threads and of the signal tasks. Null unless the program is running.
  Scope* threads_ = nullptr;
  Scope* signal_tasks_ = nullptr;
  bool begun_ = false;
  std::atomic<bool> event_mode_{false};
  std::atomic<bool> ending_{false};
  Outcome outcome_;
};

}  // namespace sinew::script
