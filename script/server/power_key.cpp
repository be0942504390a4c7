// Times each press of the Power key.
#include "server/power_key.hpp"

#include <sinew/process.hpp>
#include <sinew/sleep.hpp>

namespace sinew::serve {
namespace {

/// As in TRIK's shell.
constexpr Duration kLongPress = std::chrono::seconds(3);
/// A keypad that has failed throws at every wait, until it works again.
constexpr Duration kKeypadRetryDelay = std::chrono::seconds(1);

void await_power(hal::Feed<hal::KeyEvent>::Reader& keys, bool pressed) {
  for (hal::KeyEvent event; event.key != hal::Key::power || event.pressed != pressed;) {
    event = keys.receive();
  }
}

}  // namespace

void power_off_when_held(hal::Feed<hal::KeyEvent>::Reader keys, const std::string& command,
                         hal::net::AsyncLog& log) {
  while (true) {
    try {
      await_power(keys, true);
      if (with_timeout(kLongPress, [&] { await_power(keys, false); })) continue;
      log("switching off");
      const ExitStatus status = Process({"/bin/sh", "-c", command}, {.input = Stream::null}).wait();
      if (!status.succeeded()) log(command + " ended with status " + std::to_string(status.code));
    } catch (const hal::DeviceError&) {
      sleep_for(kKeypadRetryDelay);
    } catch (const std::system_error& error) {
      log(error.what());
    }
  }
}

}  // namespace sinew::serve
