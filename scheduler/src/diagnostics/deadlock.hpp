// Deadlock detection, for programs that use run().
//
// The process is deadlocked when every processor is asleep with no timer pending, no blocking()
// call is in flight, nothing awaits a descriptor, and there are no threads but Sinew's own and
// those that wait in run(). A thread that is about to sleep with no deadline checks this once,
// after a short delay. If only other threads rule out a deadlock, it checks again at growing
// intervals, because they can end without notice.
#pragma once

#include <sinew/detail/scheduler_reference.hpp>

namespace sinew::detail {

/// While this exists, the scheduler belongs to a run() and the calling thread counts as waiting for
/// it. Deadlocks are looked for only while there is at least one.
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
