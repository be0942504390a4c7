// The tables of the controller's keys and of the gamepad.
#include "api/brick/devices.hpp"
#include "api/brick/signal_router.hpp"

namespace sinew::api {
namespace {

using hal::Gamepad;
using hal::GamepadEvent;

/// A code that is out of range becomes 0, which no key has.
// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
hal::Key key_of(int code) { return static_cast<hal::Key>(code > 0 && code <= 0xFF ? code : 0); }

bool key_is_pressed(Caller& caller, hal::Keys& keys, int code) {
  charge_poll(caller);
  return keys.is_pressed(key_of(code)) || ends_polling_loop(caller);
}

// Asking clears the press, so a definition pass must not ask: the press is for the running threads.
bool key_was_pressed(Caller& caller, hal::Keys& keys, int code) {
  charge_poll(caller);
  return caller.in_definition_pass() ? ends_polling_loop(caller) : keys.was_pressed(key_of(code));
}

int held_key(Caller& caller, hal::Keys& keys, std::optional<bool> waits) {
  if (waits.value_or(true) && !caller.misses_input()) {
    const script::Thread::InState shown(caller.thread(), hal::Timeline::State::awaiting_input,
                                        "a key");
    auto changes = keys.events().subscribe();
    const hal::KeyEvent change = caller.thread().serve_until([&] { return changes.receiving(); });
    // A short press may be over before this thread has its turn.
    if (change.pressed)
      return static_cast<int>(std::min(keys.held().value_or(change.key), change.key));
  } else {
    charge_poll(caller);
  }
  const std::optional<hal::Key> held = keys.held();
  return held ? static_cast<int>(*held) : -1;
}

script::Data describe_key(hal::KeyEvent event) {
  return {static_cast<int>(event.key), event.pressed ? 1 : 0};
}

constexpr auto kKeys = table<hal::Keys>(                            //
    bind<key_is_pressed>("isPressed"),                              //
    bind<key_was_pressed>("wasPressed"),                            //
    bind<held_key>("buttonCode"),                                   //
    bind<&hal::Keys::restore>("reset", InDefinitionPass::skipped),  //
    signal<&hal::Keys::events, describe_key>("buttonPressed"));

/// What a pad or the wheel reads while it has no position.
constexpr int kUntouched = -101;

bool pad_is_pressed(Caller& caller, Gamepad& gamepad, int id) {
  charge_poll(caller);
  return gamepad.pad(id) || ends_polling_loop(caller);
}

template <int Gamepad::Touch::* Axis>
int pad_position(Caller& caller, Gamepad& gamepad, int id) {
  charge_poll(caller);
  return gamepad.pad(id).value_or(Gamepad::Touch{kUntouched, kUntouched}).*Axis;
}

bool button_is_pressed(Caller& caller, Gamepad& gamepad, int button) {
  charge_poll(caller);
  return gamepad.is_pressed(button) || ends_polling_loop(caller);
}

bool button_was_pressed(Caller& caller, Gamepad& gamepad, int button) {
  charge_poll(caller);
  return caller.in_definition_pass() ? ends_polling_loop(caller) : gamepad.was_pressed(button);
}

int wheel_position(Caller& caller, Gamepad& gamepad) {
  charge_poll(caller);
  return gamepad.wheel().value_or(kUntouched);
}

bool gamepad_is_connected(Caller& caller, Gamepad& gamepad) {
  charge_poll(caller);
  return gamepad.connected() || ends_polling_loop(caller);
}

bool disconnect_gamepad(Gamepad& gamepad) {
  const bool was_connected = gamepad.connected();
  gamepad.report({GamepadEvent::Kind::disconnected});
  return was_connected;
}

std::optional<script::Data> describe_control(const GamepadEvent::Kind& kind,
                                             const GamepadEvent& event) {
  using enum GamepadEvent::Kind;
  if (event.kind != kind) return std::nullopt;
  if (kind == pad) return script::Data{event.id, event.x, event.y};
  if (kind == pad_up) return script::Data{event.id};
  if (kind == button) return script::Data{event.id, event.x};
  if (kind == wheel) return script::Data{event.x};
  if (kind == custom) return script::Data{event.text};
  return script::Data();
}

using GamepadSignals = SignalRouter<GamepadEvent::Kind, GamepadEvent, describe_control>;

template <GamepadEvent::Kind Kind>
SharedSignal gamepad_signal(Caller& caller, Gamepad& gamepad) {
  return caller.program().state<GamepadSignals>(gamepad.events()).signal(Kind);
}

constexpr auto kGamepad = table<Gamepad>(                                //
    bind<pad_is_pressed>("isPadPressed"),                                //
    bind<pad_position<&Gamepad::Touch::x>>("padX"),                      //
    bind<pad_position<&Gamepad::Touch::y>>("padY"),                      //
    bind<button_is_pressed>("buttonIsPressed"),                          //
    bind<button_was_pressed>("buttonWasPressed"),                        //
    bind<wheel_position>("wheel"),                                       //
    bind<gamepad_is_connected>("isConnected"),                           //
    bind<&Gamepad::restore>("reset", InDefinitionPass::skipped),         //
    bind<disconnect_gamepad>("disconnect", InDefinitionPass::skipped),   //
    signal<gamepad_signal<GamepadEvent::Kind::pad>>("pad"),              //
    signal<gamepad_signal<GamepadEvent::Kind::pad_up>>("padUp"),         //
    signal<gamepad_signal<GamepadEvent::Kind::button>>("button"),        //
    signal<gamepad_signal<GamepadEvent::Kind::wheel>>("wheelEvent"),     //
    signal<gamepad_signal<GamepadEvent::Kind::custom>>("custom"),        //
    signal<gamepad_signal<GamepadEvent::Kind::connected>>("connected"),  //
    signal<gamepad_signal<GamepadEvent::Kind::disconnected>>("disconnected"));

}  // namespace

Object get_keys(Caller& caller) { return find_device(caller, kKeys); }
Object get_gamepad(Caller& caller) { return find_device(caller, kGamepad); }

}  // namespace sinew::api
