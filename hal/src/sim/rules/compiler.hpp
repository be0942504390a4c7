// Turns the elements of rules into the conditions, triggers and expressions of an Evaluation.
//
// Names of objects, regions, events and variables are bound here, once. So a misspelt one is
// refused with its line before any run, where Studio would report it only if a run came to it.
#pragma once

#include "sim/rules/evaluation.hpp"
#include "sim/rules/objects.hpp"

namespace sinew::hal::sim {

/// Every function throws InputError for an element that makes no sense.
class RuleCompiler {
 public:
  /// The arguments must outlive the evaluation's events. This need not.
  RuleCompiler(const Rules& rules, const Objects& objects, Evaluation& evaluation);

  /// Fills in the evaluation's events, and returns the field's time limit.
  Duration compile();
  /// Whether some rule gives this variable a value.
  [[nodiscard]] bool sets(std::string_view variable) const { return variables_.contains(variable); }

 private:
  // compiler.cpp: whole rules, and attributes.
  void compile_event(RuleEvent& event);
  void compile_constraint(RuleEvent& event);
  void find_variables(const RuleElement& element);
  /// Refuses an attribute that is absent, or empty unless it `may_be_empty`.
  const std::string& text(const RuleElement& element, const char* name,
                          bool may_be_empty = false) const;
  /// The value's index among `choices`, in any case. `absent` is the default, if there is one.
  std::size_t choice(const RuleElement& element, const char* name,
                     std::initializer_list<std::string_view> choices,
                     std::optional<std::size_t> absent = {}) const;
  bool flag(const RuleElement& element, const char* name, std::optional<bool> absent = {}) const;
  int integer(const RuleElement& element, const char* name) const;
  [[noreturn]] void refuse_attribute(const RuleElement& element, const char* name,
                                     const std::string& expected) const;
  const std::vector<RuleElement>& children(const RuleElement& element, std::size_t count) const;
  RuleEvent& named_event(const RuleElement& element) const;

  // conditions.cpp. `event` is the one whose timers they are.
  Condition condition(const RuleElement& element, RuleEvent& event);
  Condition glued(const RuleElement& element, RuleEvent& event);
  Condition comparison(const RuleElement& element, bool less, bool equal, bool greater);
  Condition inside(const RuleElement& element);
  Condition with_triggers(const RuleElement& element, RuleEvent& event);
  Condition timer(Duration timeout, bool drops, RuleEvent& event);

  // triggers.cpp
  Trigger trigger(const RuleElement& element);
  Trigger in_order(std::span<const RuleElement> elements);
  Trigger state_setter(const RuleElement& element);
  Trigger message(const RuleElement& element, RuleNote::Kind kind);

  // expressions.cpp
  Expression expression(const RuleElement& element);
  Expression literal(const RuleElement& element);
  Expression arithmetic(const RuleElement& element);
  /// They are the attributes whose names begin with "_", or else the children.
  std::vector<Expression> operands(const RuleElement& element, std::size_t count);
  Expression attribute_operand(const RuleElement& element, const std::string& written);
  /// `${path}`: a variable, or else an object.
  Expression reference(const RuleElement& element, std::string_view path);
  Expression variable_value(const RuleElement& element, std::string_view path);
  Expression object_state(const RuleElement& element, std::string_view path);
  /// Removes the longest name of an object from the front of `path`, and gives that object.
  const Objects::value_type& take_object(const RuleElement& element, std::string_view& path) const;
  /// Follows the properties of `rest` from the value of `start`, which is called `name`.
  Expression with_properties(const RuleElement& element, Expression start, std::string_view name,
                             std::string_view rest);

  const Rules& rules_;
  const Objects& objects_;
  Evaluation& evaluation_;
  std::set<std::string, std::less<>> variables_{"total_score"};
};

}  // namespace sinew::hal::sim
