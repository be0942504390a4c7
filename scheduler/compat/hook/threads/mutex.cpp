// Hooks for pthread and C11 mutexes. The C library still does the locking. A task that finds the
// mutex taken waits in the wait table, and every unlock looks there.
#include <pthread.h>
#include <threads.h>

#include <climits>

#include "hook/next.hpp"
#include "hook/threads/allocator.hpp"
#include "hook/threads/c11.hpp"
#include "hook/threads/ownership.hpp"
#include "hook/threads/wait_table.hpp"
#include "runtime/scheduler/state.hpp"

SINEW_HOOK_ANCHOR(mutex);

namespace sinew::hook {
namespace {

constexpr Purpose kLocking{.action = "to lock std::mutex", .may_end_in_handler = true};

/// While a mutex's holder is running it will usually release it in a moment, so a task first blocks
/// its thread, this long at a time.
constexpr Duration kSlice = std::chrono::microseconds(100);
constexpr unsigned kSlicesBeforeParking = 2;
/// An allocator's mutex is held for a second by nobody, so after that it must be another.
constexpr unsigned kSlicesInAllocator = 10'000;

/// The fields that this file reads are part of glibc's ABI, through its static initialisers.
[[gnu::no_sanitize_thread]] int kind_of(const pthread_mutex_t* mutex) noexcept {
  return mutex->__data.__kind;
}
[[gnu::no_sanitize_thread]] pid_t holder_of(const pthread_mutex_t* mutex) noexcept {
  return *static_cast<const volatile int*>(&mutex->__data.__owner);
}

[[gnu::always_inline]] inline bool is_system_lock(const pthread_mutex_t* mutex) noexcept {
  constexpr int kRobustPrioritisedOrShared = 0xf0;
  return (kind_of(mutex) & kRobustPrioritisedOrShared) != 0;
}

/// Whether the C library would answer EDEADLK.
bool is_checked_relock(const pthread_mutex_t* mutex) noexcept {
  constexpr int kTypeBits = 3;
  const detail::TlsBlock* const own = detail::this_thread().tls_block;
  return (kind_of(mutex) & kTypeBits) == PTHREAD_MUTEX_ERRORCHECK && own != nullptr &&
         holder_of(mutex) == own->id();
}

/// If so, the mutex is held across waits, and is no allocator's.
bool is_held_by_suspended_task(const pthread_mutex_t* mutex) noexcept {
  const pid_t holder = holder_of(mutex);
  const detail::TlsBlock* const block = detail::TlsBlock::with_id(holder);
  if (block == nullptr) return false;
  const std::uint32_t turns = block->turns;
  return turns % 2 == 0 && holder_of(mutex) == holder && block->turns == turns;
}

/// Blocks the thread for up to so many slices, unless the holder is a suspended task. Gives the
/// result of the call, or nothing if the task should park.
std::optional<int> block_while_holder_runs(pthread_mutex_t* mutex, const ClockDeadline& deadline,
                                           unsigned slices) noexcept {
  for (; slices > 0 && !is_held_by_suspended_task(mutex); --slices) {
    const Duration left = deadline.time_left();
    // Not by the monotonic clock, since TSan does not see that call.
    const timespec until = time_after(CLOCK_REALTIME, std::clamp(left, Duration::zero(), kSlice));
    const int result = SINEW_NEXT(pthread_mutex_timedlock)(mutex, &until);
    if (result != ETIMEDOUT || left <= kSlice) return result;
  }
  return std::nullopt;
}

int park_for(pthread_mutex_t* mutex, const ClockDeadline& deadline) noexcept {
  return wait_until_not(EBUSY, mutex, kLocking, deadline,
                        [=] { return SINEW_NEXT(pthread_mutex_trylock)(mutex); });
}

[[gnu::noinline]] int lock_contended(pthread_mutex_t* mutex, const ClockDeadline& deadline,
                                     const void* caller) noexcept {
  if (is_checked_relock(mutex)) return EDEADLK;
  unsigned slices = may_have_tickets(mutex) ? 0 : kSlicesBeforeParking;
  if (may_be_in_allocator(caller)) slices = kSlicesInAllocator;
  const std::optional<int> result = block_while_holder_runs(mutex, deadline, slices);
  return result ? *result : park_for(mutex, deadline);
}

/// Whether only the locks that the task holds keep it from parking, and no other processor could
/// run a task that it blocks for.
bool must_park_if_held_by_task() noexcept {
  const detail::TaskRecord& task = *this_task();
  return task.scheduler->options.max_processors == 1 &&
         task.must_block < detail::kSchedulersReason && !detail::this_thread().must_not_park &&
         !InSignalHandler::is_active();
}

/// Parks only for a holder that is a suspended task, which blocking would never let run again.
[[gnu::noinline]] int lock_as_last_resort(pthread_mutex_t* mutex,
                                          const ClockDeadline& deadline) noexcept {
  if (is_checked_relock(mutex)) return EDEADLK;
  if (const int result = SINEW_NEXT(pthread_mutex_trylock)(mutex); result != EBUSY) return result;
  if (const auto result = block_while_holder_runs(mutex, deadline, UINT_MAX)) return *result;
  std::uint16_t& reasons = this_task()->must_block;
  const std::uint16_t before = std::exchange(reasons, 0);
  const int result = park_for(mutex, deadline);
  reasons = before;
  return result;
}

/// `plain` is the C library's call. `deadline` is nothing if that has to report it as invalid.
template <class Plain>
[[gnu::always_inline]] inline int lock(pthread_mutex_t* mutex, Plain plain,
                                       const std::optional<ClockDeadline>& deadline) noexcept {
  if (this_task() == nullptr) return plain();
  if (is_system_lock(mutex)) return note_taken_by_thread(call_as_thread(plain));
  if (!deadline) return note_taken(plain());
  if (!may_park_for_thread()) {
    return note_taken(must_park_if_held_by_task() ? lock_as_last_resort(mutex, *deadline)
                                                  : plain());
  }
  const int result = SINEW_NEXT(pthread_mutex_trylock)(mutex);
  if (result != EBUSY) return note_taken(result);
  // This function is inlined into the hook, so that is the address of the hook's caller.
  return note_taken(lock_contended(mutex, *deadline, __builtin_return_address(0)));
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SINEW_TIMED_MUTEX_HOOKS(timed, clocked, c11, Time)                           \
  int timed(pthread_mutex_t* mutex, const Time* until) noexcept {                    \
    return lock(                                                                     \
        mutex, [=] { return SINEW_NEXT(timed)(mutex, until); },                      \
        ClockDeadline::from(CLOCK_REALTIME, until));                                 \
  }                                                                                  \
  int clocked(pthread_mutex_t* mutex, clockid_t clock, const Time* until) noexcept { \
    return lock(                                                                     \
        mutex, [=] { return SINEW_NEXT(clocked)(mutex, clock, until); },             \
        ClockDeadline::from(clock, until));                                          \
  }                                                                                  \
  int c11(mtx_t* mutex, const Time* until) { return c11_result(timed(as_posix(mutex), until)); }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  return lock(mutex, [=] { return SINEW_NEXT(pthread_mutex_lock)(mutex); }, ClockDeadline());
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  const auto plain = [=] { return SINEW_NEXT(pthread_mutex_trylock)(mutex); };
  return is_system_lock(mutex) ? note_taken_by_thread(call_as_thread(plain)) : note_taken(plain());
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  const auto plain = [=] { return SINEW_NEXT(pthread_mutex_unlock)(mutex); };
  if (is_system_lock(mutex)) return note_released_by_thread(call_as_thread(plain));
  const int result = plain();
  // By its address alone, since another thread may have destroyed it by now.
  if (may_have_tickets(mutex)) wake_even_in_handler(mutex, 1);
  return note_released(result);
}

int mtx_lock(mtx_t* mutex) { return c11_result(pthread_mutex_lock(as_posix(mutex))); }
int mtx_trylock(mtx_t* mutex) { return c11_result(pthread_mutex_trylock(as_posix(mutex))); }
int mtx_unlock(mtx_t* mutex) { return c11_result(pthread_mutex_unlock(as_posix(mutex))); }

SINEW_TIMED_MUTEX_HOOKS(pthread_mutex_timedlock, pthread_mutex_clocklock, mtx_timedlock, timespec)
#if SINEW_HOOK_TIME64
SINEW_TIMED_MUTEX_HOOKS(__pthread_mutex_timedlock64, __pthread_mutex_clocklock64, __mtx_timedlock64,
                        Timespec64)
#endif
}
