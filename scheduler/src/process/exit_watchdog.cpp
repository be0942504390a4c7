#include "process/exit_watchdog.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "platform/fatal.hpp"
#include "platform/futex.hpp"
#include "platform/signals.hpp"

namespace sinew::detail {
namespace {

/// Flushing takes longer only if it blocks, as on a full pipe that nobody reads.
constexpr unsigned kSecondsForFlushing = 1;

constinit std::atomic<TimePoint> exit_deadline{};
/// Counts the changes of `exit_deadline`, so that the watchdog can sleep until the next.
constinit FutexWord limits_set{0};

void* watch_exit(void* /*unused*/) noexcept {
  for (std::uint32_t seen = limits_set; steady_now() < exit_deadline.load(); seen = limits_set) {
    futex_wait(limits_set, seen, exit_deadline);
  }
  std::signal(SIGALRM, [](int /*signal*/) { _exit(EXIT_FAILURE); });
  const sigset_t alarms = only(SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarms, nullptr);
  alarm(kSecondsForFlushing);
  // The program's output comes first, since the message blocks if nobody reads standard error.
  fcloseall();  // NOLINT(concurrency-mt-unsafe): it flushes as exit() does
  print("sinew: exit has not finished, perhaps for a lock that a halted task holds\n");
  _exit(EXIT_FAILURE);
}

}  // namespace

void limit_time_for_exit(Duration limit) noexcept {
  exit_deadline = steady_now() + limit;
  if (limits_set++ > 0) return futex_wake(&limits_set);
  if (pthread_t thread{}; pthread_create(&thread, nullptr, watch_exit, nullptr) == 0) {
    pthread_detach(thread);
  }
}

}  // namespace sinew::detail
