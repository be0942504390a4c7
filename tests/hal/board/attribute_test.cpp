// Servos, PWM, the LED and the other devices that are files under /sys.
#include <sys/inotify.h>
#include <unistd.h>

#include <sinew/hal/bus/pwm.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

/// Tells which files of a folder are written, and in what order.
class Writes {
 public:
  Writes(const Testbed& bed, std::string folder) : bed_(bed), folder_(std::move(folder)) {
    inotify_add_watch(watch_.get(), bed.real(folder_).c_str(), IN_MODIFY);
  }

  /// Since the last call, each with what it holds now.
  std::string take() {
    alignas(inotify_event) std::array<char, 4096> bytes{};
    const ssize_t size = read(watch_.get(), bytes.data(), bytes.size());
    std::string text;
    for (ssize_t at = 0; at < size;) {
      const auto* const event = reinterpret_cast<const inotify_event*>(bytes.data() + at);
      const std::string name = event->name;
      text += (text.empty() ? "" : " ") + name + '=' + bed_.read(folder_ + '/' + name);
      at += static_cast<ssize_t>(sizeof *event + event->len);
    }
    return text;
  }

 private:
  const Testbed& bed_;
  std::string folder_;
  hal::DeviceFile watch_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "inotify"};
};

PLAIN_TEST(BoardServo, SetsItsPeriodFirstAndIsEnabledOnlyWhileItHoldsAPosition) {
  const MockBoard mock;
  Writes writes(mock.bed, MockBoard::kServo);
  hal::Trik board(mock.folder());
  EXPECT_EQ(writes.take(), "period=20000000 enable=0 duty_cycle=0");
  hal::Servo& servo = board.robot().servo("S1");
  servo.set_position(45);
  EXPECT_EQ(writes.take(), "period=20000000 enable=1 duty_cycle=1787500");
  servo.set_position(-200);
  EXPECT_EQ(writes.take(), "enable=1 duty_cycle=700000");
  servo.set_raw_position(180);
  EXPECT_EQ(writes.take(), "enable=1 duty_cycle=2875000");
  servo.set_period(10'000);
  EXPECT_EQ(writes.take(), "period=10000000 enable=1 duty_cycle=2875000");
  servo.power_off();
  EXPECT_EQ(writes.take(), "enable=0 duty_cycle=0");

  unlink(mock.bed.real(std::string(MockBoard::kServo) + "/duty_cycle").c_str());
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { servo.set_position(0); }),
                  "port S1: /sys/class/pwm/");
}

PLAIN_TEST(BoardCapture, TakesThePinFromTheServoAndGivesItBack) {
  Rig rig;
  rig.mock.bed.write("/sys/capture/mode", "0");
  rig.mock.bed.write("/sys/capture/frequency", "50,51,52 \n");
  rig.mock.bed.write("/sys/capture/duty", "130%\n");
  rig->configure("S1", "pwmCapture");
  const hal::Pulses pulses = rig->pwm_capture("S1").read();
  EXPECT_EQ(pulses.frequency, (std::array{50, 51, 52}));
  EXPECT_EQ(pulses.duty, 100);
  EXPECT_EQ(pulses.raw_duty, 130);
  EXPECT_EQ(rig.mock.bed.read("/sys/capture/mode"), "1");

  rig.mock.bed.write("/sys/capture/frequency", "50,");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { return rig->pwm_capture("S1").read(); }),
                  "\"50,\"");
  rig->configure("S1", "servo");
  rig->servo("S1").set_position(0);
  EXPECT_EQ(rig.mock.bed.read("/sys/capture/mode"), "0");
}

PLAIN_TEST(BoardCapture, ARequestLeftOverFromAWaitDoesNotTakeThePinAgain) {
  Rig rig;
  rig.mock.bed.write("/sys/capture/mode", "0");
  rig.mock.bed.write("/sys/capture/frequency", "50,51,52");
  rig.mock.bed.write("/sys/capture/duty", "30%");
  rig->configure("S1", "pwmCapture");
  hal::PwmCapture& capture = rig->pwm_capture("S1");
  with_timeout(20ms, [&] { return capture.until([](const hal::Pulses&) { return false; }); });
  rig->configure("S1", "servo");
  sleep_for(20ms);  // a chance to go wrong: the test passes however short or long it is
  rig->servo("S1").set_position(0);
  EXPECT_EQ(rig.mock.bed.read("/sys/capture/mode"), "0");
}

PLAIN_TEST(BoardDigitalSensor, IsClampedAndScaled) {
  Rig rig(R"(<D1><digitalSensor min="200" max="600"/></D1>)");
  for (const auto& [text, value] : {std::pair{"300\n", 25}, {"9", 0}, {"601", 100}}) {
    rig.mock.bed.write("/sys/digital", text);
    EXPECT_EQ(rig->sensor("D1").read(), value);
  }
  rig.mock.bed.write("/sys/digital", "");
  EXPECT_THROW(rig->sensor("D1").read(), hal::DeviceError);
}

PLAIN_TEST(BoardLed, MixesOrangeFromBothColours) {
  Rig rig;
  using Light = hal::Led::Light;
  for (const auto& [light, bits] : {std::pair{Light::red, "10"},
                                    {Light::green, "01"},
                                    {Light::orange, "11"},
                                    {Light::off, "00"}}) {
    rig->led().set(light);
    EXPECT_EQ(rig.mock.bed.read("/sys/class/leds/led_red/brightness") +
                  rig.mock.bed.read("/sys/class/leds/led_green/brightness"),
              bits);
  }
}

PLAIN_TEST(PwmOutput, ExportsItsChannelAndNeverLetsTheWidthPassThePeriod) {
  const Testbed bed;
  const std::string chip = "/sys/class/pwm/pwmchip0";
  bed.write(chip + "/export", "");
  // In virtual time, so that the channel's patience does not depend on the machine's pace.
  std::unique_ptr<hal::PwmOutput> output;
  run({.virtual_time = true}, [&] {
    go([&] {
      blocking([&] { eventually([&] { return bed.read(chip + "/export") == "3"; }); });
      sleep_for(500ms);
      for (const char* const name : {"period", "duty_cycle", "enable"}) {
        bed.write(chip + "/pwm3/" + name, "0\n");
      }
    });
    output = std::make_unique<hal::PwmOutput>(chip, 3);
  });

  Writes writes(bed, chip + "/pwm3");
  output->set(20ms, 15ms);
  EXPECT_EQ(writes.take(), "period=20000000 duty_cycle=15000000 enable=1");
  output->set(1ms, 250us);
  EXPECT_EQ(writes.take(), "duty_cycle=250000 period=1000000 enable=1");
  EXPECT_THROW(output->set(1ms, 2ms), UsageError);
  output.reset();
  EXPECT_EQ(writes.take(), "enable=0");
}

}  // namespace
}  // namespace sinew::test
