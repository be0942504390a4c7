// How a thread that computes gives way to the others, and what its computing costs in virtual time.
#pragma once

#include <sinew/script/thread.hpp>

namespace sinew::js {

class Pace {
 public:
  /// The least that a turn takes: about what a desktop computes between the engine's interrupts.
  static constexpr Duration kTurn = std::chrono::microseconds(250);

  explicit Pace(bool virtual_time) noexcept : virtual_time_(virtual_time) {}

  /// At an interrupt of the engine. A long charge ends early for the handlers of `listener`, if
  /// that is given.
  void take_turn(script::Thread* listener);
  /// Inside a built-in function, once the engine has computed for `length` without an interrupt.
  /// `step` of that is new.
  void take_turn_stalled(Duration length, Duration step);

  /// Notes what a call of the host costs in virtual time. Small costs are paid together, as a turn.
  void owe(Duration cost) noexcept { debt_ += cost; }
  [[nodiscard]] bool owes_a_turn() const noexcept { return virtual_time_ && debt_ >= kTurn; }
  /// The thread has waited for something, which pays for all that it did before.
  void note_wait() noexcept { spin = debt_ = {}; }

  /// The virtual time that has been charged since the thread last waited for anything.
  Duration spin{0};

 private:
  const bool virtual_time_;
  Duration debt_{0};
};

}  // namespace sinew::js
