// Waiting for something that has no event of its own.
#pragma once

#include <functional>
#include <sinew/sleep.hpp>
#include <stdexcept>

namespace sinew::test {

/// Waits until `condition` holds, and throws if it never does. It parks a task.
inline void eventually(const std::function<bool()>& condition) {
  const TimePoint limit = now() + std::chrono::minutes(1);  // only there to end a hang
  while (!condition()) {
    if (now() > limit) throw std::runtime_error("what the test waited for never happened");
    sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace sinew::test
