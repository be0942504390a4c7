// How print() shows values, which is how TRIK's runtime does.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

/// The deepest nesting that is printed. Nobody could read more, and the recursion must fit in the
/// stack that JavaScript leaves to the host.
constexpr std::size_t kMaxDepth = 64;
/// Room for a photo many times over. A limit is needed because a sparse array can have a length of
/// four billion.
constexpr std::size_t kMaxTextSize = std::size_t{16} << 20;

// Uses the shorter of the fixed and the exponent form. 32-bit integers, and fractions down to
// 0.0001, are always in the fixed form.
void append_number(std::string& text, double number) {
  if (std::isnan(number)) number = std::abs(number);
  if (number == 0) number = 0;  // not "-0"
  const bool is_integer =
      number >= INT32_MIN && number <= INT32_MAX && number == std::trunc(number);
  const bool fixed = is_integer || (std::abs(number) >= 1e-4 && std::abs(number) < 1);
  std::array<char, 32> digits{};
  char* const last = digits.data() + digits.size();
  text.append(digits.data(),
              fixed ? std::to_chars(digits.data(), last, number, std::chars_format::fixed).ptr
                    : std::to_chars(digits.data(), last, number).ptr);
}

bool is_date(const Value& value) {
  Engine& engine = value.engine();
  static const JSClassID date = JS_GetClassID(Value(engine, JS_NewDate(engine.context(), 0)).raw());
  return JS_GetClassID(value.raw()) == date;
}

void append_date(std::string& text, const Value& date) {
  if (std::isnan(date.to_number())) return;
  const auto part = [&](const char* getter) { return date.call_method(getter).to_int(); };
  std::array<char, 96> buffer{};
  std::snprintf(buffer.data(), buffer.size(), "%04d-%02d-%02dT%02d:%02d:%02d.%03d",
                part("getFullYear"), part("getMonth") + 1, part("getDate"), part("getHours"),
                part("getMinutes"), part("getSeconds"), part("getMilliseconds"));
  text += buffer.data();
}

/// `enclosing` holds the arrays that are being printed. One that contains itself shows nothing.
void append(std::string& text, const Value& value, std::vector<Value>& enclosing) {
  if (text.size() > kMaxTextSize)
    value.engine().throw_error(JS_ThrowRangeError, "too much to print at once");
  const JSValue raw = value.raw();
  if (JS_IsNumber(raw)) return append_number(text, value.to_number());
  if (JS_IsNull(raw) || JS_IsUndefined(raw) || JS_IsSymbol(raw)) return;
  if (!JS_IsObject(raw)) {
    text += value.to_string();
    return;
  }
  if (is_date(value)) return append_date(text, value);
  const auto is_this = [&](const Value& outer) { return outer.same_as(value); };
  if (!value.is_array() || std::ranges::any_of(enclosing, is_this)) return;

  if (enclosing.size() == kMaxDepth)
    value.engine().throw_error(JS_ThrowRangeError, "too deep an array to print");
  enclosing.push_back(value);
  text += '[';
  for (std::uint32_t i = 0, length = value.length(); i < length; ++i) {
    if (i > 0) text += ", ";
    append(text, value.at(i), enclosing);
  }
  text += ']';
  enclosing.pop_back();
}

}  // namespace

void append_printed(std::string& text, const Value& value) {
  std::vector<Value> enclosing;
  append(text, value, enclosing);
}

std::string inspect(const Value& value) {
  Engine& engine = value.engine();
  if (value.is_function()) return "[function]";
  const bool is_error = quickjs::is_error(engine.context(), value.raw());
  const bool is_data = JS_IsString(value.raw()) || (JS_IsObject(value.raw()) && !is_error);
  // A device shows its members. JSON refuses cycles and big integers.
  const char* const show = HostObjects::unwrap(value) != nullptr
                               ? "(v => `{${Object.keys(v).join(', ')}}`)"
                           : is_data ? "(v => { try { return v instanceof RegExp ? `${v}` : "
                                       "JSON.stringify(v) } catch { return `${v}` } })"
                                     : "String";
  return engine.evaluate(show).call({&value, 1}).to_string();
}

}  // namespace sinew::js
