// Changes to the language's own objects: Function, Math, String, Date and the errors.
#include <sinew/hal/text.hpp>

#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

// This does not use a standard distribution, because those differ between C++ libraries, and a seed
// must give the same run everywhere.
double random_fraction(Interpreter& interpreter) {
  return static_cast<double>(interpreter.program().random() >> 11) * 0x1p-53;
}

/// String.prototype.format(), which replaces each `{N}` for which there is an argument.
std::string format(HostCall& call) {
  Engine& engine = call.engine();
  const std::string pattern = engine.borrow(call.self).to_string();

  std::string text;
  for (std::string_view rest = pattern; !rest.empty();) {
    std::string_view after = rest.substr(1);
    const auto index = rest[0] == '{' ? hal::take_number<std::size_t>(after) : std::nullopt;
    if (index && *index < call.arguments.size() && hal::take_prefix(after, "}") &&
        !JS_IsUndefined(call.arguments[*index])) {
      text += engine.borrow(call.arguments[*index]).to_string();
      if (text.size() > engine.quota()->room())
        engine.throw_error(JS_ThrowRangeError, "string too long");
      rest = after;
    } else {
      text += rest[0];
      rest.remove_prefix(1);
    }
  }
  return text;
}

std::string function_text(HostCall& call) {
  const Value function = call.engine().borrow(call.self);
  return unedited(call.interpreter().function_to_string.call(function, {}).to_string());
}

double date_now(Interpreter& interpreter) { return interpreter.program().time(); }

constexpr auto kFunction = table(bind<function_text>("toString"));
constexpr auto kDate = table(bind<date_now>("now"));
constexpr auto kMath = table(bind<random_fraction>("random"));
constexpr auto kString = table(bind<format>("format"));

/// Puts a table's methods, which take no arguments, in place of standard ones.
void replace_methods(Interpreter& interpreter, const Value& object, api::Members with) {
  interpreter.hosts.add_members(object, {with});
  Engine& engine = interpreter.engine;
  for (const api::Member& member : with) {
    const Value method = object.get(member.name);
    method.define("length", engine.make(0), JS_PROP_CONFIGURABLE);
    method.define("name", engine.make(std::string_view(member.name)), JS_PROP_CONFIGURABLE);
  }
}

/// Replaces the Date constructor. `data` holds the original one, and the new Date.now.
JSValue construct_date(JSContext* context, JSValue target, int count, JSValue* arguments,
                       int /*magic*/, JSValue* data) {
  Engine& engine = Engine::of(context);
  return engine.callback([&] {
    const Value original = engine.borrow(data[0]);
    const Value present = engine.borrow(data[1]).call();
    if (!engine.borrow(target).is_function()) {
      return original.construct({&present, 1}).call_method("toString");
    }
    JSValue only = present.raw();
    return Value(engine, engine.enter([&] {
      return JS_CallConstructor2(context, data[0], target, std::max(count, 1),
                                 count > 0 ? arguments : &only);
    }));
  });
}

// The engine reads the system's clock for `new Date()`, and has no hook for another.
void install_date(Interpreter& interpreter, const Value& global) {
  Engine& engine = interpreter.engine;
  const Value original = global.get("Date");
  replace_methods(interpreter, original, kDate.members);
  const Value new_now = original.get("now");
  std::array data{original.raw(), new_now.raw()};
  Value date(engine, JS_NewCFunctionData(engine.context(), construct_date, 0, 0,
                                         static_cast<int>(data.size()), data.data()));
  JS_SetConstructorBit(engine.context(), date.raw(), 1);
  JS_SetConstructor(engine.context(), date.raw(), original.get("prototype").raw());
  for (const char* const name : {"length", "name"}) {
    date.define(name, original.get(name), JS_PROP_CONFIGURABLE);
  }
  for (const char* const name : {"now", "parse", "UTC"}) {
    date.define(name, original.get(name), Value::kHidden);
  }
  interpreter.define("Date", std::move(date));
}

// The engine throws its own InternalError when the stack or memory runs out. This makes it a
// RangeError, as programs expect.
void make_overflows_range_errors(const Value& global) {
  const Value range = global.get("RangeError").get("prototype");
  const Value internal = global.get("InternalError").get("prototype");
  JS_SetPrototype(global.engine().context(), internal.raw(), range.raw());
  internal.define("name", range.get("name"), Value::kHidden);
}

}  // namespace

void install_language(Interpreter& interpreter) {
  const Value global = interpreter.engine.global();
  replace_methods(interpreter, interpreter.hosts.function_prototype(), kFunction.members);
  replace_methods(interpreter, global.get("Math"), kMath.members);
  interpreter.hosts.add_members(global.get("String").get("prototype"), {kString.members});
  install_date(interpreter, global);
  make_overflows_range_errors(global);
  // Threads share no memory, and Atomics is the one part of the engine that takes a lock, which
  // preemption forbids.
  global.remove("Atomics");
  // A handler that interrupts a match could use compile() to free the code that the match is
  // running.
  global.get("RegExp").get("prototype").remove("compile");
}

}  // namespace sinew::js
