// What the commands say, and how they end. Only what a program prints goes to standard output.
#pragma once

#include <cstdint>
#include <sinew/js/javascript.hpp>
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

/// Warns of bytes that are not UTF-8. Throws hal::InputError.
[[nodiscard]] js::Source load_source(const std::string& path, const js::Options& options);

/// After Ctrl-C: stops the program, and ends the process if nobody reads the rest of its output.
void stop_and_flush(script::Runner& runner);

/// Gives the status of `command`, or tells what it has thrown and gives the status for that.
[[nodiscard]] ExitStatus status_of(const std::function<ExitStatus()>& command);

}  // namespace sinew::cli
