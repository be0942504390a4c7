// A robot's devices, by port.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <sinew/hal/display.hpp>
#include <sinew/hal/gamepad.hpp>
#include <sinew/hal/gauge.hpp>
#include <sinew/hal/imu.hpp>
#include <sinew/hal/keys.hpp>
#include <sinew/hal/mailbox.hpp>
#include <sinew/hal/motor.hpp>
#include <sinew/hal/outputs.hpp>
#include <sinew/hal/sensors.hpp>
#include <sinew/hal/watchdog.hpp>
#include <sinew/mutex.hpp>
#include <vector>

namespace sinew::hal {

/// TRIK Studio's 2D model and the board give scripts different numbers for the same reading.
enum class Units : std::uint8_t {
  /// The lidar gives centimetres, and the gyroscope's rate is positive clockwise.
  studio,
  /// The lidar gives millimetres, and the gyroscope's rate is positive anticlockwise.
  board,
};

/// What scripts see of a robot, where Studio's 2D model and the board differ. C++ code reads the
/// same under any conventions.
struct ScriptConventions {
  bool is_studio_model = false;
  Units units = Units::board;
};

/// Owns the devices, each of which lasts as long as it does. Any task or thread may call any
/// function.
class Robot {
 public:
  Robot() = default;
  Robot(const Robot&) = delete;
  Robot& operator=(const Robot&) = delete;
  /// Stops the motors, and then destroys the devices, the last attached first.
  ~Robot();

  // These throw DeviceError, which lists the ports that do have such a device.

  Motor& motor(std::string_view port) const { return get<Motor>(port); }
  Servo& servo(std::string_view port) const { return get<Servo>(port); }
  Encoder& encoder(std::string_view port) const { return get<Encoder>(port); }
  Sensor& sensor(std::string_view port) const { return get<Sensor>(port); }
  PwmCapture& pwm_capture(std::string_view port) const { return get<PwmCapture>(port); }
  LineSensor& line_sensor(std::string_view port) const { return get<LineSensor>(port); }
  ObjectSensor& object_sensor(std::string_view port) const { return get<ObjectSensor>(port); }
  ColorSensor& color_sensor(std::string_view port) const { return get<ColorSensor>(port); }

  Accelerometer& accelerometer() const { return get<Accelerometer>(); }
  Battery& battery() const { return get<Battery>(); }
  Camera& camera() const { return get<Camera>(); }
  Display& display() const { return get<Display>(); }
  Gamepad& gamepad() const { return get<Gamepad>(); }
  Gyroscope& gyroscope() const { return get<Gyroscope>(); }
  Keys& keys() const { return get<Keys>(); }
  Led& led() const { return get<Led>(); }
  Lidar& lidar() const { return get<Lidar>(); }
  Mailbox& mailbox() const { return get<Mailbox>(); }
  Marker& marker() const { return get<Marker>(); }
  Speaker& speaker() const { return get<Speaker>(); }

  /// Without a port, the first of its kind.
  template <std::derived_from<Device> Kind>
  Kind& get(std::optional<std::string_view> port = {}) const {
    Kind* const device = find<Kind>(port);
    if (device == nullptr) throw DeviceError(explain_missing<Kind>(port));
    return *device;
  }

  /// Null if there is no such device.
  template <std::derived_from<Device> Kind>
  [[nodiscard]] Kind* find(std::optional<std::string_view> port = {}) const {
    return static_cast<Kind*>(find(is<Kind>, port));
  }

  /// In order of port.
  template <std::derived_from<Device> Kind>
  [[nodiscard]] std::vector<Kind*> all() const {
    std::vector<Kind*> found;
    for (Device* const device : all(is<Kind>)) found.push_back(static_cast<Kind*>(device));
    return found;
  }

  /// The message that get() throws.
  template <std::derived_from<Device> Kind>
  [[nodiscard]] std::string explain_missing(std::optional<std::string_view> port = {}) const {
    return explain_missing(is<Kind>, Kind::kKind, port);
  }

  [[nodiscard]] ScriptConventions conventions() const noexcept { return conventions_; }

  // These five never wait, and deal with motors and servos before anything else.

  /// Stops every device. The program can go on, and start them again.
  void stop() noexcept;
  /// Stops motors, servos and sound, and has motors and servos ignore commands until release().
  void halt() noexcept;
  /// Like halt(), for a program that has finished: speech and sound files play to their end.
  void wind_down() noexcept;
  void release() noexcept;
  /// Makes the robot ready for the next program: stops it, undoes configure(), clears keys,
  /// gamepad, mail and display, and releases it. Encoders keep their counts.
  void reset() noexcept;

  /// Starts a watchdog, which halts the robot unless its feed() is called within each `period`.
  Watchdog watchdog(AnyDuration period) { return {*this, period}; }

  /// Puts a device of another type, such as "lineSensor", on the port of this name, and may wait
  /// for it. The device that was there is stopped and halted. Throws DeviceError if the port cannot
  /// take it.
  void configure(const std::string& name, const std::string& type);

  // The rest is for code that assembles a robot, such as a board or a simulator.

  /// Throws DeviceError if the device's port is taken. `type` is its name for configure().
  void attach(std::unique_ptr<Device> device, std::string type = {});
  /// Adds a device that shares its port with those already there.
  void attach_beside(std::unique_ptr<Device> device, std::string type = {});
  /// Records why a port has no device, for the error that asking for it gives.
  void attach_fault(const std::string& port, std::string cause);
  /// Lets `alias` stand for `port`, wherever no device of the kind sought has a port of that name.
  void attach_alias(std::string alias, std::string port);
  /// Set them before the robot is shared.
  void set_conventions(ScriptConventions conventions) noexcept { conventions_ = conventions; }
  /// Makes the devices of configure(), at most once for a port and type. It may wait, and throws
  /// DeviceError to refuse. Set it before the robot is shared.
  using Factory =
      std::function<std::unique_ptr<Device>(const std::string& port, const std::string& type)>;
  void set_factory(Factory factory) { factory_ = std::move(factory); }

 private:
  /// A device on a port. A port can have several, of which configure() chooses the active ones.
  struct Entry {
    Device* device;
    std::string type;
    bool moves;     // an Actuator
    bool original;  // not made by configure()
    bool active;
  };
  using KindTest = bool (*)(const Device&) noexcept;

  template <class Kind>
  static bool is(const Device& device) noexcept {
    if constexpr (std::same_as<Kind, Device>) {
      return true;
    } else {
      return dynamic_cast<const Kind*>(&device) != nullptr;
    }
  }

  [[nodiscard]] Device* find(KindTest test, std::optional<std::string_view> port) const;
  [[nodiscard]] std::vector<Device*> all(KindTest test) const;
  [[nodiscard]] std::string explain_missing(KindTest test, std::string_view kind,
                                            std::optional<std::string_view> port) const;
  // These need `mutex_`.
  [[nodiscard]] Device* find_on(KindTest test, std::string_view port) const;
  void add(std::unique_ptr<Device> device, std::string type, bool original);
  bool switch_to(const std::string& port, const std::string& type) noexcept;
  void call_on_all(void (Device::*call)() noexcept) noexcept;

  Mutex configuring_;  // held while the factory waits
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Device>> devices_;
  std::multimap<std::string, Entry, std::less<>> ports_;
  std::map<std::string, std::string, std::less<>> faults_;
  std::map<std::string, std::string, std::less<>> aliases_;
  /// Caches the results of find() without a port, which would otherwise test every device.
  mutable std::vector<std::pair<KindTest, Device*>> first_of_kind_;
  bool halted_ = false;
  Factory factory_;
  ScriptConventions conventions_;
};

}  // namespace sinew::hal
