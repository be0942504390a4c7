// What a processor does when it has nothing to run.
//
// Its own work cannot be missed: senders raise its flags, and it sleeps no later than its earliest
// timer. Other processors' work is found by *searchers*, which
// runtime/scheduler/idle_processors.hpp counts. While one searches, nobody who makes a task ready
// need wake another processor.
//
// Each search ends in one of four ways:
//
//   - It has stolen tasks, and runs them.
//   - The others are switching quickly, and it is the only searcher. It *naps*: it sleeps briefly
//     while still counted as a searcher, so that they make no system call to wake it. Without that,
//     `pingpong/2` is 20% slower.
//   - Its last idle spell was short. It spins, for a few tens of microseconds. Without that, a
//     round trip from a plain thread (`foreign`) is 30 to 60 times slower.
//   - It sleeps, until its flags are raised, a timer is due or a descriptor is ready.
//
// A processor that lives on descriptors spins for those first, and only then becomes a searcher. So
// a quick exchange over a socket touches nothing that the processors share.
#pragma once

#include "platform/spin.hpp"
#include "runtime/processor/io_consolidation.hpp"

namespace sinew::detail {

class Processor;

/// For its processor's own thread.
class IdleLoop {
 public:
  explicit IdleLoop(Processor& processor) noexcept
      : io_consolidation(processor), processor_(processor) {}

  /// Returns when there may be something to run, or false when the thread is to end.
  bool wait_for_work() noexcept;

  IoConsolidation io_consolidation;

 private:
  /// Searches, naps, spins and sleeps until there is a reason to stop.
  bool idle() noexcept;
  /// Returns whether it was woken to search.
  bool sleep(TimePoint deadline, bool searching) noexcept;
  /// Sleeps without being counted as a sleeper, so that an offer of work does not wake it. This is
  /// how it naps, and how reserved and dismissed processors sleep.
  void sleep_uncounted(TimePoint deadline) noexcept;
  /// A dismissed processor runs nothing. It passes its tasks and descriptors on, and stays only for
  /// its timers.
  bool wait_as_dismissed() noexcept;

  Processor& processor_;
  AdaptiveSpin spin_;
  /// The last idle spell was ended by a descriptor.
  bool awaits_descriptor_ = false;
};

}  // namespace sinew::detail
