// The hook for flock(). No event reports that a file's lock is free, so it polls.
#include <sys/file.h>

#include "hook/next.hpp"
#include "hook/parking.hpp"

SINEW_HOOK_ANCHOR(file_lock);

using namespace sinew::hook;

int flock(int fd, int operation) noexcept {
  if (!may_park() || (operation & LOCK_NB) != 0) return SINEW_NEXT(flock)(fd, operation);
  const int error_before = errno;
  for (PollingInterval interval; SINEW_NEXT(flock)(fd, operation | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) return -1;
    if (const int error = pause_for(interval.next())) return fail_with(error);
  }
  errno = error_before;
  return 0;
}
