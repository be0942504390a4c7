// What the commands say, and how they end. Only what a program prints goes to standard output.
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

/// A line on standard error. It follows what has been printed, even if both go to one file.
void tell(const std::string& message);
/// Shows a line on the terminal until the next one, or any other output. Empty: removes it.
void show_status(const std::string& line);
/// Passes on output and notices. `at_once` leaves nothing in a buffer.
[[nodiscard]] script::Observer console(bool at_once);

/// After Ctrl-C: stops the program, and ends the process if nobody reads the rest of its output.
void stop_and_flush(script::Runner& runner);
/// For a command that is leaving after a signal, and has stopped its motors or is about to: from
/// now on the process ends if its standard output or error stays full for a second.
void exit_if_output_is_stuck();

/// Gives the status of `command`, or tells what it has thrown and gives the status for that.
[[nodiscard]] ExitStatus status_of(const std::function<ExitStatus()>& command);

}  // namespace sinew::cli
