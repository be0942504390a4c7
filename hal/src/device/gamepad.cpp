// `mutex_` guards the state, and is held while an event is published so that the events come in the
// order of the changes.
#include <limits>
#include <sinew/hal/gamepad.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::hal {
namespace {

using Kind = GamepadEvent::Kind;

std::optional<int> to_percent(std::string_view text) { return parse_in_range(text, -100, 100); }

}  // namespace

std::optional<GamepadEvent> parse_gamepad_line(std::string_view line) {
  const std::string command = lower_case(take_word(line));
  if (command == "custom") return GamepadEvent{.kind = Kind::custom, .text = std::string(line)};
  if (command == "wheel" || command == "keepalive") {
    const bool wheel = command == "wheel";
    const auto x =
        wheel ? to_percent(line) : parse_in_range(line, 0, std::numeric_limits<int>::max());
    if (!x) return std::nullopt;
    return GamepadEvent{.kind = wheel ? Kind::wheel : Kind::keepalive, .x = *x};
  }
  const std::optional<int> id = parse_in_range(take_word(line), 0, Gamepad::kIds - 1);
  if (!id) return std::nullopt;
  const std::string rest = lower_case(line);
  if (command == "btn" && (rest.empty() || rest == "down" || rest == "up")) {
    return GamepadEvent{.kind = Kind::button, .id = *id, .x = rest == "up" ? 0 : 1};
  }
  if (command != "pad") return std::nullopt;
  if (rest == "up") return GamepadEvent{.kind = Kind::pad_up, .id = *id};
  const std::optional<int> x = to_percent(take_word(line));
  const std::optional<int> y = to_percent(line);
  if (!x || !y) return std::nullopt;
  return GamepadEvent{.kind = Kind::pad, .id = *id, .x = *x, .y = *y};
}

std::optional<Gamepad::Touch> Gamepad::pad(int id) {
  const std::lock_guard lock(mutex_);
  const Control* const control = find(id);
  return events_.polled(control != nullptr ? control->touch : std::nullopt);
}

bool Gamepad::is_pressed(int button) {
  const std::lock_guard lock(mutex_);
  const Control* const control = find(button);
  return events_.polled(control != nullptr && now() < control->held_until);
}

bool Gamepad::was_pressed(int button) {
  const std::lock_guard lock(mutex_);
  Control* const control = find(button);
  return events_.polled(control != nullptr && std::exchange(control->latched, false));
}

std::optional<int> Gamepad::wheel() {
  const std::lock_guard lock(mutex_);
  return events_.polled(wheel_);
}

bool Gamepad::connected() {
  const std::lock_guard lock(mutex_);
  return events_.polled(connected_);
}

void Gamepad::report(GamepadEvent event) {
  const std::lock_guard lock(mutex_);
  accept(std::move(event));
}

void Gamepad::accept(GamepadEvent event) {
  const bool connected = event.kind != Kind::disconnected;
  if (std::exchange(connected_, connected) != connected) {
    if (!connected) release_controls();
    events_.publish({.kind = connected ? Kind::connected : Kind::disconnected});
  }
  if (apply(event)) events_.publish(std::move(event));
}

void Gamepad::restore() noexcept {
  const std::lock_guard lock(mutex_);
  controls_ = {};
  wheel_.reset();
}

Gamepad::Control* Gamepad::find(int id) noexcept {
  return id >= 0 && id < kIds ? &controls_[static_cast<std::size_t>(id)] : nullptr;
}

bool Gamepad::apply(const GamepadEvent& event) {
  Control* const control = find(event.id);
  if (control == nullptr) return false;
  switch (event.kind) {
    case Kind::pad:
      control->touch = {event.x, event.y};
      return true;
    case Kind::pad_up:
      control->touch.reset();
      return true;
    case Kind::button:
      control->held_until = event.x != 0 ? later(now(), kHold) : TimePoint::min();
      control->latched |= event.x != 0;
      return true;
    case Kind::wheel:
      wheel_ = event.x;
      return true;
    case Kind::keepalive:
      expect_keepalive(std::chrono::milliseconds(event.x));
      return false;
    default:
      return event.kind == Kind::custom;
  }
}

void Gamepad::expect_keepalive(Duration within) {
  if (!keepalive_timer_) {
    keepalive_timer_.emplace([this] {
      const std::lock_guard lock(mutex_);
      // A keepalive may have come since the timer fired.
      if (now() >= alive_until_) accept({.kind = Kind::disconnected});
    });
  }
  keepalive_timer_->cancel();
  alive_until_ = within > Duration::zero() ? later(now(), within) : TimePoint::max();
  if (within > Duration::zero()) keepalive_timer_->start_at(alive_until_);
}

// A program that drives while a pad is touched must not drive on for ever.
void Gamepad::release_controls() {
  for (int id = 0; id < kIds; ++id) {
    Control& control = *find(id);
    control.held_until = TimePoint::min();
    if (std::exchange(control.touch, std::nullopt)) {
      events_.publish({.kind = Kind::pad_up, .id = id});
    }
  }
}

}  // namespace sinew::hal
