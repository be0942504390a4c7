// Blocking an OS thread on a word of memory.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <limits>
#include <sinew/clock.hpp>

namespace sinew::detail {

using FutexWord = std::atomic<std::uint32_t>;

inline TimePoint steady_now() noexcept { return std::chrono::steady_clock::now(); }

/// Keeps errno as it was: a task's belongs to the task.
class ErrnoKeeper {
 public:
  ErrnoKeeper() noexcept = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// Sinew's own futex calls pass this for the second address, which the kernel ignores in a wait or
/// a wake-up. sinew::hook knows them by it, and leaves them alone.
inline constexpr char kOwnFutexMark = 0;
inline constexpr const void* kOwnFutexCall = &kOwnFutexMark;

/// Blocks while `word` holds `expected`, until a deadline of the steady clock. May return early.
inline void futex_wait(FutexWord& word, std::uint32_t expected,
                       TimePoint deadline = TimePoint::max()) noexcept {
  const ErrnoKeeper keeper;
  // SYS_futex takes two longs, even where the C library's timespec is wider.
  const std::int64_t count = deadline.time_since_epoch().count();
  const std::int64_t seconds = count / 1'000'000'000;
  const struct {
    long seconds;
    long nanoseconds;
  } timeout{static_cast<long>(seconds), static_cast<long>(count % 1'000'000'000)};
  const bool timed = deadline != TimePoint::max() && seconds <= std::numeric_limits<long>::max();
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, timed ? &timeout : nullptr,
          kOwnFutexCall, FUTEX_BITSET_MATCH_ANY);
}

/// Safe in a signal handler, and on a word that has just been freed.
inline void futex_wake(FutexWord* word) noexcept {
  const ErrnoKeeper keeper;
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, nullptr, kOwnFutexCall);
}

}  // namespace sinew::detail
