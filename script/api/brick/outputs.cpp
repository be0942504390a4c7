// The bindings of the robot's outputs: motors, servos, the LED, the marker and sound.
#include <algorithm>

#include "api/brick/devices.hpp"

namespace sinew::api {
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

constexpr auto kMotor = table<Motor>(                                 //
    bind<set_power>("setPower", InDefinitionPass::skipped),           //
    bind<&Motor::power>("power"),                                     //
    bind<&Motor::power_off>("powerOff", InDefinitionPass::skipped),   //
    bind<brake>("brake", InDefinitionPass::skipped),                  //
    bind<set_period<Motor>>("setPeriod", InDefinitionPass::skipped),  //
    bind<&Motor::period>("period"));

void set_position(Servo& servo, int position, std::optional<bool> constrained) {
  constrained.value_or(true) ? servo.set_position(position) : servo.set_raw_position(position);
}

int pulses_per_second(const Servo& servo) { return 1'000'000 / servo.period(); }

int duty_percent(const Servo& servo) {
  return static_cast<int>(100 * servo.pulse() / std::chrono::microseconds(servo.period()));
}

constexpr auto kServo = table<Servo>(                                //
    bind<set_position>("setPower", InDefinitionPass::skipped),       //
    bind<&Servo::position>("power"),                                 //
    bind<&Servo::power_off>("powerOff", InDefinitionPass::skipped),  //
    bind<do_nothing>("brake"),                                       //
    bind<pulses_per_second>("frequency"),                            //
    bind<duty_percent>("duty"),                                      //
    bind<set_period<Servo>>("setPeriod", InDefinitionPass::skipped));

template <Led::Light Light>
void shine(Led& led) {
  led.set(Light);
}

constexpr auto kLed = table<Led>(                                          //
    bind<shine<Led::Light::red>>("red", InDefinitionPass::skipped),        //
    bind<shine<Led::Light::green>>("green", InDefinitionPass::skipped),    //
    bind<shine<Led::Light::orange>>("orange", InDefinitionPass::skipped),  //
    bind<shine<Led::Light::off>>("off", InDefinitionPass::skipped));

void lower_marker(Caller& caller, Marker& marker, const std::string& color) {
  marker.down(color_named(caller, color));
}

bool marker_is_down(const Marker& marker) { return marker.color().has_value(); }

void set_marker(Marker& marker, bool down) {
  down ? marker.down(marker.color().value_or(hal::kBlack)) : marker.up();
}

constexpr auto kMarker = table<Marker>(                     //
    bind<lower_marker>("down", InDefinitionPass::skipped),  //
    bind<&Marker::up>("up", InDefinitionPass::skipped),     //
    bind<marker_is_down>("isDown"),                         //
    bind<set_marker>("setDown", InDefinitionPass::skipped));

}  // namespace

Object get_motor(Caller& caller, const std::string& port) {
  const hal::Robot& robot = caller.thread().robot();
  if (auto* const motor = robot.find<Motor>(port)) return wrap(kMotor, *motor);
  if (auto* const servo = robot.find<Servo>(port)) return wrap(kServo, *servo);
  return port.starts_with('S') ? no_device<Servo>(caller, port) : no_device<Motor>(caller, port);
}

Object get_led(Caller& caller) { return find_device(caller, kLed); }
Object get_marker(Caller& caller) { return find_device(caller, kMarker); }

void play_sound(Caller& caller, const std::string& name) {
  const std::optional<std::string> path = find_media(caller, name);
  if (!path) return caller.warn("playSound: there is no file \"" + name + '"');
  caller.thread().robot().speaker().play_file(*path);
}

void play_tone(Caller& caller, int hertz, int length) {
  if (hertz < 0 || length < 0) return;
  caller.thread().robot().speaker().play_tone(hertz, std::chrono::milliseconds(length));
}

void say(Caller& caller, const std::string& text) { caller.thread().robot().speaker().say(text); }

}  // namespace sinew::api
