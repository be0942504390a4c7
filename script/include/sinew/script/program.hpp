// One run of a robot program: named threads, each a task, that end together.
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

/// These stop a runaway loop before it takes the host's memory. The call that would pass one throws
/// std::length_error.
struct Limits {
  /// That run at once. With 32-bit addresses there is room for few more stacks.
  std::size_t threads = sizeof(void*) == 8 ? 4096 : 128;
  /// Unread, in all mailboxes.
  std::size_t messages = sizeof(void*) == 8 ? 1'000'000 : 100'000;
  /// A name is remembered, in about 800 bytes, from its first use to the program's end.
  std::size_t names = sizeof(void*) == 8 ? 250'000 : 20'000;
  std::size_t name_length = 1024;
};

struct ProgramOptions {
  /// Gets what the threads print, on their own tasks. By default that is dropped.
  std::function<void(std::string_view)> output{};
  /// Of each thread. Only the pages that it touches take memory. Maze solvers recurse 40,000 deep,
  /// at 1.6 KB to a JavaScript call; with 32-bit addresses there is no room for that.
  std::size_t stack_size = std::size_t{sizeof(void*) == 8 ? 80 : 8} << 20;
  /// Of the threads. A task that must stop them promptly, however many compute, needs a higher one.
  int priority = kDefaultPriority;
  Limits limits{};
};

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
  /// released for the next program.
  ///
  /// Cancelling the caller stops the program, after which this throws Cancelled. A second call
  /// throws UsageError.
  Outcome run(Body main);

  /// Ends the program, and returns once its threads are gone and the robot is released. Any task or
  /// thread may call it, at any time and any number of times. Before run() it makes that return at
  /// once. One of the program's own threads does not wait.
  void stop();
  /// Like stop(), but returns as soon as the motors are off, even if a thread never gives way. A
  /// task that one of the threads waits for must use this.
  void request_stop() noexcept { end({Ending::stopped}); }

 private:
  friend Thread;

  bool begin(Scope& threads);
  void launch(Name& name, Body body);
  void host(Thread& thread, const Body& body);
  void end(Outcome outcome) noexcept;
  void end_if_deadlocked();
  Outcome conclude();

  hal::Robot& robot_;
  const ProgramOptions options_;
  std::unique_ptr<Roster> roster_;
  std::optional<std::size_t> processor_;  // that of the main thread
  WaitGroup running_;

  std::mutex mutex_;  // guards changes to the rest
  Scope* threads_ = nullptr;
  bool begun_ = false;
  std::atomic<bool> ending_{false};
  Outcome outcome_;
};

}  // namespace sinew::script
