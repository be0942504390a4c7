// Helpers that the bindings of devices share, and the bindings that each file of this folder
// provides for the table of `brick`. A get_* function returns a device's object, or null.
#pragma once

#include <sinew/hal/robot.hpp>

#include "api/binding.hpp"

namespace sinew::hal {
class Trik;
}

namespace sinew::api {

/// Returns null, and records the cause for the error that may follow. Programs test for null, and
/// fetch devices that they never use, so a missing device is not yet an error.
Object no_device(Caller& caller, std::string cause);

template <class Kind>
Object no_device(Caller& caller, std::optional<std::string_view> port = {}) {
  return no_device(caller, caller.thread().robot().explain_missing<Kind>(port));
}

template <class Kind, std::size_t Size>
Object find_device(Caller& caller, const Table<Kind, Size>& members,
                   std::optional<std::string_view> port = {}) {
  Kind* const found = caller.thread().robot().find<Kind>(port);
  return found != nullptr ? wrap(members, *found) : no_device<Kind>(caller, port);
}

inline hal::ScriptConventions conventions_of(Caller& caller) {
  return caller.thread().robot().conventions();
}

/// Kept in ProgramState: the board whose I2C buses and input devices the program may open, or null.
struct Buses {
  hal::Trik* board = nullptr;
};

/// Call it in a binding that polls input without waiting. In virtual time it takes as long as other
/// device calls do, so that a polling loop is cheap to simulate.
void charge_poll(Caller& caller);
/// A loop that polls for input would never end in a definition pass, since the input went to the
/// main thread. So in a pass this returns true once in many calls, and a binding then pretends that
/// the input has come. Outside a pass it is always false.
[[nodiscard]] bool ends_polling_loop(Caller& caller);

/// The path of a picture or sound that the program may read: as named, or in the media folder.
[[nodiscard]] std::optional<std::string> find_media(Caller& caller, const std::string& name);

/// TRIK's time stamp, which counts units of 256 µs and wraps.
[[nodiscard]] int pack_stamp(Duration time) noexcept;

// camera.cpp
Object get_line_sensor(Caller& caller, const std::string& port);
Object get_object_sensor(Caller& caller, const std::string& port);
Object get_color_sensor(Caller& caller, const std::string& port);
Object get_sound_sensor(Caller& caller, const std::string& port);
std::vector<int> get_photo(Caller& caller);
std::vector<int> get_still_image(Caller& caller);
/// Emits `stopped` for each line, object, colour or sound sensor that the program has started.
void announce_stopped_analysers(Caller& caller);

// controls.cpp
Object get_keys(Caller& caller);
Object get_gamepad(Caller& caller);

// display.cpp
Object get_display(Caller& caller);
void show_face(Caller& caller, bool happy);
/// Always throws an error that says why graphicsWidget() is not supported.
void refuse_graphics_widget();
/// An unknown name gives black, and a warning.
hal::Color color_named(Caller& caller, const std::string& name);

// event_device.cpp
Object open_event_device(Caller& caller, const std::string& path);
void close_event_device(Caller& caller, const std::string& path);
void close_event_devices(Caller& caller);

// fifo.cpp
Object get_fifo(Caller& caller, const std::string& port);

// i2c.cpp
Object open_i2c(Caller& caller, int bus, int address, std::optional<int> register_size);
Object open_smbus(Caller& caller, int bus, int address);

// mailbox.cpp
Object get_mailbox(Caller& caller);

// outputs.cpp
Object get_motor(Caller& caller, const std::string& port);
Object get_led(Caller& caller);
Object get_marker(Caller& caller);
void play_sound(Caller& caller, const std::string& name);
void play_tone(Caller& caller, int hertz, int length);
void say(Caller& caller, const std::string& text);

// sensors.cpp
Object get_sensor(Caller& caller, const std::string& port);
Object get_encoder(Caller& caller, const std::string& port);
Object get_pwm_capture(Caller& caller, const std::string& port);
Object get_accelerometer(Caller& caller);
Object get_battery(Caller& caller);
Object get_gyroscope(Caller& caller);
Object get_lidar(Caller& caller);

}  // namespace sinew::api
