// `brick` and its devices.
#include <sinew/hal/robot.hpp>

#include "api/api.hpp"
#include "api/binding.hpp"

namespace sinew::js {
namespace {

using hal::Encoder;
using hal::Motor;
using hal::Sensor;

/// A program that asks for ever new ports must not grow without end, nor its error message.
constexpr std::size_t kMostMissingDevices = 8;

void power_off(Motor& motor) { motor.set_power(0); }

constexpr auto kMotor = table<Motor>(                      //
    bind<&Motor::set_power>("setPower", InPass::skipped),  //
    bind<&Motor::power>("power"),                          //
    bind<power_off>("powerOff", InPass::skipped),          //
    bind<power_off>("brake", InPass::skipped));

constexpr auto kEncoder = table<Encoder>(  //
    bind<&Encoder::read>("read"),          //
    bind<&Encoder::reset>("reset", InPass::skipped));

constexpr auto kSensor = table<Sensor>(  //
    bind<&Sensor::read>("read"));

// Programs test for null, and fetch devices that they never use, so a missing one is no error yet.
template <class Kind, const auto& Members>
Value device(Session& session, const std::string& port) {
  const hal::Robot& robot = session.thread().robot();
  if (Kind* const found = robot.find<Kind>(port)) return wrap(session, Members, *found);
  std::set<std::string>& missing = session.shared().missing_devices;
  if (missing.size() < kMostMissingDevices) missing.insert(robot.explain_missing<Kind>(port));
  return session.engine().null();
}

void stop(Session& session) { session.thread().robot().stop(); }

constexpr auto kBrick = table(                   //
    bind<device<Motor, kMotor>>("motor"),        //
    bind<device<Encoder, kEncoder>>("encoder"),  //
    bind<device<Sensor, kSensor>>("sensor"),     //
    bind<stop>("stop", InPass::skipped));

}  // namespace

void install_brick(Session& session) { session.define("brick", wrap(session, kBrick)); }

}  // namespace sinew::js
