// Hooks for read-write locks. As with mutexes the C library does the locking, and tasks wait in the
// wait table.
#include <pthread.h>

#include "hook/next.hpp"
#include "hook/threads/ownership.hpp"
#include "hook/threads/wait_table.hpp"

SINEW_HOOK_ANCHOR(rwlock);

namespace sinew::hook {
namespace {

constexpr Purpose kForRwlock{.action = "to lock std::shared_mutex"};

[[gnu::no_sanitize_thread]] bool is_system_lock(const pthread_rwlock_t* rwlock) noexcept {
  return rwlock->__data.__shared != 0;
}

/// Whether the C library would answer EDEADLK.
[[gnu::no_sanitize_thread]] bool caller_is_writer(const pthread_rwlock_t* rwlock) noexcept {
  const detail::TlsBlock* const own = detail::this_thread().tls_block;
  return own != nullptr && rwlock->__data.__cur_writer == own->id();
}

/// Readers and writers wait under two addresses, so that an unlock can wake all the readers but
/// only one writer. Waking every writer each time would take quadratic time.
const void* readers_of(const pthread_rwlock_t* rwlock) noexcept { return rwlock; }
const void* writers_of(const pthread_rwlock_t* rwlock) noexcept {
  return &rwlock->__data.__cur_writer;
}

[[gnu::no_sanitize_thread]] bool prefers_writers(const pthread_rwlock_t* rwlock) noexcept {
  return rwlock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

/// Each waiting writer keeps a ticket for this address, which is never woken, so that it is seen
/// also between its attempts.
const void* writers_mark_of(const pthread_rwlock_t* rwlock) noexcept { return rwlock->__size + 1; }

bool readers_must_give_way(const pthread_rwlock_t* rwlock) noexcept {
  return prefers_writers(rwlock) && Ticket::exists_for(writers_mark_of(rwlock));
}

struct Reading {
  static int attempt(pthread_rwlock_t* rwlock) noexcept {
    if (readers_must_give_way(rwlock)) return EBUSY;
    return SINEW_NEXT(pthread_rwlock_tryrdlock)(rwlock);
  }
  static constexpr auto kQueue = readers_of;
};

struct Writing {
  static int attempt(pthread_rwlock_t* rwlock) noexcept {
    return SINEW_NEXT(pthread_rwlock_trywrlock)(rwlock);
  }
  static constexpr auto kQueue = writers_of;
};

/// `plain` is the C library's call. `deadline` is nothing if the call is not to park.
template <class Access, class Plain>
int lock(pthread_rwlock_t* rwlock, Plain plain,
         const std::optional<ClockDeadline>& deadline) noexcept {
  if (is_system_lock(rwlock)) return note_taken_by_thread(call_as_thread(plain));
  // Plain threads too have to give way to a writer that the C library knows nothing of.
  const bool uses_table =
      this_task() != nullptr ? may_park_for_thread() : readers_must_give_way(rwlock);
  if (!deadline || !uses_table || caller_is_writer(rwlock)) return note_taken(plain());
  std::optional<Ticket> mark;
  if (std::is_same_v<Access, Writing> && prefers_writers(rwlock)) {
    mark.emplace(writers_mark_of(rwlock), kForRwlock);
  }
  const int result = wait_until_not(EBUSY, Access::kQueue(rwlock), kForRwlock, *deadline,
                                    [=] { return Access::attempt(rwlock); });
  mark.reset();
  if (result != 0) wake(readers_of(rwlock), kAll);  // they may have been giving way to this caller
  return note_taken(result);
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SINEW_RWLOCK_HOOK(name, Access, deadline)                                    \
  int name(pthread_rwlock_t* rwlock) noexcept {                                      \
    return lock<Access>(rwlock, [=] { return SINEW_NEXT(name)(rwlock); }, deadline); \
  }
#define SINEW_TIMED_RWLOCK_HOOKS(timed, clocked, Access, Time)                         \
  int timed(pthread_rwlock_t* rwlock, const Time* until) noexcept {                    \
    return lock<Access>(                                                               \
        rwlock, [=] { return SINEW_NEXT(timed)(rwlock, until); },                      \
        ClockDeadline::from(CLOCK_REALTIME, until));                                   \
  }                                                                                    \
  int clocked(pthread_rwlock_t* rwlock, clockid_t clock, const Time* until) noexcept { \
    return lock<Access>(                                                               \
        rwlock, [=] { return SINEW_NEXT(clocked)(rwlock, clock, until); },             \
        ClockDeadline::from(clock, until));                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

SINEW_RWLOCK_HOOK(pthread_rwlock_rdlock, Reading, ClockDeadline())
SINEW_RWLOCK_HOOK(pthread_rwlock_wrlock, Writing, ClockDeadline())
SINEW_RWLOCK_HOOK(pthread_rwlock_tryrdlock, Reading, std::nullopt)
SINEW_RWLOCK_HOOK(pthread_rwlock_trywrlock, Writing, std::nullopt)
SINEW_TIMED_RWLOCK_HOOKS(pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, Reading, timespec)
SINEW_TIMED_RWLOCK_HOOKS(pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, Writing, timespec)
#if SINEW_HOOK_TIME64
SINEW_TIMED_RWLOCK_HOOKS(__pthread_rwlock_timedrdlock64, __pthread_rwlock_clockrdlock64, Reading,
                         Timespec64)
SINEW_TIMED_RWLOCK_HOOKS(__pthread_rwlock_timedwrlock64, __pthread_rwlock_clockwrlock64, Writing,
                         Timespec64)
#endif

int pthread_rwlock_unlock(pthread_rwlock_t* rwlock) noexcept {
  const auto plain = [=] { return SINEW_NEXT(pthread_rwlock_unlock)(rwlock); };
  if (is_system_lock(rwlock)) return note_released_by_thread(call_as_thread(plain));
  const int result = plain();
  wake(writers_of(rwlock), 1);
  wake(readers_of(rwlock), kAll);
  return note_released(result);
}
}
