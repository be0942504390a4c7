// Makes the lazy globals of api/globals.hpp visible. An engine defines only those whose names occur
// in the program's file. Any other is looked up on demand, by the global object's prototype.
#include "api/globals.hpp"
#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

/// The lazy globals whose names occur in the file. They cannot be left to the prototype, because
/// `var M1 = brick.motor(M1)` would hide the prototype's M1 before reading it.
struct MentionedNames {
  /// `file` is null for direct commands, which may come to mention anything.
  explicit MentionedNames(const Source* file) : names(api::lazy_global_names()) {
    std::erase_if(names, [file](const std::string& name) {
      return file != nullptr && file->text().find(name) == std::string::npos;
    });
  }

  std::vector<std::string> names;
};

std::optional<Value> value_of(Interpreter& interpreter, const std::string& name) {
  const std::optional<api::LazyGlobal> global = api::find_lazy_global(interpreter, name);
  if (!global) return std::nullopt;
  if (const auto* text = std::get_if<std::string_view>(&*global))
    return interpreter.engine.make(*text);
  if (const auto* object = std::get_if<api::Object>(&*global))
    return interpreter.hosts.wrap(*object);
  return interpreter.engine.make(std::get<std::span<const std::string>>(*global));
}

/// The prototype's get_own_property(). Returns 1 if the name is a lazy global, 0 if it is not, and
/// -1 for an exception.
int look_up(JSContext* context, JSPropertyDescriptor* found, JSValue prototype, JSAtom key) {
  JSClassID kind = 0;
  Interpreter& interpreter = *static_cast<Interpreter*>(JS_GetAnyOpaque(prototype, &kind));
  Engine& engine = interpreter.engine;
  const JSValue value = engine.callback([&] {
    const Value name(engine, JS_AtomToValue(context, key));
    if (!JS_IsString(name.raw())) return engine.undefined();
    return value_of(interpreter, name.to_string()).value_or(engine.undefined());
  });
  if (JS_IsException(value)) return -1;
  if (JS_IsUndefined(value)) return 0;
  if (found != nullptr) {
    *found = {Value::kHidden, value, JS_UNDEFINED, JS_UNDEFINED};
  } else {
    JS_FreeValue(context, value);
  }
  return 1;
}

void install_prototype(Interpreter& interpreter) {
  static const JSClassID kind = quickjs::new_class_id();
  static JSClassExoticMethods methods = [] {
    JSClassExoticMethods only_one{};
    only_one.get_own_property = look_up;
    return only_one;
  }();
  JSClassDef definition{};
  definition.class_name = "Object";
  definition.exotic = &methods;
  Engine& engine = interpreter.engine;
  JSContext* const context = engine.context();
  checked(JS_NewClass(JS_GetRuntime(context), kind, &definition));
  const Value global = engine.global();
  const Value original(engine, JS_GetPrototype(context, global.raw()));
  const Value prototype(engine, JS_NewObjectProtoClass(context, original.raw(), kind));
  JS_SetOpaque(prototype.raw(), &interpreter);
  checked(JS_SetPrototype(context, global.raw(), prototype.raw()));
}

}  // namespace

void install_lazy_globals(Interpreter& interpreter) {
  LoadedProgram& program = interpreter.program();
  for (const std::string& name : program.state<MentionedNames>(program.source.get()).names) {
    if (std::optional<Value> value = value_of(interpreter, name)) interpreter.define(name, *value);
  }
  install_prototype(interpreter);
}

}  // namespace sinew::js
