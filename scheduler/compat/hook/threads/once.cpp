// Hooks for one-time initialisation.
//
// Callers enter the C library's pthread_once() one at a time, so that none ever waits there. The
// C++ library waits for a function's static variable by a futex call, which parks by itself.
//
// A task that has no TLS block must not park in an initialiser, just as it must not with a lock.
#include <pthread.h>
#include <threads.h>

#include <mutex>

#include "hook/next.hpp"
#include "hook/threads/ownership.hpp"
#include "hook/threads/wait_table.hpp"
#include "platform/sanitizers.hpp"

SINEW_HOOK_ANCHOR(once);

namespace sinew::hook {
namespace {

constexpr Purpose kForOnce{.action = "for std::call_once"};

/// TSan replaces glibc's function, and gives the flag other values.
[[gnu::no_sanitize_thread]] bool is_done(const volatile pthread_once_t* once) noexcept {
  return *once == (detail::has_thread_sanitizer() ? 1 : 2);
}

/// Wakes the latecomers, however the call ends.
struct TurnEnder {
  ~TurnEnder() {
    if (once != nullptr) wake(once, kAll);
  }
  const pthread_once_t* once = nullptr;
};

[[gnu::noinline]] int call_in_turn(pthread_once_t* once, void (*initialise)()) {
  TurnEnder ender;
  // The turn belongs to the oldest of these tickets. Nobody wakes their address.
  const Ticket place(reinterpret_cast<char*>(once) + 1, kForOnce);
  while (true) {
    Ticket ticket(once, kForOnce);
    if (is_done(once)) break;
    if (place.is_oldest()) {
      ender.once = once;
      break;
    }
    // std::call_once passes its function in these, which tasks that have no TLS block share.
    const std::pair function(std::__once_call, std::__once_callable);
    ticket.wait();
    std::tie(std::__once_call, std::__once_callable) = function;
  }
  std::optional<ParkingForbidden> forbidden;
  if (!has_tls_block()) forbidden.emplace();
  return SINEW_NEXT(pthread_once)(once, initialise);
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

int pthread_once(pthread_once_t* once, void (*initialise)()) {
  return is_done(once) ? SINEW_NEXT(pthread_once)(once, initialise)
                       : call_in_turn(once, initialise);
}

void call_once(once_flag* once, void (*initialise)()) { pthread_once(&once->__data, initialise); }

// These go by the linker's --wrap, since the C++ library may be inside the program.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard) noexcept;
void __real___cxa_guard_abort(void* guard) noexcept;

int __wrap___cxa_guard_acquire(void* guard) {
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise != 0) note_taken(0);
  return must_initialise;
}

void __wrap___cxa_guard_release(void* guard) noexcept {
  note_released(0);
  __real___cxa_guard_release(guard);
}

void __wrap___cxa_guard_abort(void* guard) noexcept {
  note_released(0);
  __real___cxa_guard_abort(guard);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
