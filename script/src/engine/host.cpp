#include "engine/host.hpp"

#include <new>

namespace sinew::js {
namespace {

struct Classes {
  Classes() {
    JS_NewClassID(&object);
    JS_NewClassID(&method);
  }
  JSClassID object = 0;
  JSClassID method = 0;
};

const Classes& classes() {
  static const Classes ids;
  return ids;
}

bool same(const Host& a, const Host& b) {
  return a.device == b.device && a.method == b.method && a.interface.data() == b.interface.data();
}

}  // namespace

Hosts::Hosts(Session& session, Engine& engine, Value (*dispatch)(const Call&))
    : session_(session),
      engine_(engine),
      dispatch_(dispatch),
      object_prototype_(engine.global().get("Object").get("prototype")),
      function_prototype_(engine.global().get("Function").get("prototype")) {
  JSClassDef object{};
  object.class_name = "Object";
  JSClassDef method{};
  method.class_name = "Function";
  method.call = call;
  JSRuntime* const runtime = JS_GetRuntime(engine.context());
  if (JS_NewClass(runtime, classes().object, &object) < 0 ||
      JS_NewClass(runtime, classes().method, &method) < 0) {
    throw std::bad_alloc();
  }
}

Value Hosts::wrap(const Host& host) {
  std::vector<Value>& known = host.method != nullptr ? methods_ : objects_;
  for (const Value& value : known) {
    if (same(*unwrap(value), host)) return value;
  }
  if (host.method != nullptr) {
    return known.emplace_back(make(host, classes().method, function_prototype_));
  }
  Value object = make(host, classes().object, object_prototype_);
  add_methods(object, host, JS_PROP_C_W_E);
  return known.emplace_back(std::move(object));
}

const Host* Hosts::unwrap(const Value& value) noexcept {
  const JSClassID kind = JS_GetClassID(value.raw());
  if (kind != classes().object && kind != classes().method) return nullptr;
  return static_cast<const Entry*>(JS_GetOpaque(value.raw(), kind));
}

void Hosts::add_methods(const Value& object, const Host& host, int flags) {
  for (const Method& method : host.interface) {
    const Host bound{host.interface, host.device, &method};
    object.define(method.name, make(bound, classes().method, function_prototype_), flags);
  }
}

Value Hosts::make(const Host& host, JSClassID kind, const Value& prototype) {
  Value value(engine_, JS_NewObjectProtoClass(engine_.context(), prototype.raw(), kind));
  JS_SetOpaque(value.raw(), &entries_.emplace_back(Entry{host, this}));
  return value;
}

JSValue Hosts::call(JSContext* /*context*/, JSValue function, JSValue /*self*/, int count,
                    JSValue* arguments, int /*flags*/) {
  JSClassID kind = 0;
  const auto& entry = *static_cast<const Entry*>(JS_GetAnyOpaque(function, &kind));
  const Hosts& hosts = *entry.owner;
  return hosts.engine_.serve([&] {
    return hosts.dispatch_(
        {hosts.session_, hosts.engine_, entry, {arguments, static_cast<std::size_t>(count)}});
  });
}

}  // namespace sinew::js
