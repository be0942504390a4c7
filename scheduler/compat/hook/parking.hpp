// How a hooked call waits: it *parks* its task, so that the thread can run other tasks.
//
// Nothing here throws. Each wait returns 0, or an error number that says why it ended early.
// ECANCELED stands for the exception that one of Sinew's own waits would have thrown, which stays
// pending for the task's next such wait. cancellation.hpp says when a wait gives it.
#pragma once

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <functional>
#include <sinew/clock.hpp>
#include <sinew/detail/launcher.hpp>
#include <sinew/detail/task_record.hpp>
#include <span>
#include <utility>

#include "hook/cancellation.hpp"

namespace sinew::hook {

inline constexpr TimePoint kNever = TimePoint::max();
/// After this many wake-ups without progress, a call suspects a lasting condition that wakes it
/// again and again, and polls instead of spinning.
inline constexpr unsigned kMostSpuriousWakeups = 16;

/// Null on a plain thread, and in the scheduler loop.
[[gnu::always_inline]] inline detail::TaskRecord* this_task() noexcept {
  return detail::as_task(detail::this_waiter());
}

/// Whether the caller is a task that may park. If not, a hook only passes its call on.
[[gnu::always_inline]] inline bool may_park() noexcept {
  const detail::TaskRecord* const task = this_task();
  return task != nullptr && task->must_block == 0;
}

using detail::allow_parking;
using detail::forbid_parking;
using detail::give_way;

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

/// The intervals at which a call polls a condition that no event reports. They start at 1 ms, which
/// is short beside a network's delays, and grow so that a long wait costs little.
class PollingInterval {
 public:
  Duration next() noexcept { return std::exchange(next_, std::min(next_ + next_ / 8, kLongest)); }

 private:
  static constexpr Duration kLongest = std::chrono::milliseconds(50);

  Duration next_ = std::chrono::milliseconds(1);
};

int sleep_until(TimePoint deadline) noexcept;
/// Like a sleep, but for a call that polls, and which a reported cancellation therefore still ends.
int pause_for(Duration length) noexcept;
/// Waits until the descriptor may have one of the events. Gives ETIMEDOUT at the deadline, and
/// EBADF if it is closed meanwhile.
int await_descriptor(int fd, short events, TimePoint deadline) noexcept;

struct WaitOptions {
  /// If this is in the future, an event does not end the wait before it. A close is still noticed.
  TimePoint not_before = TimePoint::min();
  /// The hook's return address, for cannot_survive_failure().
  const void* caller = nullptr;
};

/// The same for any of several descriptors. Adds POLLNVAL to the `revents` of those that were
/// closed.
int await_descriptors(std::span<pollfd> entries, TimePoint deadline, WaitOptions options) noexcept;

/// For a call that cannot be ended once it has begun. Gives 0 unless the task is interrupted, and
/// then fails as a wait would.
int refuse_if_interrupted() noexcept;
/// Makes the call on the blocking thread pool. Once it has begun, cancellation does not end the
/// wait.
int call_on_blocking_pool(void (*call)(void*), void* context) noexcept;
/// Makes the call on a new thread, and passes errno both ways. This is for a call that may wait for
/// other such calls, and so could deadlock in a full pool. Cancellation does not end the wait. If
/// no thread can be started, the call blocks the caller's.
void call_on_new_thread(const std::function<void()>& call) noexcept;

template <class Call>
int call_on_blocking_pool(Call call) noexcept {
  return call_on_blocking_pool([](void* context) { (*static_cast<Call*>(context))(); }, &call);
}

/// What one of the system's clocks shows now.
[[nodiscard]] Duration time_of(clockid_t clock) noexcept;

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

/// Stores the time that is left until `deadline`, which is zero if that has passed.
template <class Timespec>
void store_time_until(TimePoint deadline, Timespec& left) noexcept {
  const auto rest = std::max(deadline - now(), Duration::zero()).count();
  left.tv_sec = static_cast<decltype(left.tv_sec)>(rest / std::nano::den);
  left.tv_nsec = static_cast<decltype(left.tv_nsec)>(rest % std::nano::den);
}

/// A hook passes an invalid time on to the C library, which reports the error.
template <class Timespec>
bool is_valid(const Timespec* time) noexcept {
  return time != nullptr && time->tv_sec >= 0 && time->tv_nsec >= 0 &&
         time->tv_nsec < std::nano::den;
}

}  // namespace sinew::hook
