// What Sinew's signal handlers share.
#pragma once

#include <csignal>
#include <sinew/coro/context.hpp>

namespace sinew::detail {

/// The set that has just this signal.
inline sigset_t only(int signal) noexcept {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

/// For sa_flags. TSan puts a handler off until the thread makes progress, which a restarted wait
/// never would.
inline int restart_after_handlers() noexcept { return coro::detail::sanitized ? 0 : SA_RESTART; }

/// Blocks all signals for a scope, so that a thread that is started in it never runs a handler.
class SignalsBlocked {
 public:
  SignalsBlocked() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace sinew::detail
