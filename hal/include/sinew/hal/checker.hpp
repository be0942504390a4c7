// Applies a field's grading rules to a simulated run. docs/teaching/rules.md gives their language.
#pragma once

#include <sinew/hal/simulator.hpp>

namespace sinew::hal {

/// Make it before the robot does anything, and call check() once in each kPeriod. When that returns
/// true, or the program ends, stop the motors and call conclude(). One task at a time may use it.
class Checker {
 public:
  /// How often Studio evaluates the rules.
  static constexpr Duration kPeriod = std::chrono::milliseconds(10);

  /// The simulator's world must have rules, and the simulator must outlive this. The points are the
  /// value of the rules' variable `score`. Throws InputError, with the line, for a rule that cannot
  /// be understood or that needs something which is not simulated.
  explicit Checker(Simulator& simulator, const std::string& score = "total_score");
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker();

  /// That of the rule <timelimit>.
  [[nodiscard]] Duration time_limit() const noexcept;

  /// Evaluates the rules once. Returns whether the program is to be stopped, as they have reported
  /// a success or a failure.
  bool check();
  /// Evaluates them a last time, and gives the verdict, which is in the simulator's report from
  /// then on. Call it before Robot::reset(). A deferred success counts only if the program
  /// `has_ended_by_itself`.
  Verdict conclude(bool has_ended_by_itself);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sinew::hal
