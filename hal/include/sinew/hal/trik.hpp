// The TRIK controller. docs/robots/board.md describes its configuration and devices.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <sinew/hal/bus/i2c.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/hal/text_file.hpp>
#include <string>
#include <vector>

namespace sinew::hal {

/// The real robot, which runs in real time. Its motors and servos stop when this is destroyed, and
/// when the process ends in any other way. Make only one. Any task or thread may use it.
class Trik {
 public:
  static constexpr const char* kStockFolder = "/home/root/trik";

  /// Reads system-config.xml and model-config.xml in `folder`, runs their scripts, and opens the
  /// devices. Throws InputError, before it touches anything, if the files make no sense, and
  /// std::system_error if the Guardian cannot be started. A device that is absent does not keep the
  /// others from starting: asking for it, or reading it, throws DeviceError with the cause.
  /// `encoding` is for files that do not name their own.
  explicit Trik(const std::string& folder = kStockFolder, const Encoding& encoding = {});
  ~Trik();

  [[nodiscard]] Robot& robot() noexcept { return robot_; }

  /// Bus 1 or 2, for devices of your own. Their calls share the motors' queue where they share
  /// their bus. Throws DeviceError if it is not configured or cannot be opened.
  [[nodiscard]] I2cBus& i2c_bus(int number);

  /// What system-config.xml calls the controller, such as "model-2015". It may be empty.
  [[nodiscard]] std::string config_version() const;
  /// The TCP port that the configuration gives the mailbox. Nothing if it has no mailbox.
  [[nodiscard]] std::optional<int> mailbox_port() const noexcept;

 private:
  struct Board;

  std::unique_ptr<Board> board_;
  Robot robot_;
};

/// Checks the two files in `folder` as Trik's constructor does, but runs and opens nothing. Throws
/// InputError if they make no sense.
void check_trik_configuration(const std::string& folder, const Encoding& encoding = {});

/// The type of device that model-config.xml in `folder` plugs into each port. It needs no board,
/// and does not read system-config.xml. Throws InputError if the file makes no sense.
[[nodiscard]] std::map<std::string, std::string> load_trik_model(const std::string& folder,
                                                                 const Encoding& encoding = {});
/// The types of servo that system-config.xml in `folder` defines, and none if there is no such
/// file. It needs no board. Throws InputError if the file makes no sense.
[[nodiscard]] std::map<std::string, Servo::Range> load_trik_servo_types(
    const std::string& folder, const Encoding& encoding = {});

/// A port of the class `fifo`: a named pipe or a terminal that another program writes to. Waits on
/// both feeds throw DeviceError while it cannot be read.
class FifoSensor : public Device {
 public:
  static constexpr std::string_view kKind = "FIFO";

  /// The bytes, in the pieces in which they come.
  [[nodiscard]] Feed<std::string>& data() noexcept { return data_; }
  /// The same bytes by lines, without their ends. A line longer than 64 KiB is dropped.
  [[nodiscard]] Feed<std::string>& lines() noexcept { return lines_; }

 protected:
  using Device::Device;

 private:
  Feed<std::string> data_;
  Feed<std::string> lines_;
};

}  // namespace sinew::hal
