// What the board's tests share.
#pragma once

#include <termios.h>

#include <sinew/hal/trik.hpp>
#include <sinew/sinew.hpp>

#include "mock/board.hpp"
#include "support/fixture.hpp"
#include "support/mutated.hpp"
#include "support/probes.hpp"

namespace sinew::test {

using namespace std::chrono_literals;
using Log = MockI2c::Log;

/// The real code on the mocked board, with the start-up traffic already taken off the bus's log.
struct Rig {
  explicit Rig(std::optional<std::string_view> model = {}) {
    if (model) mock.set_model(*model);
    board = std::make_unique<hal::Trik>(mock.folder());
    start = mock.coprocessor.take_log();
  }
  hal::Robot* operator->() { return &board->robot(); }

  MockBoard mock;
  std::unique_ptr<hal::Trik> board;
  Log start;
};

/// Waits for a stream to fail, and gives the message.
template <class Meter>
std::string failure_of(Meter& meter) {
  return error_of<hal::DeviceError>(
      [&] { return meter.until([](const auto& /*reading*/) { return false; }); });
}

inline termios settings_of(const hal::DeviceFile& terminal) {
  termios settings{};
  tcgetattr(terminal.get(), &settings);
  return settings;
}

inline bool is_raw(const hal::DeviceFile& terminal) {
  return (settings_of(terminal).c_lflag & ICANON) == 0;
}

}  // namespace sinew::test
