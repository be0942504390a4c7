// Runs a program on a robot across the network.
#pragma once

#include <cstdint>
#include <functional>
#include <sinew/hal/text_file.hpp>
#include <string>
#include <string_view>

namespace sinew::serve {

struct SendOptions {
  /// The file to upload. The robot stores it under the last component of this path.
  std::string file{};
  std::string host = "127.0.0.1";
  std::uint16_t port = 8888;
  /// Whether to run the file too. A library or an `autorun.js` is only stored.
  bool run = true;

  /// `output` receives what the program prints. `log` receives errors and notices, a line at a
  /// time. Both may block.
  std::function<void(std::string_view)> output{};
  std::function<void(std::string_view)> log{};

  /// The encoding of a JavaScript file, which is converted to UTF-8. Any other file is sent
  /// unchanged.
  hal::Encoding encoding{};
};

/// Uploads the file, runs it and waits for its end. Returns false if the robot refused it, the
/// program failed, or some of its output was lost; `log` has then been given the reason. TRIK's own
/// runtime does not report a normal end, so there this waits until an error or a cancellation.
///
/// Call it on a plain thread. Cancelling that thread stops the program, after which this throws
/// Cancelled. Throws hal::InputError for a file that cannot be sent, and std::runtime_error if the
/// robot cannot be reached or the connection is lost.
[[nodiscard]] bool send(const SendOptions& options);

}  // namespace sinew::serve
