// A TRIK controller made of mocks, for the real Trik class in this process or in a child.
#pragma once

#include <array>
#include <atomic>

#include "mock/i2c.hpp"
#include "mock/input.hpp"

namespace sinew::test {

/// Has every node that the stock configuration names, and a configuration of its own:
///
///   M1 to M4   commands 0x14 to 0x17, with no curve; all but M1 are negated
///   E1, E2     commands 0x30 and 0x31, 157 ticks to 100 degrees; E1 is negated
///   A1, A3, A5 infrared, touch and light: commands 0x25, 0x23 and 0x21. A1 reads 84 cm at first
///   S1, D1     a servo and a sonar
///   video1, video2, the IMU, the lidar, keys, LED, display, gamepad and mailbox
///
/// The programs aplay, cvlc, say and modprobe, and the camera's daemons, only note their arguments
/// in /log. Children inherit all of it through the environment.
class MockBoard {
 public:
  static constexpr const char* kServo = "/sys/class/pwm/pwmchip2/pwm0";

  MockBoard();

  /// Holds the two configuration files.
  [[nodiscard]] std::string folder() const { return bed.real("/config"); }
  /// Replaces what stands inside the model's <config>.
  void set_model(std::string_view elements) const;

  /// Counts as the sensors give them.
  void send_acceleration(std::array<int, 3> counts, std::int64_t stamp) const;
  void send_rotation(std::array<int, 3> counts, std::int64_t stamp) const;
  /// The colour on the screen, as RGB565.
  [[nodiscard]] int pixel(std::size_t x, std::size_t y) const;

  /// V4L2_PIX_FMT_NV16 or V4L2_PIX_FMT_YUYV. The picture is the content of /dev/video0.
  std::atomic<std::uint32_t> camera_format;

  Testbed bed;
  MockI2c coprocessor{bed, "/dev/i2c-2"};
  MockI2c user_bus{bed, "/dev/i2c-1"};
  MockInput keys{bed, "/dev/input/by-path/platform-soc@1c00000:gpio-keys-event"};
  MockInput sonar{bed, "/dev/input/by-path/platform-trik_jd1-event"};
  MockInput second_sonar{bed, "/dev/input/by-path/platform-trik_jd2-event"};
  MockInput third_sonar{bed, "/dev/input/by-path/platform-trik_jf1-event"};
  /// These three can be given to unplug().
  hal::DeviceFile accelerometer{bed.add_pipe("/dev/iio:device0")};
  hal::DeviceFile gyroscope{bed.add_pipe("/dev/iio:device1")};
  hal::DeviceFile lidar{bed.add_terminal("/dev/ttyS1")};
  hal::DeviceFile gamepad{bed.add_pipe("/run/gamepad")};

 private:
  void add_attributes() const;
  void add_programs() const;
  void serve_camera(Request& request) const;

  Attachment screen_;
  Attachment camera_;
};

/// A lidar's frame for the sector that begins at `angle`, in hundredths of a degree.
std::string lidar_frame(int angle, const std::vector<int>& millimetres);

}  // namespace sinew::test
