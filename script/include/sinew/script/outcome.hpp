// How a program ends.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace sinew::script {

/// A place in a program's text. Empty or zero where it is not known.
struct Location {
  std::string file{};
  int line = 0;
};

/// A thread's body throws this to fail the program with a location and lines of detail. Any other
/// exception fails the program too.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, Location where = {},
                 std::vector<std::string> more = {})
      : std::runtime_error(message), location(std::move(where)), details(std::move(more)) {}

  Location location;
  std::vector<std::string> details;
};

enum class Ending : std::uint8_t {
  finished,    // every thread ended, or one quit
  failed,      // by the first error
  deadlocked,  // every thread waited for something that could no longer happen
  stopped,
};

struct Outcome {
  Ending ending = Ending::finished;
  /// These are empty unless it failed or deadlocked.
  std::string message{};
  std::string thread{};
  Location location{};
  /// Lines that give the calls that led to the error, and what the threads were doing.
  std::vector<std::string> details{};

  /// The outcome as text for the program's author: `FILE:LINE: in thread "NAME": MESSAGE`, and then
  /// the details, indented. There is no final newline.
  [[nodiscard]] std::string report() const;
};

}  // namespace sinew::script
