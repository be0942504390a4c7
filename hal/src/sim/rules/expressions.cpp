// Compiles the values of rules: literals, arithmetic, variables, and the state of objects.
#include <cmath>
#include <sinew/hal/text.hpp>

#include "sim/rules/compiler.hpp"

namespace sinew::hal::sim {
namespace {

/// Studio renames this class in an old project, and fields of that age name it.
constexpr std::string_view kOldInfrared = "trik::robotModel::twoD::parts::TwoDInfraredSensor";
/// Of a path such as "robot1.display.labels.last.text".
constexpr std::size_t kLongestName = 4096;

struct Operator {
  std::string_view tag;
  std::size_t operands;
  std::int64_t (*apply)(std::int64_t, std::int64_t);
};

constexpr std::array<Operator, 7> kOperators{{
    {"minus", 1, [](std::int64_t a, std::int64_t) { return -a; }},
    {"abs", 1, [](std::int64_t a, std::int64_t) { return a < 0 ? -a : a; }},
    {"sum", 2, [](std::int64_t a, std::int64_t b) { return a + b; }},
    {"difference", 2, [](std::int64_t a, std::int64_t b) { return a - b; }},
    {"mul", 2, [](std::int64_t a, std::int64_t b) { return a * b; }},
    {"min", 2, [](std::int64_t a, std::int64_t b) { return std::min(a, b); }},
    {"max", 2, [](std::int64_t a, std::int64_t b) { return std::max(a, b); }},
}};

Expression constant(Value value) {
  if (const auto* const text = value.as<std::string>(); text != nullptr && *text == kOldInfrared) {
    value = std::string("twoDModel::robotModel::parts::RangeSensor");
  }
  return [value = std::move(value)] { return value; };
}

/// What is no point counts as the origin.
Pixel pixel_of(const Value& value) {
  const auto* const pixel = value.as<Pixel>();
  return pixel != nullptr ? *pixel : Pixel();
}

}  // namespace

Expression RuleCompiler::expression(const RuleElement& element) {
  const std::string& tag = element.tag;
  if (tag == "boundingrect")
    return [items = operands(element, 1)] { return bounding_rect(items[0]()); };
  if (tag == "distance") {
    return [ends = operands(element, 2)] {
      const Pixel from = pixel_of(ends[0]());
      const Pixel to = pixel_of(ends[1]());
      return std::hypot(1.0 * from.x - to.x, 1.0 * from.y - to.y);
    };
  }
  if (Expression result = arithmetic(element)) return result;
  Expression result = literal(element);
  if (tag == "variablevalue") result = variable_value(element, text(element, "name"));
  if (tag == "objectstate") result = object_state(element, text(element, "object"));
  if (tag == "typeof") {
    const auto found = objects_.find(text(element, "objectId"));
    result = constant(found != objects_.end() && found->second ? found->second->type : "undefined");
  }
  if (!result) rules_.refuse(element, "is no value");
  children(element, 0);
  return result;
}

// Empty if it is none.
Expression RuleCompiler::literal(const RuleElement& element) {
  if (element.tag == "bool") return constant(flag(element, "value"));
  if (element.tag == "int") return constant(integer(element, "value"));
  if (element.tag == "string") return constant(text(element, "value", true));
  if (element.tag != "double") return {};
  const std::optional<double> number = parse_double(text(element, "value"));
  if (!number) refuse_attribute(element, "value", "a number such as -12.5");
  return constant(*number);
}

// Empty if it is none.
Expression RuleCompiler::arithmetic(const RuleElement& element) {
  const auto* const found = std::ranges::find(kOperators, element.tag, &Operator::tag);
  if (found == kOperators.end()) return {};
  return [apply = found->apply, all = operands(element, found->operands)] {
    const int first = to_int(all[0]());
    return wrapped(apply(first, all.size() > 1 ? to_int(all[1]()) : 0));
  };
}

std::vector<Expression> RuleCompiler::operands(const RuleElement& element, std::size_t count) {
  std::vector<Expression> found;
  for (const auto& [name, written] : element.attributes) {
    if (name.starts_with('_')) found.push_back(attribute_operand(element, written));
  }
  if (found.empty()) {
    for (const RuleElement& child : children(element, count)) found.push_back(expression(child));
  } else if (found.size() != count || !element.children.empty()) {
    rules_.refuse(element, count == 1 ? "needs either the attribute _1 or one element"
                                      : "needs either the attributes _1 and _2 or two elements");
  }
  return found;
}

Expression RuleCompiler::attribute_operand(const RuleElement& element, const std::string& written) {
  std::string_view word = trim(written);
  if (word.size() > 3 && word.find('}') == word.size() - 1 && take_prefix(word, "${")) {
    return reference(element, word.substr(0, word.size() - 1));
  }
  const std::string lower = lower_case(word);
  if (lower == "true" || lower == "false") return constant(lower == "true");
  if (const std::optional<int> number = parse_int(word)) return constant(*number);
  if (const std::optional<double> number = parse_double(word)) return constant(*number);
  return constant(written);
}

Expression RuleCompiler::reference(const RuleElement& element, std::string_view path) {
  const std::string name(path.substr(0, path.find('.')));
  if (!sets(name)) return object_state(element, path);
  const Value& variable = evaluation_.variable(name);
  Expression otherwise = [&state = evaluation_, &element, name] {
    state.report_error(element, "the variable " + in_quotes(name) + " has no value yet");
    return Value();
  };
  if (objects_.contains(name)) otherwise = object_state(element, path);
  return [&variable, value = variable_value(element, path), otherwise = std::move(otherwise)] {
    return variable.is_set() ? value() : otherwise();
  };
}

// A variable that is not set is no error, since the order of events is hard to foresee.
Expression RuleCompiler::variable_value(const RuleElement& element, std::string_view path) {
  const std::string name(take_until(path, '.'));
  return with_properties(
      element, [&variable = evaluation_.variable(name)] { return variable; }, name, path);
}

Expression RuleCompiler::object_state(const RuleElement& element, std::string_view path) {
  const auto& [name, object] = take_object(element, path);
  if (!object) {
    return [&state = evaluation_, &element, cause = "there is no device on " + name] {
      state.report_error(element, cause);
      return Value();
    };
  }
  if (path.empty()) return constant(object.get());
  const std::string_view first = take_until(path, '.');
  const auto property = object->properties.find(first);
  if (property == object->properties.end()) {
    std::string known;
    for (const auto& [own, unused] : object->properties) known += ' ' + own;
    rules_.refuse(element, "names " + in_quotes(name + '.' + std::string(first)) +
                               ", which is no simulated device or property; " + in_quotes(name) +
                               " has the properties:" + (known.empty() ? " none" : known));
  }
  return with_properties(element, property->second.get, name + '.' + property->first, path);
}

const Objects::value_type& RuleCompiler::take_object(const RuleElement& element,
                                                     std::string_view& path) const {
  for (std::string_view name = path.substr(0, kLongestName); !name.empty();) {
    if (const auto found = objects_.find(name); found != objects_.end()) {
      path = trim_start(path.substr(name.size()), ".");
      return *found;
    }
    const std::size_t dot = name.rfind('.');
    name = name.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  rules_.refuse(element,
                "names " + in_quotes(path) + ", which is not in this field, or is not simulated");
}

Expression RuleCompiler::with_properties(const RuleElement& element, Expression start,
                                         std::string_view name, std::string_view rest) {
  if (rest.empty()) return start;
  if (rest.size() > kLongestName) rules_.refuse(element, "has a name of more than 4,096 bytes");
  return [&state = evaluation_, &element, start = std::move(start), first = std::string(name),
          path = std::string(rest)] {
    Value value = start();
    for (std::string_view left = path; !left.empty() && value.is_set();) {
      const std::size_t done = path.size() - left.size();
      const std::string_view property = take_until(left, '.');
      std::optional<Value> next = property_of(value, property);
      if (!next) {
        const std::string owner = done == 0 ? first : first + '.' + path.substr(0, done - 1);
        state.report_error(element, in_quotes(owner) + " has no " + in_quotes(property));
      }
      value = std::move(next).value_or(Value());
    }
    return value;
  };
}

}  // namespace sinew::hal::sim
