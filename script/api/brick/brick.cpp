// `brick`, and the other globals that stand for devices.
#include "api/brick/devices.hpp"
#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

using Ports = std::vector<std::string>;

template <class Kind>
Ports ports_of(Session& session) {
  Ports ports;
  for (const Kind* const device : session.thread().robot().all<Kind>()) {
    ports.push_back(device->port());
  }
  return ports;
}

Ports motor_ports(Session& session, int type) {
  if (type == 0) return ports_of<hal::Motor>(session);
  return type == 1 ? ports_of<hal::Servo>(session) : Ports();
}

/// TRIK's numbers for analog and digital are those of Sensor::Wiring.
Ports sensor_ports(Session& session, int type) {
  Ports ports;
  for (const hal::Sensor* const sensor : session.thread().robot().all<hal::Sensor>()) {
    if (static_cast<int>(sensor->wiring()) == type) ports.push_back(sensor->port());
  }
  return ports;
}

Value get_ir_camera(Session& session) {
  return no_device(session, "brick.irCamera(), the infrared camera, is not supported");
}

template <bool Happy>
void make_face(Session& session) {
  show_face(session, Happy);
}

void configure(Session& session, const std::string& port, const std::string& type) {
  try {
    session.thread().robot().configure(port, type);
  } catch (const hal::DeviceError& error) {
    // Studio's model ignores the call, so its programs go on whatever they ask for.
    if (!conventions_of(session).is_studio_model) throw;
    session.remark(std::string("brick.configure did nothing: on the simulator, ") + error.what());
  }
}

void stop_devices(Session& session) {
  session.thread().robot().stop();
  close_event_devices(session);
  announce_stopped_analysers(session);
  spend_a_look(session);
}

constexpr auto kBrick = table(                                     //
    bind<get_motor>("motor"),                                      //
    bind<get_encoder>("encoder"),                                  //
    bind<get_sensor>("sensor"),                                    //
    bind<get_keys>("keys"),                                        //
    bind<get_display>("display"),                                  //
    bind<refuse_graphics_widget>("graphicsWidget"),                //
    bind<get_gyroscope>("gyroscope"),                              //
    bind<get_accelerometer>("accelerometer"),                      //
    bind<get_battery>("battery"),                                  //
    bind<get_led>("led"),                                          //
    bind<get_gamepad>("gamepad"),                                  //
    bind<get_lidar>("lidar"),                                      //
    bind<get_marker>("marker"),                                    //
    bind<get_line_sensor>("lineSensor"),                           //
    bind<get_object_sensor>("objectSensor"),                       //
    bind<get_color_sensor>("colorSensor"),                         //
    bind<get_sound_sensor>("soundSensor"),                         //
    bind<get_ir_camera>("irCamera"),                               //
    bind<get_pwm_capture>("pwmCapture"),                           //
    bind<get_fifo>("fifo"),                                        //
    bind<open_i2c>("i2c"),                                         //
    bind<open_smbus>("smBusI2c"),                                  //
    bind<open_event_device>("eventDevice"),                        //
    bind<close_event_device>("stopEventDevice", InPass::skipped),  //
    bind<get_still_image>("getStillImage"),                        //
    bind<play_sound>("playSound", InPass::skipped),                //
    bind<play_tone>("playTone", InPass::skipped),                  //
    bind<say>("say", InPass::skipped),                             //
    bind<make_face<true>>("smile", InPass::skipped),               //
    bind<make_face<false>>("sadSmile", InPass::skipped),           //
    bind<configure>("configure", InPass::skipped),                 //
    bind<stop_devices>("stop", InPass::skipped),                   //
    bind<motor_ports>("motorPorts"),                               //
    bind<sensor_ports>("sensorPorts"),                             //
    bind<ports_of<hal::Encoder>>("encoderPorts"),                  //
    bind<ports_of<hal::PwmCapture>>("pwmCapturePorts"),            //
    program_signal("stopped"),                                     //
    program_signal("resetCompleted"),                              // no program is left to hear it
    bind<wait_for>("wait", InPass::skipped),                       //
    bind<repeat>("repeat", InPass::skipped),                       //
    bind<enter_event_mode>("run", InPass::skipped),                //
    bind<quit>("quit", InPass::skipped));

constexpr auto kPhoto = table(bind<get_photo>("getPhoto"));

/// A global that stands for a device, if the robot has that. Its members take about 5 KiB of each
/// thread, so where the file never mentions it, it is made only when other code asks for it.
template <class Kind, Value (*Get)(Session&), const char* const& Name>
class DeviceGlobal {
 public:
  static void install(Session& session) {
    if (session.thread().robot().find<Kind>() == nullptr) return;
    Shared& shared = session.shared();
    if (shared.state<DeviceGlobal>(shared.source.get()).mentioned_)
      return assign(session, Get(session));
    static constexpr auto kLate = table(property<Get, assign>(Name));
    Engine& engine = session.engine();
    extend(session, {engine, JS_GetPrototype(engine.context(), engine.global().raw())}, kLate);
  }

  explicit DeviceGlobal(const Source* source)
      : mentioned_(source == nullptr || source->text().find(Name) != std::string::npos) {}

 private:
  static void assign(Session& session, Value value) { session.define(Name, std::move(value)); }

  bool mentioned_;
};

constexpr const char* kMailboxName = "mailbox";
constexpr const char* kGamepadName = "gamepad";

}  // namespace

void install_brick(Session& session) {
  session.define("brick", wrap(session, kBrick));
  const Value global = session.engine().global();
  extend(session, global, kPhoto);
  extend(session, global.get("script"), kPhoto);
  DeviceGlobal<hal::Mailbox, get_mailbox, kMailboxName>::install(session);
  DeviceGlobal<hal::Gamepad, get_gamepad, kGamepadName>::install(session);
}

}  // namespace sinew::js
