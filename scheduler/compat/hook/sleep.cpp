// Hooks for sleep(), nanosleep() and their relatives. They follow the scheduler's clock, so they
// take no real time under virtual time.
#include <threads.h>
#include <unistd.h>

#include <ctime>

#include "hook/next.hpp"
#include "hook/parking.hpp"

SINEW_HOOK_ANCHOR(sleep);

namespace sinew::hook {
namespace {

/// Returns 0, or ECANCELED with the remaining time stored in `left`.
template <class Timespec>
int sleep_for(Duration length, Timespec* left) noexcept {
  if (length <= Duration::zero() && !has_unreported_cancellation()) {
    give_way();
    return 0;
  }
  const TimePoint deadline = later(now(), length);
  const int error = sleep_until(deadline);
  if (error != 0 && left != nullptr) store_time_until(deadline, *left);
  return error;
}

/// Sleeps until `clock` shows `reading`.
int sleep_until_reading(clockid_t clock, Duration reading) noexcept {
  int error = 0;
  do {  // again if the clock was set back meanwhile
    error = sleep_for<timespec>(reading - time_of(clock), nullptr);
  } while (error == 0 && !time_is_virtual() && time_of(clock) < reading);
  return error;
}

template <class Real, class Timespec>
int hooked_nanosleep(Real real, const Timespec* length, Timespec* left) {
  if (!may_park() || !is_valid(length)) return real(length, left);
  const int error = sleep_for(length_of(*length), left);
  return error == 0 ? 0 : fail_with(error);
}

template <class Real, class Timespec>
int hooked_clock_nanosleep(Real real, clockid_t clock, int flags, const Timespec* time,
                           Timespec* left) {
  const bool follows_time = clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME ||
                            clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
  if (!may_park() || !is_valid(time) || !follows_time) return real(clock, flags, time, left);
  if ((flags & TIMER_ABSTIME) != 0) return sleep_until_reading(clock, length_of(*time));
  return sleep_for(length_of(*time), left);
}

template <class Real, class Timespec>
int hooked_thrd_sleep(Real real, const Timespec* length, Timespec* left) {
  constexpr int kFailedButNotBySignal = -2;
  if (!may_park() || !is_valid(length)) return real(length, left);
  return hooked_nanosleep(real, length, left) == 0 ? 0 : kFailedButNotBySignal;
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

unsigned sleep(unsigned seconds) {
  if (!may_park()) return SINEW_NEXT(sleep)(seconds);
  Timespec64 left{};
  if (const int error = sleep_for(std::chrono::seconds(seconds), &left)) errno = error;
  return static_cast<unsigned>(left.tv_sec) + (left.tv_nsec > 0 ? 1 : 0);
}

int usleep(useconds_t microseconds) {
  if (!may_park()) return SINEW_NEXT(usleep)(microseconds);
  const int error = sleep_for<timespec>(std::chrono::microseconds(microseconds), nullptr);
  return error == 0 ? 0 : fail_with(error);
}

int nanosleep(const timespec* length, timespec* left) {
  return hooked_nanosleep(SINEW_NEXT(nanosleep), length, left);
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  return hooked_clock_nanosleep(SINEW_NEXT(clock_nanosleep), clock, flags, time, left);
}

int thrd_sleep(const timespec* length, timespec* left) {
  return hooked_thrd_sleep(SINEW_NEXT(thrd_sleep), length, left);
}

#if SINEW_HOOK_TIME64
extern "C" {

int __nanosleep64(const Timespec64* length, Timespec64* left) {
  return hooked_nanosleep(SINEW_NEXT(__nanosleep64), length, left);
}

int __clock_nanosleep_time64(clockid_t clock, int flags, const Timespec64* time, Timespec64* left) {
  return hooked_clock_nanosleep(SINEW_NEXT(__clock_nanosleep_time64), clock, flags, time, left);
}

int __thrd_sleep64(const Timespec64* length, Timespec64* left) {
  return hooked_thrd_sleep(SINEW_NEXT(__thrd_sleep64), length, left);
}
}
#endif
