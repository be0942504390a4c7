// Files that the kernel and udev make a little after they are asked to.
#pragma once

#include <unistd.h>

#include <sinew/sleep.hpp>
#include <string>

namespace sinew::hal {

/// Waits until access() allows `mode`, but not for long: whoever opens the file next gets the
/// error.
inline void await_appearance(const std::string& path, int mode) {
  // sysfs sends no inotify events, so this polls. On a slow CPU udev takes tenths of a second.
  constexpr auto kPause = std::chrono::milliseconds(10);
  constexpr auto kPatience = std::chrono::seconds(2);
  const TimePoint limit = now() + kPatience;
  while (access(path.c_str(), mode) != 0 && now() < limit) sleep_for(kPause);
}

}  // namespace sinew::hal
