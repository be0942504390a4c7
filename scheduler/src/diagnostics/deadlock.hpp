// Finding that a program under run() can never go on.
//
// That is so when every processor is asleep with no alarm, no blocking() call is in flight, nobody
// awaits a descriptor, and the process has no thread but ours and those that wait in run(). Whoever
// finds a scheduler idle with no deadline looks once, a little later. If only other threads are in
// the way it looks again at ever longer intervals, as they may end without a word.
#pragma once

#include <sinew/detail/scheduler_reference.hpp>

namespace sinew::detail {

/// Marks a scheduler as belonging to a run(), and the caller as waiting for it, for a scope.
class Supervision {
 public:
  explicit Supervision(const Scheduler& scheduler);
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision();

 private:
  SchedulerReference scheduler_;
};

}  // namespace sinew::detail
