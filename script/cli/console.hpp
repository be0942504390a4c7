// The commands' output, messages and exit statuses. Only what a program prints goes to standard
// output.
#pragma once

#include <cstdint>
#include <sinew/hal/input_file.hpp>
#include <sinew/script/runner.hpp>

namespace sinew::cli {

enum ExitStatus : std::uint8_t {
  kSuccess = 0,
  kScriptFailed = 1,
  kBadUsage = 2,
  kTimeLimit = 3,
  kInterrupted = 130,
};

// Any thread may call these three.

/// Prints a line on standard error. It comes after the program's output so far, even if both
/// streams go to one file.
void print_message(const std::string& message);
/// Shows a status line on the terminal, until the next one or any other output. An empty line
/// removes it.
void show_status(const std::string& line);
/// An observer that prints a program's output and notices. With `at_once`, output is not buffered.
[[nodiscard]] script::Observer console(bool at_once);

/// After Ctrl-C: stops the program, and ends the process if nobody reads the rest of its output.
void stop_and_flush(script::Runner& runner);
/// Call it when a command is exiting after a signal, and has stopped its motors or is about to.
/// From then on the process exits if its standard output or error takes nothing for a second.
void exit_if_output_is_stuck();

/// Returns the status of `command`. If that throws, it prints the error and returns its status.
[[nodiscard]] ExitStatus status_of(const std::function<ExitStatus()>& command);

}  // namespace sinew::cli
