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

}  // namespace sinew::detail
