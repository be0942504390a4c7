// `brick.eventDevice(path)`: a Linux input device, such as a mouse or a joystick.
//
// One task reads each open device into a feed, from which its signals come.
#include <sinew/cancel.hpp>
#include <sinew/hal/bus/evdev.hpp>

#include "api/brick/devices.hpp"
#include "api/brick/signal_router.hpp"

namespace sinew::api {
namespace {

using InputFeed = hal::Feed<hal::InputEvent>;

/// The events that a signal is for: all of them (empty), one type, or one type and one code.
using EventFilter = std::vector<int>;

/// A handler's arguments are the event's fields, without those that the filter fixes.
std::optional<script::Data> describe_input(const EventFilter& filter,
                                           const hal::InputEvent& event) {
  const std::array all{event.type, event.code, event.value,
                       pack_stamp(event.time.time_since_epoch())};
  if (!std::equal(filter.begin(), filter.end(), all.begin())) return std::nullopt;
  return script::Data(all.begin() + filter.size(), all.end());
}

using InputSignals = SignalRouter<EventFilter, hal::InputEvent, describe_input>;

/// What a program holds: an open device's signals, and the filter that it has chosen so far.
struct InputEvents {
  [[nodiscard]] SharedSignal signal() const { return signals->signal(filter); }

  std::shared_ptr<InputSignals> signals;
  EventFilter filter{};
};

/// An open input device, and the task that reads it. The constructor throws std::system_error.
class OpenInput {
 public:
  explicit OpenInput(const std::string& path) : device_(path) {}
  ~OpenInput() {
    const Shield shield;
    reader_.cancel();
    wait(reader_.ending());
  }

  [[nodiscard]] const std::shared_ptr<InputEvents>& events() const noexcept { return events_; }

 private:
  void read() {
    try {
      while (true) feed_->publish(device_.read());
    } catch (const std::system_error&) {
      feed_->fail(std::current_exception());
    }
  }

  hal::InputDevice device_;
  std::shared_ptr<InputFeed> feed_ = std::make_shared<InputFeed>();
  std::shared_ptr<InputEvents> events_ =
      std::make_shared<InputEvents>(InputEvents{std::make_shared<InputSignals>(*feed_, feed_)});
  Task<> reader_ = spawn({.name = "event device", .daemon = true}, [this] { read(); });
};

/// The program's open devices, by path. Closing one waits, which lets other threads use this map,
/// so a device is taken out of it first.
using OpenInputs = std::map<std::string, OpenInput>;

template <const auto& Members>
Object narrow_events(const InputEvents& events, int number) {
  // Linux's highest code is below this. The limit also bounds the signals, which are never freed.
  constexpr int kLimit = 1024;
  if (number < 0 || number >= kLimit) {
    throw std::out_of_range(std::to_string(number) + " is no type or code of an input event");
  }
  const auto narrower = std::make_shared<InputEvents>(events);
  narrower->filter.push_back(number);
  return wrap(Members, narrower);
}

constexpr auto kEventsOfCode = table<InputEvents>(signal<&InputEvents::signal>("on"));

constexpr auto kEventsOfType = table<InputEvents>(  //
    signal<&InputEvents::signal>("on"),             //
    bind<narrow_events<kEventsOfCode>>("code"));

constexpr auto kEventDevice = table<InputEvents>(  //
    signal<&InputEvents::signal>("on"),            //
    bind<narrow_events<kEventsOfType>>("onEvent"));

}  // namespace

Object open_event_device(Caller& caller, const std::string& path) {
  if (caller.program().state<Buses>().board == nullptr) {
    return no_device(caller, "only the real robot has event devices, such as " + path);
  }
  try {
    const auto opened = caller.program().state<OpenInputs>().try_emplace(path, path).first;
    return wrap(kEventDevice, opened->second.events());
  } catch (const std::system_error& error) {
    return no_device(caller, error.what());
  }
}

void close_event_device(Caller& caller, const std::string& path) {
  const auto closing = caller.program().state<OpenInputs>().extract(path);
}

void close_event_devices(Caller& caller) {
  const OpenInputs closing = std::exchange(caller.program().state<OpenInputs>(), {});
}

}  // namespace sinew::api
