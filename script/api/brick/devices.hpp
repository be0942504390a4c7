// What the bindings of devices share, and what each file of this folder gives to `brick`.
#pragma once

#include <sinew/hal/robot.hpp>

#include "api/binding.hpp"

namespace sinew::hal {
class Trik;
}

namespace sinew::js {

/// Gives null, and keeps the cause for the error that may follow. Programs test for null, and fetch
/// devices that they never use, so a missing one is no error yet.
Value no_device(Session& session, std::string cause);

template <class Kind>
Value no_device(Session& session, std::optional<std::string_view> port = {}) {
  return no_device(session, session.thread().robot().explain_missing<Kind>(port));
}

template <class Kind, std::size_t Size>
Value find_device(Session& session, const Table<Kind, Size>& members,
                  std::optional<std::string_view> port = {}) {
  Kind* const found = session.thread().robot().find<Kind>(port);
  return found != nullptr ? wrap(session, members, *found) : no_device<Kind>(session, port);
}

inline hal::ScriptConventions conventions_of(Session& session) {
  return session.thread().robot().conventions();
}

/// A program's state: the board that it runs on, if it has been given its buses.
struct Buses {
  hal::Trik* board = nullptr;
};

/// For a look at input, which never waits. In virtual time it takes as long as other device calls,
/// so that a loop around it is cheap to simulate.
void spend_a_look(Session& session);
/// In the pass that defines a thread, a loop that polls for input is a wait, and so has to end.
/// This is true there once in many calls, and otherwise never.
[[nodiscard]] bool pass_stops_polling(Session& session);

/// The path of a picture or sound that the program may read: as named, or in the media folder.
[[nodiscard]] std::optional<std::string> find_media(Session& session, const std::string& name);

/// TRIK's time stamp, which counts units of 256 µs and wraps.
[[nodiscard]] int pack_stamp(Duration time) noexcept;

/// The program's one signal of this name for an object that outlives it.
const std::shared_ptr<script::Signal>& own_signal(Session& session, const void* object,
                                                  std::string_view name);

template <auto Find>
struct ProgramSignal {
  static Value invoke(const Call& call) { return detail::use_signal(call, Find(call)); }
  template <class Class>
  static constexpr auto kInvoke = invoke;
};

inline const std::shared_ptr<script::Signal>& find_own_signal(const Call& call) {
  return own_signal(call.session, call.host.object, call.host.member->name);
}

/// A line of a table, for a signal that `Find(call)` takes from the program's state. By default it
/// is one that the bindings emit themselves, through own_signal().
template <auto Find = find_own_signal>
constexpr detail::Line<ProgramSignal<Find>> program_signal(const char* name) {
  return {{name, nullptr, InPass::skipped, Member::Kind::signal}};
}

// camera.cpp
Value get_line_sensor(Session& session, const std::string& port);
Value get_object_sensor(Session& session, const std::string& port);
Value get_color_sensor(Session& session, const std::string& port);
Value get_sound_sensor(Session& session, const std::string& port);
std::vector<int> get_photo(Session& session);
std::vector<int> get_still_image(Session& session);
/// Emits `stopped` for those of the four above that the program has started.
void announce_stopped_analysers(Session& session);

// controls.cpp
Value get_keys(Session& session);
Value get_gamepad(Session& session);

// display.cpp
Value get_display(Session& session);
void show_face(Session& session, bool happy);
/// Throws, to name what a program has asked for.
void refuse_graphics_widget();
/// Black, with a remark, for a name that is none.
hal::Color color_named(Session& session, const std::string& name);

// event_device.cpp
Value open_event_device(Session& session, const std::string& path);
void close_event_device(Session& session, const std::string& path);
void close_event_devices(Session& session);

// fifo.cpp
Value get_fifo(Session& session, const std::string& port);

// i2c.cpp
Value open_i2c(Session& session, int bus, int address, std::optional<int> register_size);
Value open_smbus(Session& session, int bus, int address);

// mailbox.cpp
Value get_mailbox(Session& session);

// outputs.cpp
Value get_motor(Session& session, const std::string& port);
Value get_led(Session& session);
Value get_marker(Session& session);
void play_sound(Session& session, const std::string& name);
void play_tone(Session& session, int hertz, int length);
void say(Session& session, const std::string& text);

// sensors.cpp
Value get_sensor(Session& session, const std::string& port);
Value get_encoder(Session& session, const std::string& port);
Value get_pwm_capture(Session& session, const std::string& port);
Value get_accelerometer(Session& session);
Value get_battery(Session& session);
Value get_gyroscope(Session& session);
Value get_lidar(Session& session);

}  // namespace sinew::js
