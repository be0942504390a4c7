// Hooks for POSIX semaphores. The C library keeps the count, and tasks wait in the wait table. A
// wait for one that is shared between processes blocks the thread.
#include <semaphore.h>

#include <cstring>

#include "hook/next.hpp"
#include "hook/threads/wait_table.hpp"

SINEW_HOOK_ANCHOR(semaphore);

namespace sinew::hook {
namespace {

constexpr Purpose kForSemaphore{
    .action = "for POSIX semaphore", .may_end_in_handler = true, .awaits_signals = true};

/// In glibc's semaphore, this flag follows one word.
[[gnu::no_sanitize_thread]] bool is_shared(const sem_t* semaphore) noexcept {
  int flag = 0;
  std::memcpy(&flag, semaphore->__size + sizeof(void*), sizeof flag);
  return flag != 0;
}

/// `plain` is the C library's call. `deadline` is nothing if that has to report it as invalid.
template <class Plain>
int acquire(sem_t* semaphore, Plain plain, const std::optional<ClockDeadline>& deadline) {
  if (!deadline || !may_park_for_thread() || is_shared(semaphore)) return plain();
  const int error_before = errno;
  const int error = wait_until_not(EAGAIN, semaphore, kForSemaphore, *deadline,
                                   [=] { return sem_trywait(semaphore) == 0 ? 0 : errno; });
  errno = error_before;
  return error == 0 ? 0 : fail_with(error);
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SINEW_TIMED_SEMAPHORE_HOOKS(timed, clocked, Time)                        \
  int timed(sem_t* semaphore, const Time* until) {                               \
    return acquire(                                                              \
        semaphore, [=] { return SINEW_NEXT(timed)(semaphore, until); },          \
        ClockDeadline::from(CLOCK_REALTIME, until));                             \
  }                                                                              \
  int clocked(sem_t* semaphore, clockid_t clock, const Time* until) {            \
    return acquire(                                                              \
        semaphore, [=] { return SINEW_NEXT(clocked)(semaphore, clock, until); }, \
        ClockDeadline::from(clock, until));                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

int sem_wait(sem_t* semaphore) {
  return acquire(semaphore, [=] { return SINEW_NEXT(sem_wait)(semaphore); }, ClockDeadline());
}

int sem_post(sem_t* semaphore) noexcept {
  const int result = SINEW_NEXT(sem_post)(semaphore);
  wake_even_in_handler(semaphore, 1);
  return result;
}

SINEW_TIMED_SEMAPHORE_HOOKS(sem_timedwait, sem_clockwait, timespec)
#if SINEW_HOOK_TIME64
SINEW_TIMED_SEMAPHORE_HOOKS(__sem_timedwait64, __sem_clockwait64, Timespec64)
#endif
}
