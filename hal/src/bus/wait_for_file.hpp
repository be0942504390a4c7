// Waits for a file that the kernel or udev creates shortly after it is asked to.
#pragma once

#include <unistd.h>

#include <sinew/sleep.hpp>
#include <string>

namespace sinew::hal {

/// Waits up to two seconds until access() allows `mode`. A timeout is not reported here: whoever
/// opens the file next gets the error.
inline void wait_for_file(const std::string& path, int mode) {
  // sysfs sends no inotify events, so this polls. On a slow CPU udev takes tenths of a second.
  constexpr auto kPause = std::chrono::milliseconds(10);
  constexpr auto kTimeout = std::chrono::seconds(2);
  const TimePoint limit = now() + kTimeout;
  while (access(path.c_str(), mode) != 0 && now() < limit) sleep_for(kPause);
}

}  // namespace sinew::hal
