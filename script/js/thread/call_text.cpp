#include "js/thread/call_text.hpp"

#include "source/utf8.hpp"

namespace sinew::js {
namespace {

/// Enough to tell one call from another.
constexpr std::size_t kMostArguments = 8;
constexpr std::size_t kLongestArgument = 40;

std::string argument_text(const Value& value) {
  if (value.is_function()) return "function";
  if (JS_IsObject(value.raw())) return value.is_array() ? "[…]" : "{…}";
  if (JS_IsSymbol(value.raw())) return "symbol";
  std::string text = shortened(value.to_string(), kLongestArgument);
  if (!JS_IsString(value.raw())) return text;
  // As a literal, so that no line end or escape sequence in it acts on the report.
  Engine& engine = value.engine();
  const Value cut = engine.make(text);
  return Value(engine, JS_JSONStringify(engine.context(), cut.raw(), JS_UNDEFINED, JS_UNDEFINED))
      .to_string();
}

}  // namespace

std::string call_text(Engine& engine, std::string_view function,
                      std::span<const JSValue> arguments) {
  std::string text(function);
  text += '(';
  for (std::size_t i = 0; i < arguments.size() && i <= kMostArguments; ++i) {
    if (i > 0) text += ", ";
    text += i < kMostArguments ? argument_text(engine.borrow(arguments[i])) : "…";
  }
  return text += ')';
}

std::string call_text(const Call& call) {
  std::string text = call_text(call.engine, call.host.member->name, call.arguments);
  if (const auto port = call.host.member->port) text.append(" on ").append(port(call.host.object));
  return text;
}

}  // namespace sinew::js
