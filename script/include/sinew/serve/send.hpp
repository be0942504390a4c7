// Runs a program on a robot across the network.
#pragma once

#include <cstdint>
#include <functional>
#include <sinew/hal/text_file.hpp>
#include <string>
#include <string_view>

namespace sinew::serve {

struct SendOptions {
  /// It is stored on the robot under the last part of this path.
  std::string file{};
  std::string host = "127.0.0.1";
  std::uint16_t port = 8888;
  /// Otherwise the file is only stored, as a library or an `autorun.js` is.
  bool run = true;

  /// These get what the program prints, and errors and remarks a line at a time. They may block.
  std::function<void(std::string_view)> output{};
  std::function<void(std::string_view)> log{};

  /// Of a JavaScript file, which is sent as UTF-8. Any other file is sent as it is.
  hal::Encoding encoding{};
};

/// Uploads the file, runs it and waits for its end. Gives false if the robot refused it, it failed,
/// or some of its output was lost; `log` has then said why. TRIK's own runtime does not tell of a
/// normal end, so there this waits for an error or to be cancelled.
///
/// For a plain thread. Cancelling that stops the program, after which this throws Cancelled. Throws
/// hal::InputError for a file that cannot be sent, and std::runtime_error if the robot cannot be
/// reached or is lost.
[[nodiscard]] bool send(const SendOptions& options);

}  // namespace sinew::serve
