// Hooks for condition variables. Plain threads wait in the wait table too, since the C library's
// own wait would release the mutex without waking the tasks that want it. Only a condition variable
// that is shared between processes is left to the C library.
#include <pthread.h>
#include <threads.h>

#include "hook/next.hpp"
#include "hook/threads/c11.hpp"
#include "hook/threads/ownership.hpp"
#include "hook/threads/wait_table.hpp"

SINEW_HOOK_ANCHOR(condition);

namespace sinew::hook {
namespace {

constexpr Purpose kForCondition{.action = "for std::condition_variable",
                                .may_end_in_handler = true};

/// glibc keeps the attributes in the low bits of one byte. Which byte that is has changed, even in
/// updates of one release, so the headers cannot be trusted to say.
[[gnu::noinline]] std::size_t find_attributes() noexcept {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_t sample;
  pthread_cond_init(&sample, &attributes);
  std::size_t offset = 0;
  for (const char byte : sample.__size) {
    if (byte != 0) break;
    ++offset;
  }
  pthread_cond_destroy(&sample);
  return offset;
}

[[gnu::no_sanitize_thread]] char attributes_of(const pthread_cond_t* condition) noexcept {
  static constinit std::atomic<std::size_t> known_offset{0};
  std::size_t offset = known_offset.load(std::memory_order_relaxed);
  if (offset == 0) known_offset.store(offset = find_attributes(), std::memory_order_relaxed);
  return condition->__size[offset];
}
bool is_shared(const pthread_cond_t* condition) noexcept {
  return (attributes_of(condition) & 1) != 0;
}
clockid_t clock_of(const pthread_cond_t* condition) noexcept {
  return (attributes_of(condition) & 2) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

/// Takes the mutex again, also when pthread_cancel() unwinds the wait.
struct Relocker {
  ~Relocker() {
    if (mutex == nullptr) return;
    if (const int error = pthread_mutex_lock(mutex)) result = error;
  }
  pthread_mutex_t* mutex;
  int& result;
};

/// `plain` is the C library's call. `deadline` is nothing if it is invalid.
template <class Plain>
int wait(pthread_cond_t* condition, pthread_mutex_t* mutex, Plain plain,
         const std::optional<ClockDeadline>& deadline) {
  if (is_shared(condition)) return call_as_thread(plain);
  if (!deadline) return EINVAL;
  int result = 0;
  {
    Relocker relocker{.mutex = nullptr, .result = result};
    Ticket ticket(condition, kForCondition);
    if (const int error = pthread_mutex_unlock(mutex)) return error;
    relocker.mutex = mutex;
    if (!ticket.wait(*deadline, /*is_cancellation_point=*/true)) result = ETIMEDOUT;
  }
  return result;
}

/// The C library is always told too. A library that was loaded with RTLD_DEEPBIND waits there.
int notify(pthread_cond_t* condition, int (*plain)(pthread_cond_t*), int most) noexcept {
  const int result = plain(condition);
  if (may_have_tickets(condition)) wake_even_in_handler(condition, most);
  return result;
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SINEW_TIMED_CONDITION_HOOKS(timed, clocked, c11, Time)                      \
  int timed(pthread_cond_t* condition, pthread_mutex_t* mutex, const Time* until) { \
    return clocked(condition, mutex, clock_of(condition), until);                   \
  }                                                                                 \
  int c11(cnd_t* condition, mtx_t* mutex, const Time* until) {                      \
    return c11_result(timed(as_posix(condition), as_posix(mutex), until));          \
  }
#define SINEW_CLOCKED_CONDITION_HOOK(name, Time)                                         \
  int name(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,           \
           const Time* until) {                                                          \
    const auto plain = [=] { return SINEW_NEXT(name)(condition, mutex, clock, until); }; \
    return wait(condition, mutex, plain, ClockDeadline::from(clock, until));             \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  const auto plain = [=] { return SINEW_NEXT(pthread_cond_wait)(condition, mutex); };
  return wait(condition, mutex, plain, ClockDeadline());
}

int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  return notify(condition, SINEW_NEXT(pthread_cond_signal), 1);
}

int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  return notify(condition, SINEW_NEXT(pthread_cond_broadcast), kAll);
}

int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return c11_result(pthread_cond_wait(as_posix(condition), as_posix(mutex)));
}
int cnd_signal(cnd_t* condition) { return c11_result(pthread_cond_signal(as_posix(condition))); }
int cnd_broadcast(cnd_t* condition) {
  return c11_result(pthread_cond_broadcast(as_posix(condition)));
}

SINEW_CLOCKED_CONDITION_HOOK(pthread_cond_clockwait, timespec)
SINEW_TIMED_CONDITION_HOOKS(pthread_cond_timedwait, pthread_cond_clockwait, cnd_timedwait, timespec)
#if SINEW_HOOK_TIME64
SINEW_CLOCKED_CONDITION_HOOK(__pthread_cond_clockwait64, Timespec64)
SINEW_TIMED_CONDITION_HOOKS(__pthread_cond_timedwait64, __pthread_cond_clockwait64,
                            __cnd_timedwait64, Timespec64)
#endif
}
