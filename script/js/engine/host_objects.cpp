// Creates the host objects of one engine, and passes their calls on.
#include "js/engine/host_objects.hpp"

#include <new>

namespace sinew::js {
namespace {

using api::Member;

struct Classes {
  JSClassID object = quickjs::new_class_id();
  JSClassID function = quickjs::new_class_id();
};

const Classes& classes() {
  static const Classes ids;
  return ids;
}

bool same(const api::Object& a, const api::Object& b) {
  return a.object == b.object && a.member == b.member && a.members.data() == b.members.data();
}

}  // namespace

HostObjects::HostObjects(api::Caller& caller, Engine& engine, Dispatch dispatch)
    : caller_(caller),
      engine_(engine),
      dispatch_(dispatch),
      object_prototype_(engine.global().get("Object").get("prototype")),
      function_prototype_(engine.global().get("Function").get("prototype")) {
  JSClassDef object{};
  object.class_name = "Object";
  object.finalizer = forget;
  object.gc_mark = mark;
  JSClassDef function = object;
  function.class_name = "Function";
  function.call = call;
  JSRuntime* const runtime = JS_GetRuntime(engine.context());
  if (JS_NewClass(runtime, classes().object, &object) < 0 ||
      JS_NewClass(runtime, classes().function, &function) < 0) {
    throw std::bad_alloc();
  }
}

Value HostObjects::wrap(const api::Object& host, HostReference::Part part) {
  if (host.owner) return make({host, part});
  if (host.members.empty() && host.member == nullptr) return engine_.null();
  for (const auto& [known, value] : known_) {
    if (same(*known, host) && known->part == part) return value;
  }
  const Value value = make({host, part});
  return known_.emplace_back(unwrap(value), value).second;
}

const HostReference* HostObjects::unwrap(const Value& value) noexcept {
  const JSClassID kind = JS_GetClassID(value.raw());
  if (kind != classes().object && kind != classes().function) return nullptr;
  return static_cast<const Entry*>(JS_GetOpaque(value.raw(), kind));
}

void HostObjects::add_members(const Value& object, const api::Object& host, int flags) {
  HostReference bound{host};
  for (const Member& member : host.members) {
    bound.member = &member;
    if (member.kind == Member::Kind::constant) {
      object.define(member.name, engine_.make(member.value), flags);
    } else if (member.kind == Member::Kind::property) {
      const Value accessor = make(bound);
      object.define_accessor(member.name, accessor, accessor);
    } else {
      object.define(member.name, make(bound), flags);
    }
  }
}

HostObjects::Counts HostObjects::count_references() const {
  Counts counts;
  for (const Entry& entry : entries_) {
    if (entry.owner) ++counts[entry.owner];
  }
  return counts;
}

HostObjects::Dependents HostObjects::collect_garbage_with(Dependents dependents) {
  if (dependents.empty()) return dependents;
  for (Entry& entry : entries_) {
    const auto found = dependents.find(entry.owner);
    if (found != dependents.end()) entry.dependent = Value(found->second).release();
  }
  dependents.clear();
  JS_RunGC(JS_GetRuntime(engine_.context()));
  for (Entry& entry : entries_) {
    Value dependent(engine_, std::exchange(entry.dependent, JS_UNDEFINED));
    if (JS_IsObject(dependent.raw())) dependents.try_emplace(entry.owner, std::move(dependent));
  }
  return dependents;
}

Value HostObjects::make(const HostReference& host) {
  const bool is_object = host.member == nullptr;
  Value value(engine_,
              JS_NewObjectProtoClass(engine_.context(),
                                     (is_object ? object_prototype_ : function_prototype_).raw(),
                                     is_object ? classes().object : classes().function));
  entries_.push_front({host, this});
  entries_.front().position = entries_.begin();
  JS_SetOpaque(value.raw(), &entries_.front());
  if (is_object) {
    add_members(value, host, JS_PROP_C_W_E);
  } else if (host.member->kind == Member::Kind::signal &&
             host.part == HostReference::Part::itself) {
    value.define("connect", make({host, HostReference::Part::connect}), Value::kHidden);
    value.define("disconnect", make({host, HostReference::Part::disconnect}), Value::kHidden);
  }
  return value;
}

JSValue HostObjects::call(JSContext* /*context*/, JSValue function, JSValue self, int count,
                          JSValue* arguments, int /*flags*/) {
  JSClassID kind = 0;
  const auto& entry = *static_cast<const Entry*>(JS_GetAnyOpaque(function, &kind));
  const HostObjects& hosts = *entry.hosts;
  return hosts.engine_.callback([&] {
    return hosts.dispatch_(hosts.caller_, entry, self,
                           {arguments, static_cast<std::size_t>(count)});
  });
}

void HostObjects::mark(JSRuntime* runtime, JSValue value, JS_MarkFunc* marker) noexcept {
  JSClassID kind = 0;
  if (const auto* const entry = static_cast<const Entry*>(JS_GetAnyOpaque(value, &kind))) {
    JS_MarkValue(runtime, entry->dependent, marker);
  }
}

void HostObjects::forget(JSRuntime* runtime, JSValue value) noexcept {
  const RunningEngine in_host(nullptr);
  JSClassID kind = 0;
  if (const auto* const entry = static_cast<const Entry*>(JS_GetAnyOpaque(value, &kind))) {
    JS_FreeValueRT(runtime, entry->dependent);
    entry->hosts->entries_.erase(entry->position);
  }
}

}  // namespace sinew::js
