// Hooks for pthread barriers. glibc's cannot be tried without waiting, so a barrier that is private
// to the process is implemented here, in the same memory, for threads and tasks alike.
#include <pthread.h>

#include "hook/next.hpp"
#include "hook/threads/wait_table.hpp"
#include "platform/sanitizers.hpp"

SINEW_HOOK_ANCHOR(barrier);

namespace sinew::hook {
namespace {

constexpr Purpose kAtBarrier{.action = "at barrier"};

struct Barrier {
  static constexpr std::uint32_t kMark = 0x53696e77;

  std::atomic<std::uint32_t> arrived{0};
  std::uint32_t count = 0;
  std::uint32_t unused = 0;
  /// Where glibc has a flag, which never has this value.
  std::uint32_t mark = kMark;
};
static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));

/// Null if it is the C library's.
[[gnu::no_sanitize_thread]] Barrier* own_barrier(pthread_barrier_t* memory) noexcept {
  auto* const barrier = reinterpret_cast<Barrier*>(memory);
  return barrier->mark == Barrier::kMark ? barrier : nullptr;
}

/// Returns whether the caller was the last to arrive. It touches the barrier no more after anyone
/// has been woken, since that one may destroy it.
bool arrive_and_wait(Barrier& barrier) noexcept {
  if (detail::has_thread_sanitizer()) __tsan_release(&barrier);
  // No other object's address is this one's. A mutex that was here may still be waking its own.
  const void* const queue = reinterpret_cast<const char*>(&barrier) + 2;
  Ticket ticket(queue, kAtBarrier);
  const std::uint32_t count = barrier.count;
  std::uint32_t before = barrier.arrived;
  while (!barrier.arrived.compare_exchange_weak(before, (before + 1) % count)) {
  }
  const bool is_last = before + 1 == count;
  if (is_last) wake(queue, static_cast<int>(count));
  ticket.wait();
  if (detail::has_thread_sanitizer()) __tsan_acquire(&barrier);
  return is_last;
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                         unsigned count) noexcept {
  int sharing = PTHREAD_PROCESS_PRIVATE;
  if (attributes != nullptr) pthread_barrierattr_getpshared(attributes, &sharing);
  const int error = SINEW_NEXT(pthread_barrier_init)(barrier, attributes, count);
  if (error == 0 && sharing == PTHREAD_PROCESS_PRIVATE) new (barrier) Barrier{.count = count};
  return error;
}

int pthread_barrier_destroy(pthread_barrier_t* barrier) noexcept {
  return own_barrier(barrier) != nullptr ? 0 : SINEW_NEXT(pthread_barrier_destroy)(barrier);
}

int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  Barrier* const own = own_barrier(barrier);
  if (own == nullptr) return SINEW_NEXT(pthread_barrier_wait)(barrier);
  return arrive_and_wait(*own) ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}
