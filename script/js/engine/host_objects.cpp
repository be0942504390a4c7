#include "js/engine/host_objects.hpp"

#include <new>

namespace sinew::js {
namespace {

struct Classes {
  JSClassID object = new_class_id();
  JSClassID function = new_class_id();
};

const Classes& classes() {
  static const Classes ids;
  return ids;
}

bool same(const Host& a, const Host& b) {
  return a.object == b.object && a.member == b.member && a.part == b.part &&
         a.interface.data() == b.interface.data();
}

Host part_of(Host signal, Host::Part part) {
  signal.part = part;
  return signal;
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

Value Hosts::wrap(const Host& host) {
  if (host.owner) return make(host);
  for (const auto& [known, value] : known_) {
    if (same(*known, host)) return value;
  }
  const Value value = make(host);
  return known_.emplace_back(unwrap(value), value).second;
}

const Host* Hosts::unwrap(const Value& value) noexcept {
  const JSClassID kind = JS_GetClassID(value.raw());
  if (kind != classes().object && kind != classes().function) return nullptr;
  return static_cast<const Entry*>(JS_GetOpaque(value.raw(), kind));
}

void Hosts::add_members(const Value& object, const Host& host, int flags) {
  Host bound = host;
  for (const Member& member : host.interface) {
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

Hosts::Counts Hosts::count_references() const {
  Counts counts;
  for (const Entry& entry : entries_) {
    if (entry.owner) ++counts[entry.owner];
  }
  return counts;
}

Hosts::Loans Hosts::collect_garbage_with(Loans loans) {
  if (loans.empty()) return loans;
  for (Entry& entry : entries_) {
    const auto found = loans.find(entry.owner);
    if (found != loans.end()) entry.loan = Value(found->second).release();
  }
  loans.clear();
  JS_RunGC(JS_GetRuntime(engine_.context()));
  for (Entry& entry : entries_) {
    Value loan(engine_, std::exchange(entry.loan, JS_UNDEFINED));
    if (JS_IsObject(loan.raw())) loans.try_emplace(entry.owner, std::move(loan));
  }
  return loans;
}

Value Hosts::make(const Host& host) {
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
  } else if (host.member->kind == Member::Kind::signal && host.part == Host::Part::itself) {
    value.define("connect", make(part_of(host, Host::Part::connect)), Value::kHidden);
    value.define("disconnect", make(part_of(host, Host::Part::disconnect)), Value::kHidden);
  }
  return value;
}

JSValue Hosts::call(JSContext* /*context*/, JSValue function, JSValue self, int count,
                    JSValue* arguments, int /*flags*/) {
  JSClassID kind = 0;
  const auto& entry = *static_cast<const Entry*>(JS_GetAnyOpaque(function, &kind));
  const Hosts& hosts = *entry.hosts;
  return hosts.engine_.serve([&] {
    return hosts.dispatch_(
        {hosts.session_, hosts.engine_, entry, self, {arguments, static_cast<std::size_t>(count)}});
  });
}

void Hosts::mark(JSRuntime* runtime, JSValue value, JS_MarkFunc* marker) noexcept {
  JSClassID kind = 0;
  if (const auto* const entry = static_cast<const Entry*>(JS_GetAnyOpaque(value, &kind))) {
    JS_MarkValue(runtime, entry->loan, marker);
  }
}

void Hosts::forget(JSRuntime* runtime, JSValue value) noexcept {
  const Inside ours(nullptr);
  JSClassID kind = 0;
  if (const auto* const entry = static_cast<const Entry*>(JS_GetAnyOpaque(value, &kind))) {
    JS_FreeValueRT(runtime, entry->loan);
    entry->hosts->entries_.erase(entry->position);
  }
}

}  // namespace sinew::js
