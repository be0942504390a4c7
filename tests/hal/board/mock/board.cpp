#include "mock/board.hpp"

#include <linux/fb.h>
#include <linux/videodev2.h>

#include <sinew/hal/input_file.hpp>

namespace sinew::test {
namespace {

constexpr std::uint32_t kScreenWidth = 240;
constexpr std::uint32_t kScreenHeight = 320;
/// Longer than the pixels need, as on many real screens.
constexpr std::uint32_t kScreenRow = 512;

constexpr std::string_view kModel = R"(
  <M1><powerMotor/></M1> <M2><powerMotor/></M2> <M3><powerMotor/></M3> <M4><powerMotor/></M4>
  <E1><wheelEncoder/></E1> <E2><wheelEncoder/></E2>
  <A1><infrared/></A1> <A3><touchSensor/></A3> <A5><lightSensor/></A5>
  <S1><servo/></S1> <D1><rangeSensor/></D1>
  <video1><lineSensor/></video1> <video2><camera/></video2>
  <boardAccelPort><accelerometer/></boardAccelPort> <boardGyroPort><gyroscope/></boardGyroPort>
  <lidarPort><lidar/></lidarPort>
  <gamepad/> <mailbox/>
)";

std::string big_endian(int word) { return {static_cast<char>(word >> 8), static_cast<char>(word)}; }

std::string imu_record(const std::string& axes, std::int64_t stamp) {
  return axes + std::string(2, '\xEE') + bytes_of(stamp);
}

void serve_screen(Request& request) {
  if (request.number() == FBIOGET_FSCREENINFO) {
    request.argument<fb_fix_screeninfo>().line_length = kScreenRow;
    return request.answer();
  }
  if (request.number() != FBIOGET_VSCREENINFO) return request.refuse(ENOTTY);
  auto& screen = request.argument<fb_var_screeninfo>();
  screen.xres = kScreenWidth;
  screen.yres = kScreenHeight;
  screen.bits_per_pixel = 16;
  screen.red = {11, 5, 0};
  screen.green = {5, 6, 0};
  screen.blue = {0, 5, 0};
  request.answer();
}

}  // namespace

MockBoard::MockBoard() : camera_format(V4L2_PIX_FMT_NV16) {
  std::string system = hal::read_input_file(SINEW_MOCK_SYSTEM_CONFIG, 1);
  const std::string root = bed.real("/");
  for (std::size_t at = 0; (at = system.find("ROOT/", at)) != std::string::npos;
       at += root.size()) {
    system.replace(at, 5, root);
  }
  bed.write("/config/system-config.xml", system);
  set_model(kModel);
  coprocessor.set(0x25, 100);
  bed.write("/dev/ttyUSB0", "");
  add_attributes();
  add_programs();
  bed.write("/dev/fb0", std::string(std::size_t{kScreenRow} * kScreenHeight, '\x11'));
  screen_ = bed.attach("/dev/fb0", {serve_screen});
  camera_ = bed.attach("/dev/video0", {[this](Request& request) { serve_camera(request); }});
}

void MockBoard::set_model(std::string_view elements) const {
  bed.write("/config/model-config.xml", "<config>" + std::string(elements) + "</config>\n");
}

void MockBoard::send_acceleration(std::array<int, 3> counts, std::int64_t stamp) const {
  std::string axes;
  for (const int count : counts) axes += big_endian(count * 4);
  send(accelerometer, imu_record(axes, stamp));
}

void MockBoard::send_rotation(std::array<int, 3> counts, std::int64_t stamp) const {
  std::string axes;
  for (const int count : counts) axes += bytes_of(static_cast<std::int16_t>(count));
  send(gyroscope, imu_record(axes, stamp));
}

int MockBoard::pixel(std::size_t x, std::size_t y) const {
  const std::string bytes = bed.read("/dev/fb0").substr(y * kScreenRow + 2 * x, 2);
  return static_cast<std::uint8_t>(bytes.at(0)) | static_cast<std::uint8_t>(bytes.at(1)) << 8;
}

void MockBoard::add_attributes() const {
  for (const std::string channel : {"0/pwm0", "1/pwm0", "2/pwm0", "3/pwm1", "5/pwm0", "5/pwm1"}) {
    for (const char* const name : {"/period", "/duty_cycle", "/enable"}) {
      bed.write("/sys/class/pwm/pwmchip" + channel + name, "0");
    }
  }
  bed.write("/sys/class/leds/led_red/brightness", "0");
  bed.write("/sys/class/leds/led_green/brightness", "0");
  bed.write("/sys/bus/iio/devices/iio:device1/name", "l3gd20h\n");
}

void MockBoard::add_programs() const {
  const std::string note = R"sh(echo "${0##*/}$(printf ' [%s]' "$@")" >> log)sh";
  for (const char* const name : {"aplay", "cvlc", "say", "modprobe"}) bed.add_program(name, note);
  for (const char* const name : {"line", "object", "color", "sound"}) {
    bed.add_program(name, R"(
fifo=run/${0##*/}
if [ "$1" = start ]; then mkfifo $fifo.in $fifo.out; else rm -f $fifo.in $fifo.out; fi
)" + note);
  }
}

void MockBoard::serve_camera(Request& request) const {
  switch (static_cast<std::uint32_t>(request.number())) {
    case VIDIOC_S_FMT:
      request.argument<v4l2_format>().fmt.pix.pixelformat = camera_format;
      return request.answer();
    case VIDIOC_DQBUF: {
      auto& buffer = request.argument<v4l2_buffer>();
      buffer.length = buffer.bytesused = static_cast<std::uint32_t>(bed.read("/dev/video0").size());
      return request.answer();
    }
    case VIDIOC_REQBUFS:
    case VIDIOC_QBUF:
    case VIDIOC_STREAMON:
      return request.answer();
    default:
      return request.refuse(ENOTTY);
  }
}

std::string lidar_frame(int angle, const std::vector<int>& millimetres) {
  std::string data = std::string(3, '\0') + big_endian(angle);
  for (const int distance : millimetres) data += '\x40' + big_endian(distance * 4);
  const auto size = static_cast<int>(data.size());
  const std::string frame =
      '\xAA' + big_endian(size + 8) + "\x01\x61\xAD" + big_endian(size) + data;
  int sum = 0;
  for (const char byte : frame) sum += static_cast<std::uint8_t>(byte);
  return frame + big_endian(sum);
}

}  // namespace sinew::test
