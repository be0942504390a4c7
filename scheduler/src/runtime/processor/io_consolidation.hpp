// I/O consolidation: putting quick I/O tasks on one processor when one is enough for them.
//
// Two processors that each sleep between small requests must be woken for nearly every one. That
// costs more than the request, and the woken thread often preempts the very peer that woke it. One
// busy processor is never woken, and takes its events in batches. Without this, `http/2` is 1.5
// times slower.
//
// A processor measures its *utilisation*, the share of its time in which it is not idle, but only
// while descriptors wake it often and its tasks are quick to wait for them again. If a busier
// processor has that much time to spare, it becomes this one's *partner* for a *term*. During the
// term this processor steals nothing from its partner, and passes it the tasks that descriptors
// wake here. The descriptors follow their tasks.
//
// The term ends early if tasks are waiting on the partner, and it is doing anything but quick I/O,
// is a millisecond behind, or has tasks of a lower priority. Then the next steal shows whether one
// processor is still enough.
#pragma once

#include <atomic>
#include <cstdint>
#include <sinew/clock.hpp>

namespace sinew::detail {

class Processor;

/// For its processor's own thread.
class IoConsolidation {
 public:
  explicit IoConsolidation(Processor& processor) noexcept : processor_(processor) {}

  /// Is called as each idle spell ends. Measures the utilisation, and may begin a term.
  void note_idle_spell(TimePoint start, TimePoint end, bool ended_by_descriptor) noexcept;
  /// Is called when descriptors have woken tasks on a processor that had none to run.
  void pass_on_tasks() noexcept;
  /// Whether the victim is the partner, whose tasks are not to be stolen.
  [[nodiscard]] bool spares(const Processor& victim) noexcept {
    return partner_ == &victim && term_goes_on();
  }

 private:
  /// What is added up for one measurement of the utilisation.
  struct Sample {
    TimePoint began;
    /// The poller's count of waits for descriptors at that time.
    std::uint32_t waits_before = 0;
    std::uint32_t wake_ups = 0;
    Duration idle_time{0};
  };

  void look_for_partner(int utilisation, TimePoint time) noexcept;
  /// Ends the term if it is over.
  [[nodiscard]] bool term_goes_on() noexcept;
  [[nodiscard]] bool partner_keeps_up(TimePoint time) noexcept;

  Processor& processor_;
  Sample sample_;

  /// Null outside a term.
  Processor* partner_ = nullptr;
  /// The length and the planned end of the present term, or else of the last.
  Duration term_{0};
  TimePoint term_ends_;
  /// When the partner was last checked, and its count of waits for descriptors then.
  TimePoint checked_at_;
  std::uint32_t partner_waits_ = 0;
  /// Looking at the partner's tasks takes its run queue's lock, and so is done less often.
  TimePoint next_look_at_priorities_;

  /// The utilisation in percent, and until when it holds. Other processors read these.
  std::atomic<int> utilisation_{0};
  std::atomic<TimePoint> utilisation_expires_;
};

}  // namespace sinew::detail
