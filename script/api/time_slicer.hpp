// Time slicing for script threads. A thread that computes takes a *turn* now and then, which lets
// the other threads run. In real time a turn is a yield. In virtual time it is a sleep, so that
// computing makes the clock advance.
#pragma once

#include <sinew/script/thread.hpp>

namespace sinew::api {

class TimeSlicer {
 public:
  /// The shortest turn in virtual time. It is about as long as a desktop computes between two of
  /// the engine's interrupts.
  static constexpr Duration kTurn = std::chrono::microseconds(250);

  explicit TimeSlicer(bool virtual_time) noexcept : virtual_time_(virtual_time) {}

  /// Call it at an interrupt of the engine. If `listener` is given, a long turn ends early when one
  /// of that thread's handlers becomes due.
  void take_turn(script::Thread* listener);
  /// Call it inside a long built-in function, once the engine has computed for `length` without an
  /// interrupt. `step` is the part of `length` since the previous call.
  void take_turn_stalled(Duration length, Duration step);

  /// Adds the cost of a call in virtual time. Small costs add up, and are paid together as one
  /// turn.
  void charge(Duration cost) noexcept { unpaid_ += cost; }
  [[nodiscard]] bool is_turn_due() const noexcept { return virtual_time_ && unpaid_ >= kTurn; }
  /// Records that the thread has waited for something, which clears its unpaid costs and its spin.
  void note_wait() noexcept { spin = unpaid_ = {}; }

  /// The *spin*: the virtual time that the thread's turns have taken since it last waited for
  /// anything.
  Duration spin{0};

 private:
  const bool virtual_time_;
  Duration unpaid_{0};
};

}  // namespace sinew::api
