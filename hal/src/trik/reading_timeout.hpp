// Detects that a device which should send readings all the time has stopped.
#pragma once

#include <climits>
#include <sinew/cancel.hpp>

#include "trik/configuration.hpp"

namespace sinew::hal::trik {

/// Without this timeout, the last reading of a dead device would count as current for ever. The
/// attribute `silenceMs` overrides the usual length.
class ReadingTimeout {
 public:
  ReadingTimeout(const Settings& settings, std::chrono::milliseconds usual)
      : length_(settings.integer("silenceMs", 1, INT_MAX, static_cast<int>(usual.count()))) {}

  /// Calls `take_reading`, which returns whether it got a reading, for ever. Calls `fail(cause)`
  /// each time that the timeout passes without one. The device stays open, so its next reading ends
  /// the failure.
  template <class Take, class Fail>
  [[noreturn]] void read_forever(const Take& take_reading, const Fail& fail) const {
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
