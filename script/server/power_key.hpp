// Switches the controller off at a long press of its Power key, as TRIK's shell does.
#pragma once

#include <sinew/hal/keys.hpp>
#include <sinew/hal/net/async_log.hpp>

namespace sinew::serve {

/// Runs a shell command whenever Power has been held for three seconds, until the caller is
/// cancelled. A failure of the command goes to `log`.
[[noreturn]] void power_off_when_held(hal::Feed<hal::KeyEvent>::Reader keys,
                                      const std::string& command, hal::net::AsyncLog& log);

}  // namespace sinew::serve
