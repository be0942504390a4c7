// `brick.eventDevice(path)`: a Linux input device, such as a mouse or a joystick.
//
// One task reads each open device into a feed, from which its signals come.
#include <sinew/cancel.hpp>
#include <sinew/hal/bus/evdev.hpp>

#include "api/brick/devices.hpp"
#include "api/brick/signal_router.hpp"

namespace sinew::js {
namespace {

using InputFeed = hal::Feed<hal::InputEvent>;

/// Nothing, a type, or a type and a code.
using EventFilter = std::vector<int>;

/// Handlers get what the filter leaves open.
std::optional<script::Data> describe_input(const EventFilter& filter,
                                           const hal::InputEvent& event) {
  const std::array all{event.type, event.code, event.value,
                       pack_stamp(event.time.time_since_epoch())};
  if (!std::equal(filter.begin(), filter.end(), all.begin())) return std::nullopt;
  return script::Data(all.begin() + filter.size(), all.end());
}

using InputSignals = Switchboard<EventFilter, hal::InputEvent, describe_input>;

struct InputEvents {
  [[nodiscard]] std::shared_ptr<script::Signal> signal() const { return signals->signal(filter); }

  std::shared_ptr<InputSignals> signals;
  EventFilter filter{};
};

/// Throws std::system_error if it cannot be opened.
class OpenInput {
 public:
  explicit OpenInput(const std::string& path) : device_(path) {}
  OpenInput(const OpenInput&) = delete;
  OpenInput& operator=(const OpenInput&) = delete;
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

/// A program's state. Closing one waits, so it is taken out of here first.
using OpenInputs = std::map<std::string, OpenInput>;

template <const auto& Members>
Value narrow_events(Session& session, const InputEvents& events, int number) {
  // Linux's highest code is below this. Each filter that is connected is kept.
  constexpr int kLimit = 1024;
  if (number < 0 || number >= kLimit) {
    throw std::out_of_range(std::to_string(number) + " is no type or code of an input event");
  }
  const auto narrower = std::make_shared<InputEvents>(events);
  narrower->filter.push_back(number);
  return wrap(session, Members, narrower);
}

constexpr auto kEventsOfCode = table<InputEvents>(signal<&InputEvents::signal>("on"));

constexpr auto kEventsOfType = table<InputEvents>(  //
    signal<&InputEvents::signal>("on"),             //
    bind<narrow_events<kEventsOfCode>>("code"));

constexpr auto kEventDevice = table<InputEvents>(  //
    signal<&InputEvents::signal>("on"),            //
    bind<narrow_events<kEventsOfType>>("onEvent"));

}  // namespace

Value open_event_device(Session& session, const std::string& path) {
  if (session.shared().state<Buses>().board == nullptr) {
    return no_device(session, "only the real robot has event devices, such as " + path);
  }
  try {
    const auto opened = session.shared().state<OpenInputs>().try_emplace(path, path).first;
    return wrap(session, kEventDevice, opened->second.events());
  } catch (const std::system_error& error) {
    return no_device(session, error.what());
  }
}

void close_event_device(Session& session, const std::string& path) {
  const auto closing = session.shared().state<OpenInputs>().extract(path);
}

void close_event_devices(Session& session) {
  const OpenInputs closing = std::exchange(session.shared().state<OpenInputs>(), {});
}

}  // namespace sinew::js
