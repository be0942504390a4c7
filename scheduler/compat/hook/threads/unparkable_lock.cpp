// Hooks that forbid parking while a task holds a spin lock or a stream's lock. Other tasks wait for
// those where no hook can park them, so they would keep every processor from the holder.
#include <pthread.h>

#include <cstdio>

#include "hook/next.hpp"
#include "hook/threads/ownership.hpp"

SINEW_HOOK_ANCHOR(unparkable_lock);

using namespace sinew::hook;

int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  return note_taken_by_thread(SINEW_NEXT(pthread_spin_lock)(lock));
}

int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  return note_taken_by_thread(SINEW_NEXT(pthread_spin_trylock)(lock));
}

int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  return note_released_by_thread(SINEW_NEXT(pthread_spin_unlock)(lock));
}

void flockfile(FILE* file) noexcept {
  SINEW_NEXT(flockfile)(file);
  forbid_parking();
}

int ftrylockfile(FILE* file) noexcept {
  return note_taken_by_thread(SINEW_NEXT(ftrylockfile)(file));
}

void funlockfile(FILE* file) noexcept {
  SINEW_NEXT(funlockfile)(file);
  allow_parking();
}
