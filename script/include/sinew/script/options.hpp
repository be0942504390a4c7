// What the *host*, the C++ application that runs programs, decides about them: their limits, their
// sandbox, and the functions that it gives them.
#pragma once

#include <functional>
#include <map>
#include <sinew/hal/timeline.hpp>
#include <sinew/script/datum.hpp>
#include <sinew/script/outcome.hpp>
#include <sinew/task.hpp>
#include <string_view>

namespace sinew::script {

class Thread;

/// These stop a runaway loop before it takes the host's memory. A call that would exceed a limit
/// throws std::length_error.
struct Limits {
  /// Threads that run at once. With 32-bit addresses there is room for few more stacks.
  std::size_t threads = sizeof(void*) == 8 ? 4096 : 128;
  /// Unread messages, in all mailboxes together.
  std::size_t messages = sizeof(void*) == 8 ? 1'000'000 : 100'000;
  /// Different thread names. Each takes about 800 bytes, from its first use to the program's end.
  std::size_t names = sizeof(void*) == 8 ? 250'000 : 20'000;
  std::size_t name_length = 1024;
  /// Running timers and connected device signals, together. Each of them is a task.
  std::size_t timers = sizeof(void*) == 8 ? 10'000 : 1000;
  /// Connections of handlers to signals, in all threads together.
  std::size_t connections = sizeof(void*) == 8 ? 100'000 : 10'000;
  /// Handler calls that are queued for one thread. An emitter has no caller to throw to, so past
  /// this limit the oldest call is dropped, with a notice. It is a minute and a half of a sensor at
  /// 100 Hz.
  std::size_t queued_signals = 10'000;
  /// Direct commands that wait for their turn.
  std::size_t commands = 10'000;
};

/// What a script may do beyond the robot. The default suits a stranger's program: whatever is not
/// allowed does nothing, and gives a notice. A body written in C++ is not held to it.
struct Sandbox {
  /// For a robot's own programs: everything is allowed.
  [[nodiscard]] static Sandbox open() {
    return {.allow_shell = true, .allow_network = true, .allow_all_files = true};
  }

  bool allow_shell = false;
  /// Whether the program may exchange mail with other robots.
  bool allow_network = false;
  /// File names then mean what they mean to the process, and `output_folder`, `allowed_folders` and
  /// `output_limit` do not apply.
  bool allow_all_files = false;

  /// Writes and removals go here, whatever their path says. It is made when first needed. Reads
  /// look here first.
  std::string output_folder = "sinew-output";
  /// Reads look here next, and include() starts here. The robot's own path,
  /// `/home/root/trik/scripts/`, leads here too. By default it is the folder of the program's file.
  std::string script_folder{};
  /// Paths that lead into one of these are read and written where they are.
  std::vector<std::string> allowed_folders{};
  /// The bytes that one program may write.
  std::size_t output_limit = std::size_t{256} << 20;
};

/// A C++ function that scripts can call.
struct HostFunction {
  /// Runs on the calling thread's task, and may wait. A std::exception that it throws is an error
  /// that the script can catch.
  std::function<Datum(Thread& caller, const Data& arguments)> call;
  /// Each new thread of a script runs the file's top level again, to get its definitions. During
  /// that *definition pass* a function with effects is not called, and returns nothing.
  bool has_effects = true;
};

struct ProgramOptions {
  /// Gets what the threads print, on their own tasks. By default that is dropped.
  std::function<void(std::string_view)> output{};
  /// The stack of each thread. Only the pages that it touches take memory. Maze solvers recurse
  /// 40,000 deep, at 1.6 KB for each JavaScript call; with 32-bit addresses there is no room for
  /// that.
  std::size_t stack_size = std::size_t{sizeof(void*) == 8 ? 80 : 8} << 20;
  /// The threads' priority; their timers run one level higher. A task that must stop the threads
  /// promptly, however many of them compute, needs a higher priority too.
  int priority = kDefaultPriority;
  Limits limits{};
  Sandbox sandbox{};
  /// These become global functions of a script.
  std::map<std::string, HostFunction> functions{};
  /// Gets *notices*, a line at a time: warnings for the program's author, such as that a call was
  /// not allowed. It must not wait.
  std::function<void(std::string_view)> notice{};
  /// Is called once the threads have ended and the motors have stopped. The rest of the robot is
  /// still as the threads left it. It may wait, which delays any stop. It must not throw.
  std::function<void(const Outcome&)> before_reset{};
  /// If set, it is told what the threads wait for, send and print. It must outlive the program.
  hal::Timeline* timeline = nullptr;
};

}  // namespace sinew::script
