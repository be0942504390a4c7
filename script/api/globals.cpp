// Defines the global names. The constants among them are the names of ports, and Linux's codes for
// keys and input events under TRIK's names.
#include "api/globals.hpp"

#include <algorithm>

#include "api/brick/devices.hpp"
#include "api/objects.hpp"

namespace sinew::api {
namespace {

constexpr auto kKeyCodes =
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
  Members members;
};

constexpr std::array kGroups{Group{"KeysEnum", kKeyCodes.members}, Group{"Events", kEvents.members},
                             Group{"MouseEventCodes", kMouse.members},
                             Group{"PadEventCodes", kPad.members}};

void call_host_function(Call& call, const script::HostFunction& function) {
  if (function.has_effects && call.caller.in_definition_pass()) return;
  call.give_datum(function.call(call.caller.thread(), call.take(As<script::Data>())));
}

constexpr auto kHostFunction =
    table<script::HostFunction>(bind<call_host_function>("hostFunction"));
constexpr auto kPhoto = table(bind<get_photo>("getPhoto"));

}  // namespace

void define_globals(Caller& caller, bool has_threads) {
  caller.define("script", {script_members()});
  caller.define("brick", {brick_members()});
  caller.define("getPhoto", {.member = kPhoto.members.data()});
  if (has_threads) caller.define("Threading", {threading_members()});
  for (const auto& [name, function] : caller.thread().options().functions) {
    caller.define(name, {.object = const_cast<script::HostFunction*>(&function),
                         .member = kHostFunction.members.data()});
  }
}

std::vector<std::string> lazy_global_names() {
  std::vector<std::string> names = ports();
  for (const Group& group : kGroups) names.emplace_back(group.name);
  names.insert(names.end(), {"mailbox", "gamepad"});
  return names;
}

std::optional<LazyGlobal> find_lazy_global(Caller& caller, const std::string& name) {
  const hal::Robot& robot = caller.thread().robot();
  if (std::ranges::binary_search(ports(), name)) return std::string_view(name);
  if (name == "aliases") return std::span(ports());
  if (name == "mailbox" && robot.find<hal::Mailbox>() != nullptr) return get_mailbox(caller);
  if (name == "gamepad" && robot.find<hal::Gamepad>() != nullptr) return get_gamepad(caller);
  const auto* const group = std::ranges::find(kGroups, name, &Group::name);
  if (group == kGroups.end()) return std::nullopt;
  return Object{group->members};
}

}  // namespace sinew::api
