// glibc's <threads.h> is its pthreads under other names, so the hooks for one call the other's.
#pragma once

#include <pthread.h>
#include <threads.h>

#include <cerrno>

namespace sinew::hook {

inline pthread_mutex_t* as_posix(mtx_t* mutex) noexcept {
  static_assert(sizeof(mtx_t) == sizeof(pthread_mutex_t));
  return reinterpret_cast<pthread_mutex_t*>(mutex);
}

inline pthread_cond_t* as_posix(cnd_t* condition) noexcept {
  static_assert(sizeof(cnd_t) == sizeof(pthread_cond_t));
  return reinterpret_cast<pthread_cond_t*>(condition);
}

inline int c11_result(int error) noexcept {
  switch (error) {
    case 0:
      return thrd_success;
    case EBUSY:
      return thrd_busy;
    case ETIMEDOUT:
      return thrd_timedout;
    default:
      return thrd_error;
  }
}

}  // namespace sinew::hook
