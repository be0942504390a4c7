// The global names: print, `script`, the ports, and the run's own clock and random numbers.
#include <algorithm>
#include <array>
#include <sinew/sleep.hpp>

#include "api/api.hpp"
#include "api/binding.hpp"
#include "js/marks.hpp"

namespace sinew::js {
namespace {

std::string print(Session& session, const Rest& values) {
  std::string text;
  for (const Value& value : values) append_printed(text, value);
  text += '\n';
  if (!session.defining()) session.thread().print(text);
  return text;
}

Value resolve_main(Session& session, Value callee, bool closing) {
  return session.resolve_main(std::move(callee), closing);
}

void note_entry(Session& session, int place) { session.note_entry(place); }
Value note_throw(Session& session) { return session.note_throw(); }

void pause(int milliseconds) { sleep_for(std::chrono::milliseconds(milliseconds)); }
double clock_time(Session& session) { return session.shared().time(); }
void quit(Session& session) { session.thread().quit(); }

// The standard distributions differ between libraries, and a seed must give one run everywhere.
double random_fraction(Session& session) {
  return static_cast<double>(session.shared().random() >> 11) * 0x1p-53;
}

int random_between(Session& session, int first, int second) {
  const auto [low, high] = std::minmax<std::int64_t>({first, second});
  const std::uint64_t offset =
      session.shared().random() % static_cast<std::uint64_t>(high - low + 1);
  return static_cast<int>(low + static_cast<std::int64_t>(offset));
}

constexpr std::array kGlobal{
    bind<print>("print"),
    bind<resolve_main>(kMainHook),
    bind<note_entry>(kEntryHook, InPass::skipped),
    bind<note_throw>(kThrowHook),
};

constexpr std::array kScript{
    bind<pause>("wait", InPass::skipped),
    bind<clock_time>("time"),
    bind<random_between>("random"),
    bind<quit>("quit", InPass::skipped),
};

constexpr std::array kDate{bind<clock_time>("now")};
constexpr std::array kMath{bind<random_fraction>("random")};

std::vector<std::string> list_ports() {
  struct Series {
    const char* prefix;
    int count;
  };
  constexpr std::array kSeries{Series{"A", 6},
                               Series{"D", 3},
                               Series{"F", 1},
                               Series{"M", 4},
                               Series{"S", 6},
                               Series{"E", 4},
                               Series{"B", 4},
                               Series{"C", 3},
                               Series{"T", 3},
                               Series{"W", 4},
                               Series{"SS", 14},
                               Series{"video", 2},
                               Series{"TEMP_DHT11_", 14},
                               Series{"TEMP_DHT22_", 14},
                               Series{"HUM_DHT11_", 14},
                               Series{"HUM_DHT22_", 14}};
  std::vector<std::string> ports;
  for (const Series& series : kSeries) {
    for (int i = 1; i <= series.count; ++i) ports.push_back(series.prefix + std::to_string(i));
  }
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (int bus = 1; bus <= 7; ++bus) {
    for (std::size_t address = 0x11; address <= 0x20; ++address) {
      ports.push_back('U' + std::to_string(bus) + "_0x" + kDigits[address / 16] +
                      kDigits[address % 16]);
    }
  }
  return ports;
}

void install_ports(const Value& global) {
  static const std::vector<std::string> ports = list_ports();
  Engine& engine = global.engine();
  for (const std::string& port : ports) {
    global.define(port, {engine, JS_NewAtomString(engine.context(), port.c_str())}, Value::kHidden);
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
void install_date(Hosts& hosts, const Value& global) {
  Engine& engine = global.engine();
  const Value original = global.get("Date");
  const Value date_now = hosts.wrap({.interface = kDate, .method = kDate.data()});
  std::array data{original.raw(), date_now.raw()};
  Value date(engine, JS_NewCFunctionData(engine.context(), construct_date, 0, 0,
                                         static_cast<int>(data.size()), data.data()));
  JS_SetConstructorBit(engine.context(), date.raw(), 1);
  JS_SetConstructor(engine.context(), date.raw(), original.get("prototype").raw());
  for (const char* const name : {"name", "parse", "UTC"}) {
    date.define(name, original.get(name), Value::kHidden);
  }
  date.define("now", date_now, Value::kHidden);
  global.define("Date", std::move(date), Value::kHidden);
}

}  // namespace

void install_api(Session& session) {
  Hosts& hosts = session.hosts();
  const Value global = session.engine().global();
  hosts.add_methods(global, {kGlobal}, Value::kHidden);
  global.define("script", hosts.wrap({kScript}), Value::kHidden);
  global.define("brick", hosts.wrap({kBrick}), Value::kHidden);
  global.define("Threading", hosts.wrap({kThreading}), Value::kHidden);
  hosts.add_methods(global.get("Math"), {kMath}, Value::kHidden);
  install_date(hosts, global);
  install_ports(global);
}

}  // namespace sinew::js
