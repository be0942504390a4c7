// When, and from whom, an idle processor takes tasks.
//
// Moving a task costs far more than switching to it, so a thief takes only what would otherwise
// wait. It watches a victim for a moment. One that makes no progress is computing, and loses half
// its tasks at once. One that is switching loses half only if it has several waiting, and if the
// last such theft paid: one that left the thief idle again at once is followed by a nap.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/clock.hpp>
#include <vector>

#include "processor/run_queue.hpp"
#include "processor/truce.hpp"

namespace sinew::detail {

/// What can be seen of a processor without disturbing it.
struct Glance {
  std::uint64_t switches;
  std::size_t waiting;
  bool operator==(const Glance&) const = default;
};

class Thief {
 public:
  enum class Finding : std::uint8_t {
    tasks,   // it has taken some
    bustle,  // there is work about, but its processors are keeping up
    quiet,
  };

  explicit Thief(Processor& self);

  Finding search(TimePoint time, TaskList& stolen) noexcept;

  Truce& truce() noexcept { return truce_; }

  /// Each nap is longer than the last, until a theft pays or the processor sleeps.
  Duration next_nap() noexcept;
  void note_idle(TimePoint time) noexcept;
  void note_sleep() noexcept;

 private:
  /// Follows a count of switches.
  class Tally {
   public:
    /// Whether those since its last answer took less than `slowest` each, unless it is too soon to
    /// say.
    std::optional<bool> is_quick(std::uint64_t switches, TimePoint time, Duration slowest) noexcept;

   private:
    TimePoint counted_at_;
    std::uint64_t counted_switches_ = 0;
  };

  Finding examine(Processor& victim, Glance before, TaskList& stolen) noexcept;
  /// Whether the victim may be busy with tasks that were given away.
  bool deserves_truce(const Processor& victim, TimePoint time) noexcept;

  Processor& self_;
  Truce truce_{self_};
  Duration nap_{0};
  /// The last theft has paid if the thief is still busy then. min() once that is judged.
  TimePoint pays_at_ = TimePoint::min();
  bool owes_nap_ = false;
  Tally all_others_;
  std::vector<Tally> possible_rivals_;
};

}  // namespace sinew::detail
