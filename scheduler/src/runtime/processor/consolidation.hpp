// Task consolidation: putting tasks that do little but talk to each other back on one processor.
//
// On two processors such tasks take turns at the same locks, and pay a cache miss at every step.
// The rule is: a processor whose locks have changed hands too often gives its ready tasks to the
// *rival* that it last took one from. It then steals nothing from possible rivals for 20 ms, or
// until their turns grow long. Without this, `mpmc/2` is 5 times slower and `mutex/2` 2.6 times.
//
// The rival must come earlier in the scheduler, so that two processors cannot swap their tasks, and
// must be permanent. It must be running at the same priority, and gets only the tasks of that
// priority, since tasks of different priorities would starve one another on one processor.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::detail {

class Processor;

/// For its processor's own thread.
class Consolidation {
 public:
  explicit Consolidation(Processor& processor) noexcept : processor_(processor) {}

  /// Applies the rule. It is called at each maintenance.
  void consider(TimePoint time) noexcept;
  /// Whether the victim may be busy with tasks that this processor has lately given away.
  [[nodiscard]] bool spares(const Processor& victim, TimePoint time) const noexcept;
  /// The other processors have switched seldom from `since` until now, which ends the sparing.
  void note_long_turns(TimePoint since) noexcept;

 private:
  [[nodiscard]] bool may_be_rival(const Processor& other) const noexcept;

  Processor& processor_;
  TimePoint sample_began_;
  bool was_contended_ = false;  // in the last sample
  TimePoint spares_until_;
};

}  // namespace sinew::detail
