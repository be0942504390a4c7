// Compiles the conditions of rules.
#include <sinew/hal/text.hpp>

#include "sim/rules/compiler.hpp"

namespace sinew::hal::sim {

Condition RuleCompiler::condition(const RuleElement& element, RuleEvent& event) {
  const std::string& tag = element.tag;
  if (tag == "condition") return condition(children(element, 1)[0], event);
  if (tag == "conditions") return glued(element, event);
  if (tag == "not") return std::not_fn(condition(children(element, 1)[0], event));
  if (tag == "using") return with_triggers(element, event);
  if (tag == "equals" || tag.starts_with("notequal")) {
    return [both = operands(element, 2), wanted = tag == "equals"] {
      return are_equal(both[0](), both[1]()) == wanted;
    };
  }
  if (tag == "less") return comparison(element, true, false, false);
  if (tag == "notgreater") return comparison(element, true, true, false);
  if (tag == "notless") return comparison(element, false, true, true);
  if (tag == "greater") return comparison(element, false, false, true);
  if (tag == "settedup" || tag == "dropped") {
    return [&other = named_event(element), wanted = tag == "settedup"] {
      return other.is_armed == wanted;
    };
  }
  if (tag != "true" && tag != "inside" && tag != "timer") rules_.refuse(element, "is no condition");
  children(element, 0);
  if (tag == "true") return [] { return true; };
  if (tag == "inside") return inside(element);
  return timer(std::chrono::milliseconds(integer(element, "timeout")),
               flag(element, "forceDropOnTimeout", true), event);
}

// The parts are evaluated in order, and only as far as needed.
Condition RuleCompiler::glued(const RuleElement& element, RuleEvent& event) {
  const bool needs_all = choice(element, "glue", {"and", "or"}) == 0;
  if (element.children.empty()) rules_.refuse(element, "holds no condition");
  std::vector<Condition> parts;
  parts.reserve(element.children.size());
  for (const RuleElement& child : element.children) parts.push_back(condition(child, event));
  return [needs_all, parts = std::move(parts)] {
    for (const Condition& part : parts) {
      if (part() != needs_all) return !needs_all;
    }
    return needs_all;
  };
}

Condition RuleCompiler::comparison(const RuleElement& element, bool less, bool equal,
                                   bool greater) {
  return [less, equal, greater, both = operands(element, 2)] {
    const std::strong_ordering order = compare(both[0](), both[1]());
    return std::is_lt(order) ? less : std::is_gt(order) ? greater : equal;
  };
}

Condition RuleCompiler::inside(const RuleElement& element) {
  const auto zone = objects_.find(text(element, "regionId"));
  if (zone == objects_.end() || !zone->second || zone->second->region == nullptr) {
    refuse_attribute(element, "regionId", "the id of a region");
  }
  const Region& region = *zone->second->region;
  std::string_view rest = text(element, "objectId");
  const auto& [name, owner] = take_object(element, rest);
  const Object* const object = owner.get();
  if (!rest.empty() || (object != nullptr && !object->point)) {
    refuse_attribute(element, "objectId", "the robot, one of its devices, or a thing in the world");
  }
  const std::size_t part = choice(element, "objectPoint", {"center", "all", "any"}, 0);
  if (object == nullptr) {
    return [&state = evaluation_, &element, cause = "there is no device on " + name] {
      state.report_error(element, cause);
      return false;
    };
  }
  if (part == 0) return [&region, object] { return contains(region, object->point()); };
  if (part == 1) return [&region, object] { return contains_all(region, object->outline()); };
  return [&region, object] { return contains_any(region, object->outline()); };
}

Condition RuleCompiler::with_triggers(const RuleElement& element, RuleEvent& event) {
  Condition result;
  std::vector<Trigger> triggers;
  for (const RuleElement& child : element.children) {
    if (child.tag != "return") {
      triggers.push_back(trigger(child));
    } else if (result) {
      rules_.refuse(child, "comes a second time in its <using>");
    } else {
      result = condition(children(child, 1)[0], event);
    }
  }
  if (!result) rules_.refuse(element, "lacks a <return>");
  return [triggers = std::move(triggers), result = std::move(result)] {
    for (const Trigger& one : triggers) one();
    return result();
  };
}

// An event that its timer drops can still fire this once.
Condition RuleCompiler::timer(Duration timeout, bool drops, RuleEvent& event) {
  return [&state = evaluation_, &event, timeout, drops] {
    const bool is_over = state.clock() - event.armed_at >= timeout;
    if (is_over && drops) event.is_armed = false;
    return is_over;
  };
}

}  // namespace sinew::hal::sim
