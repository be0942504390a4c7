// Hooks for poll(), select() and epoll_wait(). The result always comes from the kernel, by the same
// call with a zero timeout; between such calls the task parks. A call that sets a signal mask
// blocks the thread, since a mask belongs to the thread.
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include <climits>
#include <cstdio>
#include <new>
#include <vector>

#include "hook/blocking_call.hpp"
#include "hook/fortify.hpp"
#include "hook/next.hpp"

SINEW_HOOK_ANCHOR(poll);

namespace sinew::hook {
namespace {

TimePoint deadline_after(int milliseconds) noexcept {
  return milliseconds < 0 ? kNever : later(now(), std::chrono::milliseconds(milliseconds));
}

template <class Timespec>
TimePoint deadline_after(const Timespec* timeout) noexcept {
  return timeout == nullptr ? kNever : later(now(), length_of(*timeout));
}

template <class Timespec>
bool may_wait(const Timespec* timeout, const sigset_t* mask) noexcept {
  return mask == nullptr && may_park() &&
         (timeout == nullptr || (is_valid(timeout) && length_of(*timeout) > Duration::zero()));
}

bool asks_for_input(const pollfd& entry) noexcept {
  return entry.fd >= 0 && (entry.events & (POLLIN | POLLRDNORM | POLLRDBAND | POLLPRI)) != 0;
}

bool has_descriptor(const pollfd& entry) noexcept { return entry.fd >= 0; }

/// Calls `check()`, and waits for `entries`, until it finds something or the deadline passes. As
/// with a read, a cancellation is reported even if input is there, or a fast peer could hide it for
/// ever. `caller` is the hook's return address, or null.
template <class Look>
int check_until_ready(std::span<pollfd> entries, TimePoint deadline, const void* caller,
                      Look check) noexcept {
  if (has_unreported_cancellation() && std::ranges::any_of(entries, asks_for_input) &&
      !cannot_survive_failure(caller)) {
    return fail_with(cancellation_error());
  }
  const int error_before = errno;
  const bool is_sleep = std::ranges::none_of(entries, has_descriptor);
  PollingInterval interval;
  WaitOptions options{.caller = caller};
  int outcome = 0;
  for (unsigned waits = 0;; ++waits) {
    const int found = check();
    if (found < 0) return found;
    if (found > 0 || outcome == ETIMEDOUT) {
      if (waits == 0) extend_streak();
      errno = error_before;
      return found;
    }
    // A hang-up wakes a select() that has not asked for it, again and again.
    if (waits > kMostSpuriousWakeups) options.not_before = now() + interval.next();
    if (is_sleep && !cannot_survive_failure(caller)) {
      outcome = sleep_until(deadline) == 0 ? ETIMEDOUT : ECANCELED;
    } else {
      outcome = await_descriptors(entries, deadline, options);
    }
    if (outcome != 0 && outcome != ETIMEDOUT) return fail_with(outcome);
  }
}

int poll_until(std::span<pollfd> entries, TimePoint deadline, const void* caller) noexcept {
  const int found = check_until_ready(entries, deadline, caller, [&] {
    return SINEW_NEXT(poll)(entries.data(), entries.size(), 0);
  });
  if (found >= 0 || errno != EBADF) return found;
  // Some descriptors were closed. Polling again would be wrong, since their numbers may have been
  // reused.
  return static_cast<int>(std::ranges::count(entries, POLLNVAL, &pollfd::revents));
}

int hooked_poll(pollfd* entries, nfds_t count, int timeout, const void* caller) {
  if (timeout == 0 || !may_park()) return SINEW_NEXT(poll)(entries, count, timeout);
  return poll_until({entries, count}, deadline_after(timeout), caller);
}

template <class Real, class Timespec>
int hooked_ppoll(Real real, pollfd* entries, nfds_t count, const Timespec* timeout,
                 const sigset_t* mask) {
  if (!may_wait(timeout, mask)) return real(entries, count, timeout, mask);
  return poll_until({entries, count}, deadline_after(timeout), nullptr);
}

/// The three sets of a select(), which may be longer than FD_SETSIZE.
class SelectSets {
 public:
  SelectSets(int count, fd_set* reading, fd_set* writing, fd_set* urgent)
      : count_(count), sets_{reading, writing, urgent} {
    for (int fd = 0; fd < count; ++fd) {
      int events = 0;
      for (std::size_t set = 0; set < sets_.size(); ++set) {
        if (sets_[set] != nullptr && (word(set, fd) & bit(fd)) != 0) events |= kEvents[set];
      }
      if (events != 0)
        wanted_.push_back({.fd = fd, .events = static_cast<short>(events), .revents = 0});
    }
  }

  /// A failure leaves the sets as the caller gave them.
  int select_until(TimePoint deadline) noexcept {
    const int found = check_until_ready(wanted_, deadline, nullptr, [this] {
      restore();
      timeval none{};
      return SINEW_NEXT(select)(count_, sets_[0], sets_[1], sets_[2], &none);
    });
    if (found < 0) restore();
    return found;
  }

 private:
  using Word = unsigned long;
  static constexpr int kWordBits = sizeof(Word) * CHAR_BIT;
  static constexpr std::array<short, 3> kEvents{POLLIN, POLLOUT, POLLPRI};

  static Word bit(int fd) noexcept { return Word{1} << (fd % kWordBits); }
  Word& word(std::size_t set, int fd) const noexcept {
    return reinterpret_cast<Word*>(sets_[set])[fd / kWordBits];
  }

  void restore() noexcept {
    for (const pollfd& entry : wanted_) {
      for (std::size_t set = 0; set < sets_.size(); ++set) {
        if ((entry.events & kEvents[set]) != 0) word(set, entry.fd) |= bit(entry.fd);
      }
    }
  }

  int count_;
  std::array<fd_set*, 3> sets_;
  std::vector<pollfd> wanted_;
};

/// Programs pass getdtablesize() with sets of the usual length. The kernel lets them, by reading no
/// further than the process's table of descriptors goes.
int within_table(int count) noexcept {
  if (count <= FD_SETSIZE || fcntl(count - 1, F_GETFD) >= 0) return count;
  int size = FD_SETSIZE;
  if (std::FILE* const status = std::fopen("/proc/self/status", "re")) {
    std::array<char, 256> line{};
    while (std::fgets(line.data(), line.size(), status) != nullptr &&
           std::sscanf(line.data(), "FDSize: %d", &size) != 1) {
    }
    std::fclose(status);
  }
  return std::min(count, size);
}

int select_until(int count, fd_set* reading, fd_set* writing, fd_set* urgent,
                 TimePoint deadline) noexcept {
  try {
    return SelectSets(within_table(count), reading, writing, urgent).select_until(deadline);
  } catch (const std::bad_alloc&) {
    return fail_with(ENOMEM);
  }
}

template <class Real, class Timeval>
int hooked_select(Real real, int count, fd_set* reading, fd_set* writing, fd_set* urgent,
                  Timeval* timeout) {
  const bool waits = timeout == nullptr || (timeout->tv_sec >= 0 && timeout->tv_usec >= 0 &&
                                            (timeout->tv_sec > 0 || timeout->tv_usec > 0));
  if (!may_park() || !waits) return real(count, reading, writing, urgent, timeout);
  if (timeout == nullptr) return select_until(count, reading, writing, urgent, kNever);

  const TimePoint deadline = later(now(), length_of_timeval(*timeout));
  const int found = select_until(count, reading, writing, urgent, deadline);
  const auto left = std::max(deadline - now(), Duration::zero()) / std::chrono::microseconds(1);
  timeout->tv_sec = static_cast<decltype(timeout->tv_sec)>(left / std::micro::den);
  timeout->tv_usec = static_cast<decltype(timeout->tv_usec)>(left % std::micro::den);
  return found;
}

template <class Real, class Timespec>
int hooked_pselect(Real real, int count, fd_set* reading, fd_set* writing, fd_set* urgent,
                   const Timespec* timeout, const sigset_t* mask) {
  if (!may_wait(timeout, mask)) return real(count, reading, writing, urgent, timeout, mask);
  return select_until(count, reading, writing, urgent, deadline_after(timeout));
}

int epoll_until(int fd, epoll_event* events, int most, TimePoint deadline,
                const void* caller) noexcept {
  pollfd entry{.fd = fd, .events = POLLIN, .revents = 0};
  return check_until_ready({&entry, 1}, deadline, caller,
                           [&] { return SINEW_NEXT(epoll_wait)(fd, events, most, 0); });
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

int poll(pollfd* entries, nfds_t count, int timeout) {
  return hooked_poll(entries, count, timeout, __builtin_return_address(0));
}

int ppoll(pollfd* entries, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return hooked_ppoll(SINEW_NEXT(ppoll), entries, count, timeout, mask);
}

int select(int count, fd_set* reading, fd_set* writing, fd_set* urgent, timeval* timeout) {
  return hooked_select(SINEW_NEXT(select), count, reading, writing, urgent, timeout);
}

int pselect(int count, fd_set* reading, fd_set* writing, fd_set* urgent, const timespec* timeout,
            const sigset_t* mask) {
  return hooked_pselect(SINEW_NEXT(pselect), count, reading, writing, urgent, timeout, mask);
}

int epoll_wait(int fd, epoll_event* events, int most, int timeout) {
  if (timeout == 0 || !may_park()) return SINEW_NEXT(epoll_wait)(fd, events, most, timeout);
  return epoll_until(fd, events, most, deadline_after(timeout), __builtin_return_address(0));
}

int epoll_pwait(int fd, epoll_event* events, int most, int timeout, const sigset_t* mask) {
  if (timeout == 0 || mask != nullptr || !may_park()) {
    return SINEW_NEXT(epoll_pwait)(fd, events, most, timeout, mask);
  }
  return epoll_until(fd, events, most, deadline_after(timeout), __builtin_return_address(0));
}

#if __GLIBC_PREREQ(2, 35)
int epoll_pwait2(int fd, epoll_event* events, int most, const timespec* timeout,
                 const sigset_t* mask) {
  if (!may_wait(timeout, mask)) return SINEW_NEXT(epoll_pwait2)(fd, events, most, timeout, mask);
  return epoll_until(fd, events, most, deadline_after(timeout), __builtin_return_address(0));
}
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's names
extern "C" {

int __poll_chk(pollfd* entries, nfds_t count, int timeout, size_t room) {
  check_buffer_size(count, room / sizeof *entries);
  return hooked_poll(entries, count, timeout, __builtin_return_address(0));
}

int __ppoll_chk(pollfd* entries, nfds_t count, const timespec* timeout, const sigset_t* mask,
                size_t room) {
  check_buffer_size(count, room / sizeof *entries);
  return ppoll(entries, count, timeout, mask);
}

#if SINEW_HOOK_TIME64
int __ppoll64(pollfd* entries, nfds_t count, const Timespec64* timeout, const sigset_t* mask) {
  return hooked_ppoll(SINEW_NEXT(__ppoll64), entries, count, timeout, mask);
}

int __ppoll64_chk(pollfd* entries, nfds_t count, const Timespec64* timeout, const sigset_t* mask,
                  size_t room) {
  check_buffer_size(count, room / sizeof *entries);
  return __ppoll64(entries, count, timeout, mask);
}

int __select64(int count, fd_set* reading, fd_set* writing, fd_set* urgent, Timeval64* timeout) {
  return hooked_select(SINEW_NEXT(__select64), count, reading, writing, urgent, timeout);
}

int __pselect64(int count, fd_set* reading, fd_set* writing, fd_set* urgent,
                const Timespec64* timeout, const sigset_t* mask) {
  return hooked_pselect(SINEW_NEXT(__pselect64), count, reading, writing, urgent, timeout, mask);
}

#if __GLIBC_PREREQ(2, 35)
int __epoll_pwait2_time64(int fd, epoll_event* events, int most, const Timespec64* timeout,
                          const sigset_t* mask) {
  if (!may_wait(timeout, mask)) {
    return SINEW_NEXT(__epoll_pwait2_time64)(fd, events, most, timeout, mask);
  }
  return epoll_until(fd, events, most, deadline_after(timeout), __builtin_return_address(0));
}
#endif
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
