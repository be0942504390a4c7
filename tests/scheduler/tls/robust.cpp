// A process dies while one of its tasks holds a robust mutex, in a program that has thread-locals
// and no hooks. Exits with 0 if the mutex was released.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sinew/scheduler.hpp>

namespace {
thread_local volatile int locks_taken = 0;
}

int main() {
  auto* const mutex = static_cast<pthread_mutex_t*>(mmap(
      nullptr, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(mutex, &attributes);

  if (fork() == 0) {
    sinew::run({.processors = 2}, [&] {
      pthread_mutex_lock(mutex);
      locks_taken = locks_taken + 1;
      _exit(0);
    });
  }
  wait(nullptr);
  return pthread_mutex_trylock(mutex) == EOWNERDEAD ? pthread_mutex_consistent(mutex) : 1;
}
