// Opens a serial line, and sets its speed and framing through termios.
#include <fcntl.h>
#include <sinew/errno.h>
#include <termios.h>

#include <array>
#include <sinew/errors.hpp>
#include <sinew/hal/bus/device_file.hpp>
#include <sinew/hal/bus/serial.hpp>

namespace sinew::hal {
namespace {

speed_t speed_of(int baud) {
  constexpr auto kSpeeds = std::to_array<std::pair<int, speed_t>>(
      {{300, B300},         {600, B600},         {1200, B1200},       {2400, B2400},
       {4800, B4800},       {9600, B9600},       {19200, B19200},     {38400, B38400},
       {57600, B57600},     {115200, B115200},   {230400, B230400},   {460800, B460800},
       {500000, B500000},   {576000, B576000},   {921600, B921600},   {1000000, B1000000},
       {1152000, B1152000}, {1500000, B1500000}, {2000000, B2000000}, {2500000, B2500000},
       {3000000, B3000000}, {3500000, B3500000}, {4000000, B4000000}});
  for (const auto& [number, speed] : kSpeeds) {
    if (number == baud) return speed;
  }
  throw UsageError(std::to_string(baud) + " baud is not a standard speed");
}

tcflag_t framing_of(const SerialOptions& options) {
  constexpr std::array<tcflag_t, 4> kSizes{CS5, CS6, CS7, CS8};
  if (options.data_bits < 5 || options.data_bits > 8 || options.stop_bits < 1 ||
      options.stop_bits > 2) {
    throw UsageError("a serial line has 5 to 8 data bits, and 1 or 2 stop bits");
  }
  tcflag_t flags = kSizes[static_cast<std::size_t>(options.data_bits - 5)];
  if (options.parity != SerialOptions::Parity::none) flags |= PARENB;
  if (options.parity == SerialOptions::Parity::odd) flags |= PARODD;
  if (options.stop_bits == 2) flags |= CSTOPB;
  if (options.flow_control) flags |= CRTSCTS;
  return flags;
}

int open_line(const std::string& path, const SerialOptions& options) {
  const speed_t speed = speed_of(options.baud);
  const tcflag_t framing = framing_of(options);
  DeviceFile line(path, O_RDWR | O_NONBLOCK);
  termios settings{};
  if (tcgetattr(line.get(), &settings) != 0) line.fail("cannot use it as a serial port", errno);
  cfmakeraw(&settings);
  // A byte with the wrong parity is dropped, not passed on as if it were sound.
  settings.c_iflag = (framing & PARENB) != 0 ? INPCK | IGNPAR : 0;
  settings.c_cflag = framing | CLOCAL | CREAD;
  cfsetspeed(&settings, speed);
  tcflush(line.get(), TCIFLUSH);
  if (tcsetattr(line.get(), TCSANOW, &settings) != 0) line.fail("cannot set it up", errno);
  // A driver that cannot make the speed keeps another, and still reports success.
  if (tcgetattr(line.get(), &settings) != 0 || cfgetospeed(&settings) != speed) {
    line.fail("cannot run at " + std::to_string(options.baud) + " baud", EINVAL);
  }
  return line.release();
}

}  // namespace

SerialPort::SerialPort(const std::string& path, const SerialOptions& options)
    : Descriptor(open_line(path, options)) {}

}  // namespace sinew::hal
