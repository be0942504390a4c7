// What a host decides about the programs that it runs.
#pragma once

#include <functional>
#include <map>
#include <sinew/script/datum.hpp>
#include <sinew/script/outcome.hpp>
#include <sinew/task.hpp>
#include <string_view>

namespace sinew::script {

class Thread;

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
  /// That run at once, with the devices' signals that are connected. Each is a task.
  std::size_t timers = sizeof(void*) == 8 ? 10'000 : 1000;
  /// Of handlers to signals, in all threads.
  std::size_t connections = sizeof(void*) == 8 ? 100'000 : 10'000;
  /// Calls that wait for one thread's handlers. Nobody can be told of this one, so the oldest call
  /// is dropped, with a notice. It is a minute and a half of a sensor at 100 Hz.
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
  /// For the bindings that reach the network to consult.
  bool allow_network = false;
  /// Names then mean what they do to the process, and `output_folder`, `allowed_folders` and
  /// `output_limit` do not apply.
  bool allow_all_files = false;

  /// Writes and removals go here, whatever their path says. It is made when first needed. Reads
  /// look here first.
  std::string output_folder = "sinew-output";
  /// Reads look here next, and include() starts here. `/home/root/trik/scripts/` stands for it. By
  /// default it is the folder of the program's file.
  std::string script_folder{};
  /// Paths that lead into one of these are read and written where they are.
  std::vector<std::string> allowed_folders{};
  /// The bytes that one program may write.
  std::size_t output_limit = std::size_t{256} << 20;
};

struct HostFunction {
  /// Runs on the calling thread's task, and may wait. A std::exception that it throws is an error
  /// that the script can catch.
  std::function<Datum(Thread& caller, const Data& arguments)> call;
  /// Each new thread of a script runs the file's top level again, for its definitions. A function
  /// with effects is left out there, and gives nothing.
  bool has_effects = true;
};

struct ProgramOptions {
  /// Gets what the threads print, on their own tasks. By default that is dropped.
  std::function<void(std::string_view)> output{};
  /// Of each thread. Only the pages that it touches take memory. Maze solvers recurse 40,000 deep,
  /// at 1.6 KB to a JavaScript call; with 32-bit addresses there is no room for that.
  std::size_t stack_size = std::size_t{sizeof(void*) == 8 ? 80 : 8} << 20;
  /// Of the threads; their timers have the next. A task that must stop them promptly, however many
  /// compute, needs a higher one.
  int priority = kDefaultPriority;
  Limits limits{};
  Sandbox sandbox{};
  /// Become global functions of a script.
  std::map<std::string, HostFunction> functions{};
  /// Gets remarks for the program's author, such as that a call was not allowed, a line at a time.
  /// It must not wait.
  std::function<void(std::string_view)> notice{};
  /// Is called once the threads are gone, while the robot is still as they left it but for its
  /// motors. It may wait, and holds up a stop meanwhile. It must not throw.
  std::function<void(const Outcome&)> before_reset{};
};

}  // namespace sinew::script
