// Work stealing: when, and from which *victim*, an idle processor takes tasks.
//
// Moving a task costs far more than switching to it, so a stealer takes only what would otherwise
// wait. It watches a victim for a moment. One that makes no switch is computing, and loses half its
// ready tasks at once. One that is switching loses half only if it has several waiting, and only if
// the last such steal paid, by keeping the stealer busy for longer than the move took. Without that
// last condition, `spawn/2` is up to 5 times slower.
#pragma once

#include <cstdint>
#include <sinew/clock.hpp>

#include "runtime/processor/published_load.hpp"
#include "runtime/processor/run_queue.hpp"

namespace sinew::detail {

/// For its processor's own thread.
class WorkStealer {
 public:
  enum class Finding : std::uint8_t {
    tasks,  // it has stolen some
    busy,   // other processors have work, but are keeping up with it
    quiet,
  };

  explicit WorkStealer(Processor& processor) noexcept : processor_(processor) {}

  /// Looks at each other processor once, and moves what it steals to `stolen`.
  Finding search(TimePoint time, TaskList& stolen) noexcept;

  /// How long to nap now. Each nap is longer than the last, until a steal pays or the processor
  /// sleeps. A fixed length makes `timeouts_block/2` 20% slower.
  Duration next_nap() noexcept;
  void note_idle(TimePoint time) noexcept;
  void note_sleep() noexcept;

 private:
  Finding examine(Processor& victim, TimePoint time, TaskList& stolen) noexcept;
  /// Whether a victim that is switching, and has this load, is to keep its tasks.
  [[nodiscard]] bool is_keeping_up(LoadSnapshot load) const noexcept {
    return load.waiting < 2 || must_nap_first_;
  }
  /// Whether the other processors, which have made so many switches in all, switch so often that
  /// waking this one would cost them much. Without this test, `stream_blocks/2` is 1.5 times
  /// slower.
  bool others_are_quick(std::uint64_t switches, TimePoint time) noexcept;

  Processor& processor_;
  Duration nap_{0};
  /// The last steal has paid if the processor is still busy at this time. min() once that is
  /// judged.
  TimePoint pays_at_ = TimePoint::min();
  bool must_nap_first_ = false;  // the last steal did not pay
  /// When others_are_quick() last gave an answer, and the count of switches then.
  TimePoint counted_at_;
  std::uint64_t counted_switches_ = 0;
};

}  // namespace sinew::detail
