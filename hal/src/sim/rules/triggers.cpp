// Compiles the triggers of rules.
#include <sinew/hal/text.hpp>

#include "sim/rules/compiler.hpp"

namespace sinew::hal::sim {
namespace {

/// Of the text of a <message> or a <log>, in which each place may have to be searched for a name.
constexpr std::size_t kLongestMessage = 4096;

}  // namespace

Trigger RuleCompiler::trigger(const RuleElement& element) {
  const std::string& tag = element.tag;
  Evaluation& state = evaluation_;
  if (tag == "trigger") return trigger(children(element, 1)[0]);
  if (tag == "triggers") return in_order(element.children);
  if (tag == "setup") return [&state, &event = named_event(element)] { state.arm(event); };
  if (tag == "drop") return [&event = named_event(element)] { event.is_armed = false; };
  if (tag == "setstate") return state_setter(element);
  if (tag == "message") return message(element, RuleNote::Kind::message);
  if (tag == "log") return message(element, RuleNote::Kind::log);
  if (tag == "setter") {
    return [&variable = state.variable(text(element, "name")), value = operands(element, 1)] {
      variable = value[0]();
    };
  }
  if (tag != "fail" && tag != "success") rules_.refuse(element, "is no trigger");
  children(element, 0);
  if (tag == "fail") return [&state, &reason = text(element, "message")] { state.fail(reason); };
  return [&state, deferred = flag(element, "deferred", false)] { state.succeed(deferred); };
}

Trigger RuleCompiler::in_order(std::span<const RuleElement> elements) {
  std::vector<Trigger> triggers;
  for (const RuleElement& element : elements) triggers.push_back(trigger(element));
  return [triggers = std::move(triggers)] {
    for (const Trigger& one : triggers) one();
  };
}

Trigger RuleCompiler::state_setter(const RuleElement& element) {
  std::string_view rest = text(element, "object");
  const auto& [name, object] = take_object(element, rest);
  const std::string& property = text(element, "property");
  if (object && rest.empty()) {
    const auto found = object->properties.find(property);
    if (found != object->properties.end() && found->second.set) {
      return [&set = found->second.set, value = operands(element, 1)] { set(value[0]()); };
    }
  }
  rules_.refuse(element, "sets " + in_quotes(text(element, "object") + '.' + property) +
                             ", which rules cannot change in this simulator");
}

// The text is split into its pieces here. So what a value holds, which may be a pupil's label, is
// never searched for further names.
Trigger RuleCompiler::message(const RuleElement& element, RuleNote::Kind kind) {
  std::map<std::string, std::shared_ptr<const Expression>, std::less<>> replacements;
  for (const RuleElement& child : element.children) {
    if (child.tag != "replace") rules_.refuse(child, "stands where only <replace> may");
    replacements['%' + text(child, "var") + '%'] =
        std::make_shared<const Expression>(expression(children(child, 1)[0]));
  }
  std::string_view rest = text(element, "text", true);
  if (rest.size() > kLongestMessage) rules_.refuse(element, "has more than 4,096 bytes of text");
  std::vector<Expression> pieces;
  while (!rest.empty()) {
    const auto replaced = replacements.find(rest.substr(0, rest.find('%', 1) + 1));
    const std::size_t brace = rest.find('}');
    std::size_t length = std::min(rest.find_first_of("%$", 1), rest.size());
    if (replaced != replacements.end()) {
      pieces.emplace_back([value = replaced->second] { return (*value)(); });
      length = replaced->first.size();
    } else if (rest.starts_with("${") && brace > 2 && brace != std::string_view::npos) {
      pieces.push_back(reference(element, rest.substr(2, brace - 2)));
      length = brace + 1;
    } else {
      pieces.emplace_back([plain = std::string(rest.substr(0, length))] { return plain; });
    }
    rest.remove_prefix(length);
  }
  return [&state = evaluation_, kind, pieces = std::move(pieces)] {
    std::string line;
    for (const Expression& piece : pieces) {
      if (line.size() < kLongestMessage) line += to_text(piece());
    }
    state.say(kind, line);
  };
}

}  // namespace sinew::hal::sim
