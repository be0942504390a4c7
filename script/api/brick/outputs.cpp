// Motors, servos, the LED, the marker and sound.
#include <algorithm>

#include "api/brick/devices.hpp"

namespace sinew::js {
namespace {

using hal::Led;
using hal::Marker;
using hal::Motor;
using hal::Servo;

/// The raw power that TRIK's motor controller takes for a brake, with either sign.
constexpr int kBrakePower = 127;
/// What setPeriod() sets without an argument, for a motor as for a servo.
constexpr int kDefaultPeriod = 20'000;

void set_power(Motor& motor, int power, std::optional<bool> constrained) {
  if (constrained.value_or(true)) return motor.set_power(power);
  power == kBrakePower || power == -kBrakePower ? motor.hold() : motor.set_raw_power(power);
}

template <class Kind>
void set_period(Kind& actuator, std::optional<int> period) {
  actuator.set_period(period.value_or(kDefaultPeriod));
}

void brake(Motor& motor, std::optional<int> length) {
  length ? motor.brake(std::chrono::milliseconds(std::max(*length, 0))) : motor.brake();
}

constexpr auto kMotor = table<Motor>(                       //
    bind<set_power>("setPower", InPass::skipped),           //
    bind<&Motor::power>("power"),                           //
    bind<&Motor::power_off>("powerOff", InPass::skipped),   //
    bind<brake>("brake", InPass::skipped),                  //
    bind<set_period<Motor>>("setPeriod", InPass::skipped),  //
    bind<&Motor::period>("period"));

void set_position(Servo& servo, int position, std::optional<bool> constrained) {
  constrained.value_or(true) ? servo.set_position(position) : servo.set_raw_position(position);
}

void keep_position() {}

int pulses_per_second(const Servo& servo) { return 1'000'000 / servo.period(); }

int duty_percent(const Servo& servo) {
  return static_cast<int>(100 * servo.pulse() / std::chrono::microseconds(servo.period()));
}

constexpr auto kServo = table<Servo>(                      //
    bind<set_position>("setPower", InPass::skipped),       //
    bind<&Servo::position>("power"),                       //
    bind<&Servo::power_off>("powerOff", InPass::skipped),  //
    bind<keep_position>("brake"),                          //
    bind<pulses_per_second>("frequency"),                  //
    bind<duty_percent>("duty"),                            //
    bind<set_period<Servo>>("setPeriod", InPass::skipped));

template <Led::Light Light>
void shine(Led& led) {
  led.set(Light);
}

constexpr auto kLed = table<Led>(                                //
    bind<shine<Led::Light::red>>("red", InPass::skipped),        //
    bind<shine<Led::Light::green>>("green", InPass::skipped),    //
    bind<shine<Led::Light::orange>>("orange", InPass::skipped),  //
    bind<shine<Led::Light::off>>("off", InPass::skipped));

void lower_marker(Session& session, Marker& marker, const std::string& color) {
  marker.down(color_named(session, color));
}

bool marker_is_down(const Marker& marker) { return marker.color().has_value(); }

void set_marker(Marker& marker, bool down) {
  down ? marker.down(marker.color().value_or(hal::kBlack)) : marker.up();
}

constexpr auto kMarker = table<Marker>(           //
    bind<lower_marker>("down", InPass::skipped),  //
    bind<&Marker::up>("up", InPass::skipped),     //
    bind<marker_is_down>("isDown"),               //
    bind<set_marker>("setDown", InPass::skipped));

}  // namespace

Value get_motor(Session& session, const std::string& port) {
  const hal::Robot& robot = session.thread().robot();
  if (auto* const motor = robot.find<Motor>(port)) return wrap(session, kMotor, *motor);
  if (auto* const servo = robot.find<Servo>(port)) return wrap(session, kServo, *servo);
  return port.starts_with('S') ? no_device<Servo>(session, port) : no_device<Motor>(session, port);
}

Value get_led(Session& session) { return find_device(session, kLed); }
Value get_marker(Session& session) { return find_device(session, kMarker); }

void play_sound(Session& session, const std::string& name) {
  const std::optional<std::string> path = find_media(session, name);
  if (!path) return session.remark("playSound: there is no file \"" + name + '"');
  session.thread().robot().speaker().play_file(*path);
}

void play_tone(Session& session, int hertz, int length) {
  if (hertz < 0 || length < 0) return;
  session.thread().robot().speaker().play_tone(hertz, std::chrono::milliseconds(length));
}

void say(Session& session, const std::string& text) {
  session.thread().robot().speaker().say(text);
}

}  // namespace sinew::js
