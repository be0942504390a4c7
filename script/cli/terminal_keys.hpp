// The terminal's keyboard as the robot's keys.
#pragma once

#include <termios.h>

#include <sinew/hal/keys.hpp>
#include <sinew/hal/net/background_task.hpp>

namespace sinew::cli {

/// While this exists, the arrows, Enter and Esc on standard input are those keys, and `p` is Power.
/// Nothing typed is echoed, and Ctrl-C works as ever.
class TerminalKeys {
 public:
  /// Whether standard input is a terminal that this process can use without being suspended.
  [[nodiscard]] static bool available() noexcept;

  TerminalKeys(Scheduler& scheduler, hal::Keys& keys);
  ~TerminalKeys();

 private:
  termios before_{};
  hal::net::BackgroundTask reader_;
};

}  // namespace sinew::cli
