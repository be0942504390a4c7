// Noticing that a device which should send all the time has stopped.
#pragma once

#include <climits>
#include <sinew/cancel.hpp>

#include "trik/configuration.hpp"

namespace sinew::hal::trik {

/// Without this limit, the last reading of a dead device would hold for ever.
class SilenceLimit {
 public:
  SilenceLimit(const Settings& settings, std::chrono::milliseconds usual)
      : length_(settings.integer("silenceMs", 1, INT_MAX, static_cast<int>(usual.count()))) {}

  /// Calls `take_reading` for ever, and `fail(cause)` after each limit's length in which it has
  /// given nothing but false. The device stays open, so its next reading ends the failure.
  template <class Take, class Fail>
  [[noreturn]] void follow(const Take& take_reading, const Fail& fail) const {
    const auto take_one = [&] {
      while (!take_reading()) {
      }
    };
    for (;;) {
      if (with_timeout(length_, take_one)) continue;
      fail("it has sent no reading for " + std::to_string(length_.count()) + " ms");
    }
  }

 private:
  std::chrono::milliseconds length_;
};

}  // namespace sinew::hal::trik
