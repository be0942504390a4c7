// Changes to the language's own objects.
#include <charconv>

#include "api/binding.hpp"
#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

// The standard distributions differ between libraries, and a seed must give one run everywhere.
double random_fraction(Session& session) {
  return static_cast<double>(session.shared().random() >> 11) * 0x1p-53;
}

/// Replaces each `{N}` for which there is an argument.
std::string format(const This& self, const Rest& values) {
  const std::string pattern = self.to_string();
  const char* const last = pattern.data() + pattern.size();
  Share share(self.engine().allowance());
  std::string text;
  for (const char* next = pattern.data(); next != last; ++next) {
    std::size_t index = values.size();
    const char* const end = *next == '{' ? std::from_chars(next + 1, last, index).ptr : next;
    if (*end == '}' && index < values.size() && !JS_IsUndefined(values[index].raw())) {
      text += values[index].to_string();
      if (!share.has_room(text.size())) self.engine().throw_range_error("string too long");
      next = end;
    } else {
      text += *next;
    }
  }
  return text;
}

std::string function_text(Session& session, const This& self) {
  return unedited(session.edited_text_of(self).to_string());
}

constexpr auto kFunction = table(bind<function_text>("toString"));
constexpr auto kDate = table(bind<clock_time>("now"));
constexpr auto kMath = table(bind<random_fraction>("random"));
constexpr auto kString = table(bind<format>("format"));

/// Puts a table's methods, which take no arguments, in place of standard ones.
template <std::size_t Size>
void replace_methods(Session& session, const Value& object, const Table<NoObject, Size>& with) {
  extend(session, object, with);
  Engine& engine = session.engine();
  for (const Member& member : with.members) {
    const Value method = object.get(member.name);
    method.define("length", engine.make(0), JS_PROP_CONFIGURABLE);
    method.define("name", engine.make(std::string_view(member.name)), JS_PROP_CONFIGURABLE);
  }
}

/// Stands in for Date. `data` holds the original and the new Date.now.
JSValue construct_date(JSContext* context, JSValue target, int count, JSValue* arguments,
                       int /*magic*/, JSValue* data) {
  Engine& engine = Engine::of(context);
  return engine.serve([&] {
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
void install_date(Session& session, const Value& global) {
  Engine& engine = session.engine();
  const Value original = global.get("Date");
  replace_methods(session, original, kDate);
  const Value date_now = original.get("now");
  std::array data{original.raw(), date_now.raw()};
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
  session.define("Date", std::move(date));
}

// The engine has an error of its own for running out of stack or memory.
void make_overflows_range_errors(const Value& global) {
  const Value range = global.get("RangeError").get("prototype");
  const Value internal = global.get("InternalError").get("prototype");
  JS_SetPrototype(global.engine().context(), internal.raw(), range.raw());
  internal.define("name", range.get("name"), Value::kHidden);
}

}  // namespace

void install_language(Session& session) {
  const Value global = session.engine().global();
  replace_methods(session, session.hosts().function_prototype(), kFunction);
  replace_methods(session, global.get("Math"), kMath);
  extend(session, global.get("String").get("prototype"), kString);
  install_date(session, global);
  make_overflows_range_errors(global);
  // Threads share no memory, and it is the one part of the engine that takes a lock.
  global.remove("Atomics");
  // A handler could use it to free the code of the very match that it has interrupted.
  global.get("RegExp").get("prototype").remove("compile");
}

}  // namespace sinew::js
