// The names of ports, and Linux's codes for keys and input events under TRIK's names.
//
// There are hundreds, and they would take a fifth of every thread's memory. So an engine gets only
// those that its file mentions. Any other is found through the global object's prototype.
#include <algorithm>

#include "api/binding.hpp"
#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

constexpr auto kKeys =
    table(constant("Left", 105), constant("Up", 103), constant("Down", 108), constant("Enter", 28),
          constant("Right", 106), constant("Power", 116), constant("Esc", 1));

constexpr auto kEvents = table(constant("Sync", 0), constant("Key", 1), constant("Relative", 2),
                               constant("Absolute", 3), constant("Misc", 4));

constexpr auto kMouse =
    table(constant("X", 0), constant("Y", 1), constant("Wheel", 8), constant("LeftBtn", 272),
          constant("RightBtn", 273), constant("MiddleBtn", 274));

constexpr auto kPad = table(
    constant("BtnA", 304), constant("BtnB", 305), constant("BtnC", 306), constant("BtnX", 307),
    constant("BtnY", 308), constant("BtnZ", 309), constant("BtnTL", 310), constant("BtnTR", 311),
    constant("BtnTL2", 312), constant("BtnTR2", 313), constant("BtnSelect", 314),
    constant("BtnStart", 315), constant("X", 0), constant("Y", 1), constant("Z", 2),
    constant("Rx", 3), constant("Ry", 4), constant("Rz", 5), constant("Throttle", 6),
    constant("Rudder", 7), constant("Wheel", 8), constant("Gas", 9), constant("Break", 10),
    constant("Hat0X", 16), constant("Hat0Y", 17), constant("Hat1X", 18), constant("Hat1Y", 19));

std::vector<std::string> list_ports() {
  std::vector<std::string> ports{"video0"};  // the older name of video1
  const auto add = [&](int count, std::initializer_list<const char*> prefixes) {
    for (const char* const prefix : prefixes) {
      for (int i = 1; i <= count; ++i) ports.push_back(prefix + std::to_string(i));
    }
  };
  add(1, {"F"});
  add(2, {"video"});
  add(3, {"D", "C", "T"});
  add(4, {"M", "E", "B", "W"});
  add(6, {"A", "S"});
  add(14, {"SS", "TEMP_DHT11_", "TEMP_DHT22_", "HUM_DHT11_", "HUM_DHT22_"});
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (int bus = 1; bus <= 7; ++bus) {
    for (std::size_t address = 0x11; address <= 0x20; ++address) {
      ports.push_back('U' + std::to_string(bus) + "_0x" + kDigits[address / 16] +
                      kDigits[address % 16]);
    }
  }
  std::ranges::sort(ports);
  return ports;
}

const std::vector<std::string>& ports() {
  static const std::vector<std::string> sorted = list_ports();
  return sorted;
}

struct Group {
  std::string_view name;
  Interface members;
};

constexpr std::array kGroups{Group{"KeysEnum", kKeys.members}, Group{"Events", kEvents.members},
                             Group{"MouseEventCodes", kMouse.members},
                             Group{"PadEventCodes", kPad.members}};

std::optional<Value> value_of(Session& session, const std::string& name) {
  if (std::ranges::binary_search(ports(), name)) return session.engine().make(name);
  if (name == "aliases") return session.engine().make(ports());
  const auto* const group = std::ranges::find(kGroups, name, &Group::name);
  if (group == kGroups.end()) return std::nullopt;
  return session.hosts().wrap({group->members});
}

/// `var M1 = brick.motor(M1)` would hide the prototype's M1 before reading it.
struct Mentioned {
  /// Direct commands may come to mention anything.
  explicit Mentioned(const Source* file) {
    const auto add = [&](std::string_view name) {
      if (file == nullptr || file->text().find(name) != std::string::npos) names.emplace_back(name);
    };
    std::ranges::for_each(ports(), add);
    std::ranges::for_each(kGroups, add, &Group::name);
  }

  std::vector<std::string> names;
};

int look_up(JSContext* context, JSPropertyDescriptor* found, JSValue prototype, JSAtom key) {
  JSClassID kind = 0;
  Session& session = *static_cast<Session*>(JS_GetAnyOpaque(prototype, &kind));
  Engine& engine = session.engine();
  const JSValue value = engine.serve([&] {
    const Value name(engine, JS_AtomToValue(context, key));
    if (!JS_IsString(name.raw())) return engine.undefined();
    return value_of(session, name.to_string()).value_or(engine.undefined());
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

void install_prototype(Session& session) {
  static const JSClassID kind = new_class_id();
  static JSClassExoticMethods methods = [] {
    JSClassExoticMethods only_one{};
    only_one.get_own_property = look_up;
    return only_one;
  }();
  JSClassDef definition{};
  definition.class_name = "Object";
  definition.exotic = &methods;
  Engine& engine = session.engine();
  JSContext* const context = engine.context();
  checked(JS_NewClass(JS_GetRuntime(context), kind, &definition));
  const Value global = engine.global();
  const Value original(engine, JS_GetPrototype(context, global.raw()));
  const Value prototype(engine, JS_NewObjectProtoClass(context, original.raw(), kind));
  JS_SetOpaque(prototype.raw(), &session);
  checked(JS_SetPrototype(context, global.raw(), prototype.raw()));
}

}  // namespace

void install_constants(Session& session) {
  Shared& shared = session.shared();
  for (const std::string& name : shared.state<Mentioned>(shared.source.get()).names) {
    session.define(name, value_of(session, name).value_or(session.engine().undefined()));
  }
  install_prototype(session);
}

}  // namespace sinew::js
