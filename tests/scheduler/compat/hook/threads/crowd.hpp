// What the tests of the waits between threads share.
#pragma once

#include <ctime>
#include <list>

#include "scheduler/compat/hook/fixtures.hpp"

namespace sinew::test {

/// Runs `count` copies of a function beside the caller, and waits for them when it is destroyed.
class Crowd {
 public:
  Crowd(int count, const std::function<void()>& function) {
    for (int index = 0; index < count; ++index) members_.emplace_back(function);
  }

 private:
  std::list<Beside> members_;
};

/// A deadline that soon passes.
inline timespec soon(clockid_t clock = CLOCK_REALTIME) {
  constexpr long kDelay = 2'000'000;
  timespec time{};
  clock_gettime(clock, &time);
  time.tv_sec += time.tv_nsec + kDelay >= std::nano::den ? 1 : 0;
  time.tv_nsec = static_cast<long>((time.tv_nsec + kDelay) % std::nano::den);
  return time;
}

inline bool has_passed(const timespec& deadline, clockid_t clock = CLOCK_REALTIME) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::pair(time.tv_sec, time.tv_nsec) >= std::pair(deadline.tv_sec, deadline.tv_nsec);
}

}  // namespace sinew::test
