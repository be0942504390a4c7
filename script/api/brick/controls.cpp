// The keys and the gamepad.
#include "api/brick/devices.hpp"
#include "api/brick/signal_router.hpp"

namespace sinew::js {
namespace {

using hal::Gamepad;
using hal::GamepadEvent;

/// No key has the code 0, which stands for those out of range.
// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
hal::Key key_of(int code) { return static_cast<hal::Key>(code > 0 && code <= 0xFF ? code : 0); }

bool key_is_pressed(Session& session, hal::Keys& keys, int code) {
  spend_a_look(session);
  return keys.is_pressed(key_of(code)) || pass_stops_polling(session);
}

// A pass must leave the press for the threads that run.
bool key_was_pressed(Session& session, hal::Keys& keys, int code) {
  spend_a_look(session);
  return session.defining() ? pass_stops_polling(session) : keys.was_pressed(key_of(code));
}

int held_key(Session& session, hal::Keys& keys, std::optional<bool> waits) {
  if (waits.value_or(true) && !session.misses_input()) {
    auto changes = keys.events().subscribe();
    const hal::KeyEvent change = session.thread().serve_until([&] { return changes.receiving(); });
    // A short press may be over before this thread has its turn.
    if (change.pressed)
      return static_cast<int>(std::min(keys.held().value_or(change.key), change.key));
  } else {
    spend_a_look(session);
  }
  const std::optional<hal::Key> held = keys.held();
  return held ? static_cast<int>(*held) : -1;
}

script::Data describe_key(hal::KeyEvent event) {
  return {static_cast<int>(event.key), event.pressed ? 1 : 0};
}

constexpr auto kKeys = table<hal::Keys>(                  //
    bind<key_is_pressed>("isPressed"),                    //
    bind<key_was_pressed>("wasPressed"),                  //
    bind<held_key>("buttonCode"),                         //
    bind<&hal::Keys::restore>("reset", InPass::skipped),  //
    signal<&hal::Keys::events, describe_key>("buttonPressed"));

/// What a pad or the wheel reads while it has no position.
constexpr int kUntouched = -101;

bool pad_is_pressed(Session& session, Gamepad& gamepad, int id) {
  spend_a_look(session);
  return gamepad.pad(id) || pass_stops_polling(session);
}

template <int Gamepad::Touch::* Axis>
int pad_position(Session& session, Gamepad& gamepad, int id) {
  spend_a_look(session);
  return gamepad.pad(id).value_or(Gamepad::Touch{kUntouched, kUntouched}).*Axis;
}

bool button_is_pressed(Session& session, Gamepad& gamepad, int button) {
  spend_a_look(session);
  return gamepad.is_pressed(button) || pass_stops_polling(session);
}

bool button_was_pressed(Session& session, Gamepad& gamepad, int button) {
  spend_a_look(session);
  return session.defining() ? pass_stops_polling(session) : gamepad.was_pressed(button);
}

int wheel_position(Session& session, Gamepad& gamepad) {
  spend_a_look(session);
  return gamepad.wheel().value_or(kUntouched);
}

bool gamepad_is_connected(Session& session, Gamepad& gamepad) {
  spend_a_look(session);
  return gamepad.connected() || pass_stops_polling(session);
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

using GamepadSignals = Switchboard<GamepadEvent::Kind, GamepadEvent, describe_control>;

template <GamepadEvent::Kind Kind>
std::shared_ptr<script::Signal> find_gamepad_signal(const Call& call) {
  Gamepad& gamepad = *static_cast<Gamepad*>(call.host.object);
  return call.session.shared().state<GamepadSignals>(gamepad.events()).signal(Kind);
}

template <GamepadEvent::Kind Kind>
constexpr auto gamepad_signal(const char* name) {
  return program_signal<find_gamepad_signal<Kind>>(name);
}

constexpr auto kGamepad = table<Gamepad>(                        //
    bind<pad_is_pressed>("isPadPressed"),                        //
    bind<pad_position<&Gamepad::Touch::x>>("padX"),              //
    bind<pad_position<&Gamepad::Touch::y>>("padY"),              //
    bind<button_is_pressed>("buttonIsPressed"),                  //
    bind<button_was_pressed>("buttonWasPressed"),                //
    bind<wheel_position>("wheel"),                               //
    bind<gamepad_is_connected>("isConnected"),                   //
    bind<&Gamepad::restore>("reset", InPass::skipped),           //
    bind<disconnect_gamepad>("disconnect", InPass::skipped),     //
    gamepad_signal<GamepadEvent::Kind::pad>("pad"),              //
    gamepad_signal<GamepadEvent::Kind::pad_up>("padUp"),         //
    gamepad_signal<GamepadEvent::Kind::button>("button"),        //
    gamepad_signal<GamepadEvent::Kind::wheel>("wheelEvent"),     //
    gamepad_signal<GamepadEvent::Kind::custom>("custom"),        //
    gamepad_signal<GamepadEvent::Kind::connected>("connected"),  //
    gamepad_signal<GamepadEvent::Kind::disconnected>("disconnected"));

}  // namespace

Value get_keys(Session& session) { return find_device(session, kKeys); }
Value get_gamepad(Session& session) { return find_device(session, kGamepad); }

}  // namespace sinew::js
