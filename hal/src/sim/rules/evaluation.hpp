// The state of a field's rules during one run, and Studio's order of evaluating them.
//
// Each rule is an *event*, with a condition and a trigger. A *pass* goes over the events that are
// *armed* ("set up", in Studio), and runs the trigger of each whose condition holds: that event
// *fires*.
#pragma once

#include <set>
#include <sinew/hal/checker.hpp>

#include "sim/rules/rules.hpp"
#include "sim/rules/value.hpp"
#include "sim/run_history.hpp"

namespace sinew::hal::sim {

using Condition = std::function<bool()>;
using Trigger = std::function<void()>;
using Expression = std::function<Value()>;

struct RuleEvent {
  const RuleElement* element;
  /// Empty if it has none.
  std::string id{};
  Condition condition{};
  Trigger trigger{};
  bool drops_on_fire = true;
  bool is_armed = true;
  /// When it was last armed, from which its timers count.
  Duration armed_at{};
  /// Whether it fired when it was last checked.
  bool keeps_firing = false;
};

class Evaluation {
 public:
  /// Makes an event without a condition or a trigger for each rule.
  Evaluation(const Rules& rules, const std::string& score);

  /// In the order of a pass. They never move.
  [[nodiscard]] std::span<RuleEvent> events() { return events_; }
  /// Null if there is none.
  [[nodiscard]] RuleEvent* find_event(std::string_view id) const;
  /// It is made unset at its first use, and never moves.
  [[nodiscard]] Value& variable(const std::string& name) { return variables_[name]; }

  void pass(Duration time);
  [[nodiscard]] bool is_decided() const noexcept { return has_failed_ || has_succeeded_; }
  /// Call it after the last pass.
  [[nodiscard]] Verdict conclude(bool has_ended_by_itself);

  // For conditions and triggers.
  /// Studio's clock, which moves in whole periods.
  [[nodiscard]] Duration clock() const noexcept { return time_ - time_ % Checker::kPeriod; }
  void arm(RuleEvent& event) const noexcept;
  void succeed(bool is_deferred);
  void fail(const std::string& reason);
  void say(RuleNote::Kind kind, const std::string& text);
  /// Notes a fault that shows only in a run, once for each element. As in Studio, the run goes on.
  void report_error(const RuleElement& where, const std::string& cause);

 private:
  void check(RuleEvent& event);
  [[nodiscard]] RuleNote note(RuleNote::Kind kind, const std::string& text) const;
  void decide(RuleNote::Kind kind, const std::string& reason);

  std::vector<RuleEvent> events_;
  std::map<std::string_view, RuleEvent*> by_id_;
  std::map<std::string, Value> variables_{{"total_score", 0}};
  const Value& score_;

  Duration time_{};
  /// The events that were armed when the present pass began, and the one that is being checked.
  std::vector<RuleEvent*> due_;
  const RuleEvent* current_ = nullptr;
  /// The event of the latest deferred success.
  const RuleEvent* deferred_ = nullptr;
  bool has_failed_ = false;
  bool has_succeeded_ = false;
  bool is_in_success_ = false;

  Verdict verdict_;
  std::string last_message_;
  HistoryRecorder<RuleNote> notes_;
  HistoryRecorder<RuleNote> firings_;
  std::set<const RuleElement*> faulty_;
};

}  // namespace sinew::hal::sim
