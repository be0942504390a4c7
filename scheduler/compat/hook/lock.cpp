// Hooks that count the OS-level locks that a task holds, and forbid parking while it holds any. If
// it parked with one, the next task on its thread to want that lock would block the thread for
// good, or enter a recursive lock that is not its own.
#include <pthread.h>
#include <threads.h>

#include <cstdio>

#include "hook/next.hpp"
#include "hook/parking.hpp"

SINEW_HOOK_ANCHOR(lock);

using namespace sinew::hook;

namespace {

static_assert(thrd_success == 0);

int note_taken(int result) noexcept {
  if (result == 0 || result == EOWNERDEAD) forbid_parking();
  return result;
}

int note_released(int result) noexcept {
  if (result == 0) allow_parking();
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators
#define SINEW_LOCK_HOOK(note, name, Lock, specifier) \
  int name(Lock* lock) specifier { return note(SINEW_NEXT(name)(lock)); }
#define SINEW_TIMED_LOCK_HOOK(name, Lock, Time, specifier) \
  int name(Lock* lock, const Time* until) specifier {      \
    return note_taken(SINEW_NEXT(name)(lock, until));      \
  }
#define SINEW_CLOCKED_LOCK_HOOK(name, Lock, Time)                     \
  int name(Lock* lock, clockid_t clock, const Time* until) noexcept { \
    return note_taken(SINEW_NEXT(name)(lock, clock, until));          \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

SINEW_LOCK_HOOK(note_taken, pthread_mutex_lock, pthread_mutex_t, noexcept)
SINEW_LOCK_HOOK(note_taken, pthread_mutex_trylock, pthread_mutex_t, noexcept)
SINEW_TIMED_LOCK_HOOK(pthread_mutex_timedlock, pthread_mutex_t, timespec, noexcept)
SINEW_CLOCKED_LOCK_HOOK(pthread_mutex_clocklock, pthread_mutex_t, timespec)
SINEW_LOCK_HOOK(note_released, pthread_mutex_unlock, pthread_mutex_t, noexcept)

SINEW_LOCK_HOOK(note_taken, pthread_rwlock_rdlock, pthread_rwlock_t, noexcept)
SINEW_LOCK_HOOK(note_taken, pthread_rwlock_wrlock, pthread_rwlock_t, noexcept)
SINEW_LOCK_HOOK(note_taken, pthread_rwlock_tryrdlock, pthread_rwlock_t, noexcept)
SINEW_LOCK_HOOK(note_taken, pthread_rwlock_trywrlock, pthread_rwlock_t, noexcept)
SINEW_TIMED_LOCK_HOOK(pthread_rwlock_timedrdlock, pthread_rwlock_t, timespec, noexcept)
SINEW_TIMED_LOCK_HOOK(pthread_rwlock_timedwrlock, pthread_rwlock_t, timespec, noexcept)
SINEW_CLOCKED_LOCK_HOOK(pthread_rwlock_clockrdlock, pthread_rwlock_t, timespec)
SINEW_CLOCKED_LOCK_HOOK(pthread_rwlock_clockwrlock, pthread_rwlock_t, timespec)
SINEW_LOCK_HOOK(note_released, pthread_rwlock_unlock, pthread_rwlock_t, noexcept)

SINEW_LOCK_HOOK(note_taken, pthread_spin_lock, pthread_spinlock_t, noexcept)
SINEW_LOCK_HOOK(note_taken, pthread_spin_trylock, pthread_spinlock_t, noexcept)
SINEW_LOCK_HOOK(note_released, pthread_spin_unlock, pthread_spinlock_t, noexcept)

SINEW_LOCK_HOOK(note_taken, mtx_lock, mtx_t, )
SINEW_LOCK_HOOK(note_taken, mtx_trylock, mtx_t, )
SINEW_TIMED_LOCK_HOOK(mtx_timedlock, mtx_t, timespec, )
SINEW_LOCK_HOOK(note_released, mtx_unlock, mtx_t, )

#if SINEW_HOOK_TIME64
SINEW_TIMED_LOCK_HOOK(__pthread_mutex_timedlock64, pthread_mutex_t, Timespec64, noexcept)
SINEW_CLOCKED_LOCK_HOOK(__pthread_mutex_clocklock64, pthread_mutex_t, Timespec64)
SINEW_TIMED_LOCK_HOOK(__pthread_rwlock_timedrdlock64, pthread_rwlock_t, Timespec64, noexcept)
SINEW_TIMED_LOCK_HOOK(__pthread_rwlock_timedwrlock64, pthread_rwlock_t, Timespec64, noexcept)
SINEW_CLOCKED_LOCK_HOOK(__pthread_rwlock_clockrdlock64, pthread_rwlock_t, Timespec64)
SINEW_CLOCKED_LOCK_HOOK(__pthread_rwlock_clockwrlock64, pthread_rwlock_t, Timespec64)
SINEW_TIMED_LOCK_HOOK(__mtx_timedlock64, mtx_t, Timespec64, )
#endif

SINEW_LOCK_HOOK(note_taken, ftrylockfile, FILE, noexcept)

void flockfile(FILE* file) noexcept {
  SINEW_NEXT(flockfile)(file);
  forbid_parking();
}

void funlockfile(FILE* file) noexcept {
  SINEW_NEXT(funlockfile)(file);
  allow_parking();
}

int pthread_once(pthread_once_t* once, void (*initialise)()) {
  const ParkingForbidden forbidden;
  return SINEW_NEXT(pthread_once)(once, initialise);
}

void call_once(once_flag* once, void (*initialise)()) {
  const ParkingForbidden forbidden;
  SINEW_NEXT(call_once)(once, initialise);
}

// A function's static variable is locked while it is initialised. These go by the linker's --wrap,
// since the C++ library may be inside the program.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard) noexcept;
void __real___cxa_guard_abort(void* guard) noexcept;

int __wrap___cxa_guard_acquire(void* guard) {
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise != 0) forbid_parking();
  return must_initialise;
}

void __wrap___cxa_guard_release(void* guard) noexcept {
  allow_parking();
  __real___cxa_guard_release(guard);
}

void __wrap___cxa_guard_abort(void* guard) noexcept {
  allow_parking();
  __real___cxa_guard_abort(guard);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
}
