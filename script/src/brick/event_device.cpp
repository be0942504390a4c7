// `brick.eventDevice(path)`: a Linux input device, such as a mouse or a joystick.
//
// One task reads each open device into a feed, of which each connected signal has a reader.
#include <sinew/cancel.hpp>
#include <sinew/hal/bus/evdev.hpp>

#include "brick/devices.hpp"

namespace sinew::js {
namespace {

using InputFeed = hal::Feed<hal::InputEvent>;

/// The events of a device, of one of its types, or of one code of that type.
class InputEvents {
 public:
  /// `wanted` holds the type, and then the code. Handlers get the rest.
  InputEvents(std::shared_ptr<InputFeed> feed, std::vector<int> wanted)
      : feed_(std::move(feed)),
        wanted_(std::move(wanted)),
        signal_(std::make_shared<script::Signal>(
            [feed = feed_, wanted = wanted_](script::Signal& self) {
              relay(*feed, wanted, self);
            })) {}

  [[nodiscard]] std::shared_ptr<script::Signal> signal() const { return signal_; }

  /// The same each time, so that what has been connected can be disconnected.
  const std::shared_ptr<InputEvents>& narrowed(int number) {
    // Linux's highest code is below this.
    constexpr int kLimit = 1024;
    if (number < 0 || number >= kLimit) {
      throw std::out_of_range(std::to_string(number) + " is no type or code of an input event");
    }
    std::shared_ptr<InputEvents>& narrower = narrower_[number];
    if (!narrower) {
      std::vector<int> wanted = wanted_;
      wanted.push_back(number);
      narrower = std::make_shared<InputEvents>(feed_, std::move(wanted));
    }
    return narrower;
  }

 private:
  static void relay(InputFeed& feed, std::span<const int> wanted, script::Signal& signal) {
    for (auto reader = feed.subscribe();;) {
      const auto [type, code, value, time] = reader.receive();
      const std::array all{type, code, value, pack_stamp(time.time_since_epoch())};
      if (!std::equal(wanted.begin(), wanted.end(), all.begin())) continue;
      signal.emit(script::Data(all.begin() + wanted.size(), all.end()));
    }
  }

  std::shared_ptr<InputFeed> feed_;
  std::vector<int> wanted_;
  std::shared_ptr<script::Signal> signal_;
  std::map<int, std::shared_ptr<InputEvents>> narrower_;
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
  std::shared_ptr<InputEvents> events_ = std::make_shared<InputEvents>(feed_, std::vector<int>());
  Task<> reader_ = spawn({.name = "event device", .daemon = true}, [this] { read(); });
};

/// A program's state. Closing one waits, so it is taken out of here first.
using OpenInputs = std::map<std::string, OpenInput>;

template <const auto& Members>
Value narrow_events(Session& session, InputEvents& events, int number) {
  return wrap(session, Members, events.narrowed(number));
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
    return no_device(session, "only the real robot has event devices");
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
