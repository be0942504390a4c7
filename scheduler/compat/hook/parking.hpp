// How a hooked call waits: it *parks* its task, so that the thread can run other tasks.
//
// Nothing here throws. Each wait returns 0, or an error number that says why it ended early.
// ECANCELED stands for the exception that one of Sinew's own waits would have thrown, which stays
// pending for the task's next such wait. The task resumes on the thread where it parked, since its
// callers may have thread-local state.
#pragma once

#include <poll.h>

#include <cerrno>
#include <sinew/clock.hpp>
#include <sinew/detail/task_record.hpp>
#include <span>

namespace sinew::hook {

inline constexpr TimePoint kNever = TimePoint::max();
/// The polling interval for conditions that no event reports. It is short beside a network's
/// delays.
inline constexpr Duration kPause = std::chrono::milliseconds(1);
/// After this many wake-ups without progress, a call suspects a lasting condition that wakes it
/// again and again, and polls instead of spinning.
inline constexpr unsigned kMostSpuriousWakeups = 16;

/// Null on a plain thread, and in the scheduler loop.
[[gnu::always_inline]] inline detail::TaskRecord* this_task() noexcept {
  detail::Waiter* const waiter = detail::this_waiter();
  return waiter != nullptr && waiter->is_task ? static_cast<detail::TaskRecord*>(waiter) : nullptr;
}

/// Whether the caller is a task that may park. If not, a hook only passes its call on.
[[gnu::always_inline]] inline bool may_park() noexcept {
  const detail::TaskRecord* const task = this_task();
  return task != nullptr && task->must_block == 0;
}

/// Between these two, the calling task's hooked calls block its thread instead of parking. They
/// nest.
inline void forbid_parking() noexcept {
  if (detail::TaskRecord* const task = this_task()) ++task->must_block;
}
inline void allow_parking() noexcept {
  detail::TaskRecord* const task = this_task();
  if (task != nullptr && task->must_block > 0) --task->must_block;
}

struct [[nodiscard]] ParkingForbidden {
  ParkingForbidden() noexcept { forbid_parking(); }
  ParkingForbidden(const ParkingForbidden&) = delete;
  ParkingForbidden& operator=(const ParkingForbidden&) = delete;
  ~ParkingForbidden() { allow_parking(); }
};

inline int fail_with(int error) noexcept {
  errno = error;
  return -1;
}

/// Whether a wait would give ECANCELED now.
[[nodiscard]] bool is_interrupted() noexcept;

/// Returns ECANCELED, and records that a call fails with it. An enclosing with_timeout() that has
/// no result then gives false.
int cancellation_error() noexcept;

/// Lets the other ready tasks run.
void give_way() noexcept;
int sleep_until(TimePoint deadline) noexcept;
/// Waits until the descriptor may have one of the events. Gives ETIMEDOUT at the deadline, and
/// EBADF if it is closed meanwhile.
int await_descriptor(int fd, short events, TimePoint deadline) noexcept;
/// The same for any of several descriptors. Adds POLLNVAL to the `revents` of those that were
/// closed. If `pauses` is set, a wake-up is followed by a sleep of kPause, during which a close is
/// still noticed.
int await_descriptors(std::span<pollfd> entries, TimePoint deadline, bool pauses) noexcept;
/// Makes the call on the blocking thread pool. Once it has begun, cancellation does not end the
/// wait.
int call_on_blocking_pool(void (*call)(void*), void* context) noexcept;

template <class Call>
int call_on_blocking_pool(Call call) noexcept {
  return call_on_blocking_pool([](void* context) { (*static_cast<Call*>(context))(); }, &call);
}

/// Converts a timespec, saturating if it is too long for a Duration.
template <class Timespec>
Duration length_of(const Timespec& time) noexcept {
  const Duration whole = AnyDuration(std::chrono::seconds(time.tv_sec)).value();
  return whole == Duration::max() ? whole : whole + Duration(time.tv_nsec);
}

/// The same for a timeval, whose microseconds may amount to seconds.
template <class Timeval>
Duration length_of_timeval(const Timeval& time) noexcept {
  const TimePoint whole(AnyDuration(std::chrono::seconds(time.tv_sec)).value());
  return later(whole, std::chrono::microseconds(time.tv_usec)).time_since_epoch();
}

/// A hook passes an invalid time on to the C library, which reports the error.
template <class Timespec>
bool is_valid(const Timespec* time) noexcept {
  return time != nullptr && time->tv_sec >= 0 && time->tv_nsec >= 0 &&
         time->tv_nsec < std::nano::den;
}

}  // namespace sinew::hook
