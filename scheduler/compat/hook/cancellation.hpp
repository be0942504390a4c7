// When a hooked call of a cancelled task fails.
//
// Code that was written for threads often ignores a failed wait and tries again, so calls that all
// failed at once would make it spin. Instead a cancellation is *reported* once, by the first wait
// that meets it. Later calls deliver what is ready, and sleeps take their full time. Other waits
// still fail, but never sooner than 10 ms after the task's last failure.
//
// Each expired timeout, and each error of a Scope's child, is a new cancellation.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::hook {

/// Whether one of Sinew's own waits would throw now.
[[nodiscard]] bool is_interrupted() noexcept;

/// Whether, besides, no hooked call has reported the cause yet.
[[nodiscard]] bool has_unreported_cancellation() noexcept;

/// For an interrupted task: the time from which a wait other than a sleep fails again.
[[nodiscard]] TimePoint next_failure_time() noexcept;

/// Returns ECANCELED, and records that a call fails with it. An enclosing with_timeout() that has
/// no result then gives false.
int cancellation_error() noexcept;

/// Whether the code at this address is in a library that is known not to survive a failed poll() or
/// epoll_wait(). Cancellation must not end its waits.
[[nodiscard]] bool cannot_survive_failure(const void* caller) noexcept;

}  // namespace sinew::hook
