// What the board's tests share.
#pragma once

#include <termios.h>

#include <sinew/hal/trik.hpp>
#include <sinew/sinew.hpp>

#include "mock/board.hpp"
#include "support/fixture.hpp"
#include "support/mutated.hpp"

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

/// The message of what `fn` throws.
template <class Error = hal::DeviceError, class Fn>
std::string error_of(Fn fn) {
  try {
    static_cast<void>(fn());
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

/// Waits for a stream to fail, and gives the message.
template <class Meter>
std::string failure_of(Meter& meter) {
  return error_of([&] { return meter.until([](const auto& /*reading*/) { return false; }); });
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
