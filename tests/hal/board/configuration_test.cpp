#include <fcntl.h>
#include <unistd.h>

#include <sinew/hal/input_file.hpp>

#include <sinew/hal/simulator.hpp>

#include "helpers.hpp"
#include "support/folder.hpp"
#include "trik/configuration.hpp"
#include "trik/factories.hpp"

namespace sinew::test {
namespace {

std::string refusal(const MockBoard& mock) {
  const std::string text = error_of<hal::InputError>([&] { return hal::Trik(mock.folder()); });
  return text.starts_with(mock.folder()) ? text.substr(mock.folder().size() + 1) : text;
}

void edit_system(const MockBoard& mock, std::string_view from, std::string_view to) {
  std::string text = mock.bed.read("/config/system-config.xml");
  mock.bed.write("/config/system-config.xml", text.replace(text.find(from), from.size(), to));
}

PLAIN_TEST(Configuration, TheModelBeatsTheTypeWhichBeatsThePortWhichBeatsTheClass) {
  MockBoard mock;
  edit_system(mock, R"(port="M2")", R"(port="M2" period="2")");
  edit_system(mock, R"(port="M3")", R"(port="M3" period="3")");
  mock.set_model(R"(<M1><slowMotor period=" 0x10 "/></M1> <M2><slowMotor/></M2>
                    <M3><powerMotor/></M3> <M4><powerMotor/></M4>)");
  hal::Trik board(mock.folder());
  std::vector<int> periods;
  for (hal::Motor* const motor : board.robot().all<hal::Motor>())
    periods.push_back(motor->period());
  EXPECT_EQ(periods, (std::vector{16, 10'000, 3, 4096}));
}

PLAIN_TEST(Configuration, OptionalAndDisabledDevicesAreAbsent) {
  Rig rig(R"(<mailbox port="7"/> <led disabled="true"/> <M1><!-- <powerMotor/> --></M1>)");
  EXPECT_EQ(rig.board->mailbox_port(), 7);
  EXPECT_EQ(rig.board->config_version(), "mock-1");
  EXPECT_NE(rig->find<hal::Mailbox>(), nullptr);
  EXPECT_NE(rig->find<hal::Keys>(), nullptr);
  EXPECT_EQ(rig->find<hal::Gamepad>(), nullptr);
  EXPECT_EQ(rig->find<hal::Led>(), nullptr);
  EXPECT_EQ(rig->find<hal::Motor>(), nullptr);
}

PLAIN_TEST(Configuration, ScriptsRunInOrderBeforeDevicesOpenAndMayFail) {
  MockBoard mock;
  mock.set_model("<initScript>echo model >> " + mock.bed.real("/scripts") +
                 "\n<!-- a note --> echo 0 > /sys/late; false</initScript>"
                 R"(<led red="/sys/late"/>)");
  hal::Trik board(mock.folder());
  EXPECT_EQ(mock.bed.read("/scripts"), "system\nmodel\n");
  EXPECT_NE(board.robot().find<hal::Led>(), nullptr);
}

PLAIN_TEST(Configuration, AbsentHardwareIsAFaultOfItsPortAlone) {
  Rig rig(R"(<i2c path="/sys/no-bus"/> <M1><powerMotor/></M1> <S1><servo/></S1>)");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->motor("M1"); }),
                  "/sys/no-bus: cannot open it: No such file or directory");
  rig->servo("S1").set_position(0);
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->configure("S1", "slowMotor"); }),
                  "cannot go on port S1; its ports are M1, M2, M3, M4");
  EXPECT_THROW(static_cast<void>(rig.board->i2c_bus(3)), hal::DeviceError);
}

PLAIN_TEST(Configuration, BoardsComeAndGoWithoutLeakingDescriptors) {
  const auto count_open = [] {
    int count = 0;
    for (int number = 0; number < 4096; ++number) count += fcntl(number, F_GETFD) >= 0 ? 1 : 0;
    return count;
  };
  const MockBoard mock;
  // In a task, since a plain thread gets two lasting descriptors when it first has to wait on one.
  const auto use_a_board = [&] {
    run([&] { hal::Trik(mock.folder()).robot().line_sensor("video1").init(false); });
  };
  use_a_board();
  const int before = count_open();
  for (int round = 0; round < 3; ++round) use_a_board();
  eventually([&] { return count_open() <= before; });  // umockdev closes its ends a little later
}

PLAIN_TEST(Configuration, ABadModelIsRefusedWithItsLineBeforeAnythingRuns) {
  MockBoard mock;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"<M1><powerMotor></M1>", "bad XML"},
      {"<M1><motor/></M1>", "<motor> is not a device type or class of "},
      {"<M9><powerMotor/></M9>", "cannot go on port M9; its ports are M1, M2, M3, M4"},
      {"<M1><powerMotor/><slowMotor/></M1>", "<slowMotor> is a second device on one port"},
      {"<M1><powerMotor/></M1><M1><powerMotor/></M1>", "<M1> appears a second time"},
      {R"(<M1><powerMotor invert="False"/></M1>)", R"(invert="False", which must be true or)"},
      {R"(<M1><powerMotor period="65536"/></M1>)", "a whole number from 1 to 65535"},
      {R"*(<M1><powerMotor measures="(0;0)(9;5)(8;6)"/></M1>)*", "in rising order"},
      {R"*(<A1><infrared values="(1;1)(2;2)(3;3)"/></A1>)*", "on a hyperbola"},
      {R"(<A5><lightSensor rawValue2="30"/></A5>)", "different from rawValue1"},
      {R"(<A5><lightSensor filter="mean"/></A5>)", "median3 or empty"},
      {R"(<E1><wheelEncoder ticks="0"/></E1>)", R"(ticks="0")"},
      {"<E1><encoder/></E1>", "<encoder> lacks ticks"},
      {R"(<S1><servo controlMax="-90"/></S1>)", "from -89 to"},
      {R"(<boardGyroPort><gyroscope scanType="s16"/></boardGyroPort>)", "scanType"},
      {R"(<video1><lineSensor toleranceFactor="1,5"/></video1>)", "a number from 0 to"},
      {R"(<say command="espeak %1 | aplay"/>)", "needs no shell"},
  };
  for (const auto& [element, cause] : cases) {
    mock.set_model("\n<M4><powerMotor/></M4>\n" + element);
    const std::string text = refusal(mock);
    EXPECT_TRUE(text.starts_with("model-config.xml:3: ")) << text;
    EXPECT_CONTAINS(text, cause);
  }
  EXPECT_EQ(mock.bed.read("/scripts"), "");
  EXPECT_EQ(mock.coprocessor.take_log(), Log{});
}

PLAIN_TEST(Configuration, ABadSystemFileIsBlamedWhereTheValueStands) {
  const MockBoard mock;
  edit_system(mock, "4096", "40 96");
  EXPECT_TRUE(refusal(mock).starts_with(R"(system-config.xml:6: <powerMotor> has period="40 96")"));
  edit_system(mock, "<i2c ", "<i3c ");
  EXPECT_EQ(refusal(mock), "system-config.xml:2: <config> lacks <i2c>");
}

PLAIN_TEST(Configuration, MissingForeignAndOversizedFilesAreRefused) {
  const MockBoard mock;
  mock.set_model(std::string(1 << 20, ' '));
  EXPECT_EQ(refusal(mock), "model-config.xml: the file is larger than the limit of 1 MiB");
  mock.bed.write("/config/model-config.xml", "<root/>");
  EXPECT_CONTAINS(refusal(mock), "model-config.xml:1: <root> is not <config>");
  unlink(mock.bed.real("/config/model-config.xml").c_str());
  EXPECT_EQ(refusal(mock), "model-config.xml: cannot read it: No such file or directory");
}

PLAIN_TEST(Configuration, AByteOrderMarkAndCrlfChangeNothing) {
  const MockBoard mock;
  mock.bed.write("/config/model-config.xml",
                 "\xEF\xBB\xBF<config>\r\n<!-- мотор -->\r\n<initScript>\r\necho model >> " +
                     mock.bed.real("/scripts") +
                     "\r\n</initScript>\r\n<M1><slowMotor/></M1>\r\n</config>\r\n");
  EXPECT_EQ(hal::Trik(mock.folder()).robot().motor("M1").period(), 10'000);
  EXPECT_EQ(mock.bed.read("/scripts"), "system\nmodel\n");
}

// Only plans are made, so nothing that a damaged file names is run or opened.
PLAIN_TEST(Configuration, ADamagedFileIsAcceptedOrRefusedWithItsName) {
  const MockBoard mock;
  std::mt19937 random(3);
  int refused = 0;
  const int rounds = scaled(400);
  for (int round = 0; round < rounds; ++round) {
    const std::string path =
        round % 4 == 0 ? "/config/model-config.xml" : "/config/system-config.xml";
    const std::string sound = mock.bed.read(path);
    mock.bed.write(path, mutated(sound, random));
    try {
      static_cast<void>(hal::trik::check_board(hal::trik::Configuration(mock.folder())));
    } catch (const hal::InputError& error) {
      ++refused;
      EXPECT_CONTAINS(error.what(), "-config.xml");
    }
    mock.bed.write(path, sound);
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

PLAIN_TEST(Configuration, ItsOwnTypesOfServoWorkOnTheSimulator) {
  const Folder folder;
  EXPECT_TRUE(hal::load_trik_servo_types(folder / "").empty());
  folder.write("system-config.xml", R"(<config>
      <deviceClasses><servoMotor controlMax="40"/></deviceClasses>
      <deviceTypes><claw class="servoMotor" controlMin="5"/><tilt class="servoMotor"/>
      <eye class="analogSensor"/></deviceTypes></config>)");
  const auto types = hal::load_trik_servo_types(folder / "");
  EXPECT_EQ(types.size(), 2U);
  run([&] {
    hal::Simulator simulator({}, {.devices = {{"S1", "claw"}}, .servo_types = types});
    simulator.robot().configure("S2", "tilt");
    const hal::Servo::Range claw = simulator.robot().servo("S1").range();
    const hal::Servo::Range tilt = simulator.robot().servo("S2").range();
    EXPECT_EQ(std::tuple(claw.min, claw.max, tilt.min, tilt.max), std::tuple(5, 40, -90, 40));
  });
}

PLAIN_TEST(Configuration, TheStockFilesGiveTheStockRobot) {
  if (access(SINEW_TRIK_SAMPLES "/system-config.xml", R_OK) != 0) GTEST_SKIP() << "they are absent";
  MockBoard mock;
  const std::string timestamps = "/sys/bus/iio/devices/iio:device1/scan_elements/in_timestamp_en";
  mock.bed.write(timestamps, "0");
  hal::Trik board(SINEW_TRIK_SAMPLES);
  hal::Robot& robot = board.robot();
  EXPECT_EQ(mock.bed.read(timestamps), "1\n");
  EXPECT_EQ(robot.all<hal::Servo>().size(), 6U);
  EXPECT_EQ(robot.all<hal::Sensor>().size(), 9U);
  EXPECT_EQ(board.mailbox_port(), 8889);

  mock.coprocessor.take_log();
  mock.coprocessor.set(0x33, 157);
  mock.coprocessor.set(0x32, 157);
  mock.coprocessor.set(0x24, 235);
  mock.coprocessor.set(0x20, 0);
  robot.motor("M1").set_power(50);
  robot.motor("M3").set_power(75);
  EXPECT_EQ(mock.coprocessor.take_log(), (Log{"48 w 14 10", "48 w 16 e3"}));
  EXPECT_EQ(robot.encoder("E3").read(), -100);
  EXPECT_EQ(robot.encoder("E4").read(), 100);
  EXPECT_EQ(robot.sensor("A2").read(), 35);
  EXPECT_EQ(robot.sensor("A6").read(), -3);
  robot.servo("S6").set_position(100);
  EXPECT_EQ(mock.bed.read("/sys/class/pwm/pwmchip5/pwm1/duty_cycle"), "2300000");
  robot.configure("S2", "pwmCapture");
  robot.configure("video2", "colorSensor3x3");
  EXPECT_NE(robot.find<hal::ColorSensor>("video2"), nullptr);
}

}  // namespace
}  // namespace sinew::test
