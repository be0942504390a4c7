// Converts and compares the values of grading rules.
#include "sim/rules/value.hpp"

#include <cmath>
#include <cstdio>
#include <sinew/hal/text.hpp>

namespace sinew::hal::sim {
namespace {

template <class Number>
std::optional<Number> parse_signed(std::string_view text) {
  text = trim(text);
  if (!text.starts_with("+-")) take_prefix(text, "+");
  return parse_number<Number>(text);
}

bool is_number(const Value& value) {
  return value.as<bool>() != nullptr || value.as<int>() != nullptr || value.as<double>() != nullptr;
}

bool is_same_number(double left, double right) {
  constexpr double kPrecision = 1e12;
  return left == right ||
         std::abs(left - right) * kPrecision <= std::min(std::abs(left), std::abs(right));
}

/// The shortest digits that give the number back. Qt writes an exponent below 0.0001, and from a
/// million on where that is shorter.
std::string text_of(double number) {
  std::array<char, 32> text{};
  char* const end = text.data() + text.size();
  return {text.data(), std::abs(number) < 1e6
                           ? std::to_chars(text.data(), end, number, std::chars_format::general).ptr
                           : std::to_chars(text.data(), end, number).ptr};
}

template <class T>
std::optional<Value> value_if(const std::optional<T>& parsed) {
  return parsed ? std::optional<Value>(*parsed) : std::nullopt;
}

/// `value` in the type of `model`. Only text converts to and from other types.
std::optional<Value> converted(const Value& value, const Value& model) {
  if (value.index() == model.index()) return value;
  if (model.as<std::string>() != nullptr && (is_number(value) || value.as<Color>() != nullptr)) {
    return to_text(value);
  }
  const auto* const text = value.as<std::string>();
  if (text == nullptr) return std::nullopt;
  if (model.as<bool>() != nullptr) return to_bool(value);
  if (model.as<int>() != nullptr) return value_if(parse_int(*text));
  if (model.as<double>() != nullptr) return value_if(parse_double(*text));
  return model.as<Color>() != nullptr ? value_if(parse_color(*text)) : std::nullopt;
}

bool is_same(const Shape& left, const Shape& right) {
  return left.kind == right.kind && left.numbers == right.numbers;
}
bool is_same(const List& left, const List& right) {
  return std::ranges::equal(*left, *right, are_equal);
}
bool is_same(double left, double right) { return is_same_number(left, right); }
bool is_same(const auto& left, const auto& right) { return left == right; }

}  // namespace

std::optional<int> parse_int(std::string_view text) { return parse_signed<int>(text); }

std::optional<double> parse_double(std::string_view text) {
  const std::optional<double> number = parse_signed<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

double to_double(const Value& value) {
  if (const auto* const flag = value.as<bool>()) return *flag ? 1 : 0;
  if (const auto* const number = value.as<int>()) return *number;
  if (const auto* const number = value.as<double>()) return *number;
  const auto* const text = value.as<std::string>();
  return text != nullptr ? parse_double(*text).value_or(0) : 0;
}

int to_int(const Value& value) {
  if (const auto* const text = value.as<std::string>()) return parse_int(*text).value_or(0);
  constexpr double kLargest = 1e18;
  const double rounded = std::floor(to_double(value) + 0.5);
  return wrapped(static_cast<std::int64_t>(std::clamp(rounded, -kLargest, kLargest)));
}

bool to_bool(const Value& value) {
  const auto* const text = value.as<std::string>();
  if (text == nullptr) return to_double(value) != 0;
  return !text->empty() && *text != "0" && lower_case(*text) != "false";
}

std::string to_text(const Value& value) {
  if (const auto* const text = value.as<std::string>()) return *text;
  if (const auto* const flag = value.as<bool>()) return *flag ? "true" : "false";
  if (const auto* const number = value.as<int>()) return std::to_string(*number);
  if (const auto* const number = value.as<double>()) return text_of(*number);
  std::array<char, 8> name{};
  if (const auto* const color = value.as<Color>()) {
    std::snprintf(name.data(), name.size(), "#%02x%02x%02x", color->red, color->green, color->blue);
  }
  return name.data();
}

bool are_equal(const Value& left, const Value& right) {
  if (is_number(left) && is_number(right)) return is_same_number(to_double(left), to_double(right));
  if (left.index() != right.index()) {
    const std::optional<Value> other = converted(right, left);
    return other && are_equal(left, *other);
  }
  return std::visit([&]<class T>(const T& own) { return is_same(own, *right.as<T>()); },
                    static_cast<const Value::variant&>(left));
}

// What is neither equal nor numeric is ordered as text, in which an unset value is empty.
std::strong_ordering compare(const Value& left, const Value& right) {
  if (are_equal(left, right)) return std::strong_ordering::equal;
  const Value other = converted(right, left).value_or(right);
  if (is_number(left) && is_number(other)) {
    return to_double(left) < to_double(other) ? std::strong_ordering::less
                                              : std::strong_ordering::greater;
  }
  const std::strong_ordering order = lower_case(to_text(left)) <=> lower_case(to_text(other));
  if (order != std::strong_ordering::equal) return order;
  return left.index() < right.index() ? std::strong_ordering::less : std::strong_ordering::greater;
}

}  // namespace sinew::hal::sim
