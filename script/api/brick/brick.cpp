// The table of `brick`, and its members that concern the robot as a whole.
#include "api/brick/devices.hpp"
#include "api/objects.hpp"

namespace sinew::api {
namespace {

using Ports = std::vector<std::string>;

template <class Kind>
Ports ports_of(Caller& caller) {
  Ports ports;
  for (const Kind* const device : caller.thread().robot().all<Kind>()) {
    ports.push_back(device->port());
  }
  return ports;
}

Ports motor_ports(Caller& caller, int type) {
  if (type == 0) return ports_of<hal::Motor>(caller);
  return type == 1 ? ports_of<hal::Servo>(caller) : Ports();
}

/// TRIK's numbers for analog and digital are those of Sensor::Wiring.
Ports sensor_ports(Caller& caller, int type) {
  Ports ports;
  for (const hal::Sensor* const sensor : caller.thread().robot().all<hal::Sensor>()) {
    if (static_cast<int>(sensor->wiring()) == type) ports.push_back(sensor->port());
  }
  return ports;
}

Object get_ir_camera(Caller& caller) {
  return no_device(caller, "brick.irCamera(), the infrared camera, is not supported");
}

template <bool Happy>
void make_face(Caller& caller) {
  show_face(caller, Happy);
}

void configure(Caller& caller, const std::string& port, const std::string& type) {
  try {
    caller.thread().robot().configure(port, type);
  } catch (const hal::DeviceError& error) {
    // Studio's 2D model ignores this call, so programs written for it must go on whatever they ask
    // for.
    if (!conventions_of(caller).is_studio_model) throw;
    caller.warn(std::string("brick.configure did nothing: on the simulator, ") + error.what());
  }
}

void stop_devices(Caller& caller) {
  caller.thread().robot().stop();
  close_event_devices(caller);
  announce_stopped_analysers(caller);
  charge_poll(caller);
}

constexpr auto kBrick = table(                                               //
    bind<get_motor>("motor"),                                                //
    bind<get_encoder>("encoder"),                                            //
    bind<get_sensor>("sensor"),                                              //
    bind<get_keys>("keys"),                                                  //
    bind<get_display>("display"),                                            //
    bind<refuse_graphics_widget>("graphicsWidget"),                          //
    bind<get_gyroscope>("gyroscope"),                                        //
    bind<get_accelerometer>("accelerometer"),                                //
    bind<get_battery>("battery"),                                            //
    bind<get_led>("led"),                                                    //
    bind<get_gamepad>("gamepad"),                                            //
    bind<get_lidar>("lidar"),                                                //
    bind<get_marker>("marker"),                                              //
    bind<get_line_sensor>("lineSensor"),                                     //
    bind<get_object_sensor>("objectSensor"),                                 //
    bind<get_color_sensor>("colorSensor"),                                   //
    bind<get_sound_sensor>("soundSensor"),                                   //
    bind<get_ir_camera>("irCamera"),                                         //
    bind<get_pwm_capture>("pwmCapture"),                                     //
    bind<get_fifo>("fifo"),                                                  //
    bind<open_i2c>("i2c"),                                                   //
    bind<open_smbus>("smBusI2c"),                                            //
    bind<open_event_device>("eventDevice"),                                  //
    bind<close_event_device>("stopEventDevice", InDefinitionPass::skipped),  //
    bind<get_still_image>("getStillImage"),                                  //
    bind<play_sound>("playSound", InDefinitionPass::skipped),                //
    bind<play_tone>("playTone", InDefinitionPass::skipped),                  //
    bind<say>("say", InDefinitionPass::skipped),                             //
    bind<make_face<true>>("smile", InDefinitionPass::skipped),               //
    bind<make_face<false>>("sadSmile", InDefinitionPass::skipped),           //
    bind<configure>("configure", InDefinitionPass::skipped),                 //
    bind<stop_devices>("stop", InDefinitionPass::skipped),                   //
    bind<motor_ports>("motorPorts"),                                         //
    bind<sensor_ports>("sensorPorts"),                                       //
    bind<ports_of<hal::Encoder>>("encoderPorts"),                            //
    bind<ports_of<hal::PwmCapture>>("pwmCapturePorts"),                      //
    signal("stopped"),                                                       //
    signal("resetCompleted"),                                  // no program is left to hear it
    bind<wait_for>("wait", InDefinitionPass::skipped),         //
    bind<repeat>("repeat", InDefinitionPass::skipped),         //
    bind<enter_event_mode>("run", InDefinitionPass::skipped),  //
    bind<quit>("quit", InDefinitionPass::skipped));

}  // namespace

Members brick_members() { return kBrick.members; }

}  // namespace sinew::api
