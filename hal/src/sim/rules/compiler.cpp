// Compiles the four kinds of rule, and reads the attributes and children of any element.
#include "sim/rules/compiler.hpp"

#include <sinew/hal/text.hpp>

namespace sinew::hal::sim {

RuleCompiler::RuleCompiler(const Rules& rules, const Objects& objects, Evaluation& evaluation)
    : rules_(rules), objects_(objects), evaluation_(evaluation) {
  find_variables(rules.root);
}

// In the file's order, so that the first fault is the one that is reported.
Duration RuleCompiler::compile() {
  std::map<const RuleElement*, RuleEvent*> in_file_order;
  for (RuleEvent& event : evaluation_.events()) in_file_order[event.element] = &event;
  std::optional<Duration> limit;
  for (const auto& [rule, event] : in_file_order) {
    if (rule->tag == "event") {
      compile_event(*event);
    } else if (rule->tag == "constraint") {
      compile_constraint(*event);
    } else if (rule->tag == "init" || rule->tag == "initialization") {
      event->condition = [] { return true; };
      event->trigger = in_order(rule->children);
    } else if (rule->tag == "timelimit") {
      if (limit) rules_.refuse(*rule, "comes a second time, and a field has one time limit");
      limit = std::chrono::milliseconds(integer(*rule, "value"));
      if (limit < Duration::zero()) refuse_attribute(*rule, "value", "zero or more");
      children(*rule, 0);
      event->condition = timer(*limit, true, *event);
      event->trigger = [&state = evaluation_] { state.fail("Program worked for too long time"); };
    } else {
      rules_.refuse(*rule, "is no rule; those are timelimit, constraint, event and init");
    }
  }
  if (!limit) rules_.refuse(rules_.root, "lacks a <timelimit>");
  return *limit;
}

void RuleCompiler::compile_event(RuleEvent& event) {
  const RuleElement& rule = *event.element;
  const std::vector<RuleElement>& parts = children(rule, 2);
  const std::size_t at = parts[0].tag.starts_with("condition") ? 0 : 1;
  if (!parts[at].tag.starts_with("condition") || !parts[1 - at].tag.starts_with("trigger")) {
    rules_.refuse(rule,
                  "must hold one <condition> or <conditions>, and one <trigger> or <triggers>");
  }
  event.is_armed = flag(rule, "settedUpInitially", false);
  event.drops_on_fire = flag(rule, "dropsOnFire", true);
  event.condition = condition(parts[at], event);
  event.trigger = trigger(parts[1 - at]);
}

void RuleCompiler::compile_constraint(RuleEvent& event) {
  const RuleElement& rule = *event.element;
  event.trigger = [&state = evaluation_, &reason = text(rule, "failMessage")] {
    state.fail(reason);
  };
  event.condition = [&event, once = flag(rule, "checkOnce", false),
                     holds = condition(children(rule, 1)[0], event)] {
    if (once) event.is_armed = false;
    return !holds();
  };
}

void RuleCompiler::find_variables(const RuleElement& element) {
  const auto name = element.attributes.find("name");
  if (element.tag == "setter" && name != element.attributes.end()) variables_.insert(name->second);
  for (const RuleElement& child : element.children) find_variables(child);
}

const std::string& RuleCompiler::text(const RuleElement& element, const char* name,
                                      bool may_be_empty) const {
  const auto found = element.attributes.find(name);
  if (found == element.attributes.end()) rules_.refuse(element, std::string("lacks ") + name);
  if (found->second.empty() && !may_be_empty) {
    rules_.refuse(element, std::string("has an empty ") + name);
  }
  return found->second;
}

std::size_t RuleCompiler::choice(const RuleElement& element, const char* name,
                                 std::initializer_list<std::string_view> choices,
                                 std::optional<std::size_t> absent) const {
  if (absent && !element.attributes.contains(name)) return *absent;
  if (const auto index = find_name(choices, lower_case(trim(text(element, name))))) return *index;
  std::string expected;
  for (const std::string_view one : choices)
    expected.append(expected.empty() ? "" : " or ").append(one);
  refuse_attribute(element, name, expected);
}

bool RuleCompiler::flag(const RuleElement& element, const char* name,
                        std::optional<bool> absent) const {
  return choice(element, name, {"false", "true"}, absent) == 1;
}

int RuleCompiler::integer(const RuleElement& element, const char* name) const {
  const std::optional<int> number = parse_int(text(element, name));
  if (!number) refuse_attribute(element, name, "a whole number");
  return *number;
}

void RuleCompiler::refuse_attribute(const RuleElement& element, const char* name,
                                    const std::string& expected) const {
  rules_.refuse(element, std::string("has ") + name + '=' + in_quotes(text(element, name)) +
                             ", which must be " + expected);
}

const std::vector<RuleElement>& RuleCompiler::children(const RuleElement& element,
                                                       std::size_t count) const {
  if (element.children.size() == count) return element.children;
  constexpr std::array kCounts{"no element", "one element", "two elements"};
  rules_.refuse(element, std::string("must hold ") + kCounts.at(count) + ", and holds " +
                             std::to_string(element.children.size()));
}

RuleEvent& RuleCompiler::named_event(const RuleElement& element) const {
  children(element, 0);
  RuleEvent* const event = evaluation_.find_event(text(element, "id"));
  if (event == nullptr) refuse_attribute(element, "id", "the id of a rule");
  return *event;
}

}  // namespace sinew::hal::sim
