// Finding that a program under run() can never go on.
//
// That is so when every processor is asleep with no alarm, no blocking() call is in flight, nobody
// awaits a descriptor, and the process has no thread but ours and those that wait in run(). Whoever
// finds a scheduler idle with no deadline looks once, a little later. If only other threads are in
// the way it looks again at ever longer intervals, as they may end without a word.
#pragma once

#include <chrono>
#include <sinew/detail/core_reference.hpp>

#include "os/futex.hpp"

namespace sinew::detail {

/// Whether any scheduler belongs to a run().
[[nodiscard]] bool may_deadlock() noexcept;
/// Ends the process, with a dump, if it is deadlocked. Returns whether that could come about with
/// no task running first.
bool look_for_deadlock() noexcept;

/// Sleeps with no deadline. `sleep_until(time)` returns whether it was woken.
template <class Sleep>
void sleep_watching_for_deadlock(Sleep sleep_until) noexcept {
  /// Long enough that a server between two requests seldom wakes for it.
  Duration patience = std::chrono::milliseconds(100);
  for (bool looks = may_deadlock(); looks; looks = look_for_deadlock()) {
    if (sleep_until(later(steady_now(), patience))) return;
    patience = std::min<Duration>(4 * patience, std::chrono::hours(24));
  }
  sleep_until(TimePoint::max());
}

/// Marks a scheduler as belonging to a run(), and the caller as waiting for it, for a scope.
class Supervision {
 public:
  explicit Supervision(const Scheduler& scheduler);
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision();

 private:
  CoreReference core_;
};

}  // namespace sinew::detail
