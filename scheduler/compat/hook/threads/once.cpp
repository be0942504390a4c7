// Hooks for pthread_once(), and so for std::call_once. Callers enter the C library's one at a time,
// so that none ever waits there. (A function's static variable needs no hook of its own, since the
// C++ library waits for it by a futex call.)
#include <pthread.h>
#include <threads.h>

#include "hook/next.hpp"
#include "hook/threads/wait_table.hpp"
#include "platform/sanitizers.hpp"

SINEW_HOOK_ANCHOR(once);

namespace sinew::hook {
namespace {

constexpr Purpose kWaiting{.action = "for std::call_once"};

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
  const Ticket place(reinterpret_cast<char*>(once) + 1, kWaiting);
  while (true) {
    Ticket ticket(once, kWaiting);
    if (is_done(once)) break;
    if (place.is_oldest()) {
      ender.once = once;
      break;
    }
    ticket.wait();
  }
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
