// When a processor gives its tasks away, because sharing them costs more than it gains.
//
// Tasks that do little but talk to each other are slower on two processors than on one. A processor
// whose locks keep coming from one *rival* gives that rival its tasks and keeps a *truce*, in which
// it takes nothing from any possible rival that is switching quickly. It still relieves the others,
// since nobody wakes another processor while it is searching.
//
// If the locks alone cost a third of its time, that is reason enough. If they cost less, the loss
// may lie in cache misses that nobody counts. It then tries a short truce, and goes on with it only
// if the rival switches faster alone than the two did together.
//
// Priority acts on each processor, so tasks that run side by side on two would starve one another
// on one. A rival must therefore be running at the same priority, and gets only the tasks of that.
//
// The work may change at any moment, so a truce is short unless it follows hard on another.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/clock.hpp>

namespace sinew::detail {

class Processor;

/// For its processor's own thread.
class Truce {
 public:
  explicit Truce(Processor& self) noexcept : self_(self) {}

  /// To be called often while it is busy. Returns the rival if a truce begins.
  Processor* consider(TimePoint time) noexcept;
  [[nodiscard]] bool holds(TimePoint time) noexcept;
  /// How many of the first processors could be its rival.
  [[nodiscard]] std::size_t possible_rivals() const noexcept;

 private:
  using Pace = std::chrono::duration<float, std::nano>;  // of switching

  Processor* find_rival(std::uint16_t bias_index) const noexcept;
  void begin(TimePoint time) noexcept;
  /// Of the two together, since the last call.
  Pace measure_pace(TimePoint time) noexcept;

  Processor& self_;
  Processor* rival_ = nullptr;
  TimePoint trial_began_;
  TimePoint until_;
  Duration length_{0};  // of the last truce
  TimePoint experiment_until_;
  TimePoint next_experiment_;
  std::optional<Pace> to_beat_;  // during an experiment
  TimePoint counted_at_;
  std::uint64_t counted_switches_ = 0;
};

}  // namespace sinew::detail
