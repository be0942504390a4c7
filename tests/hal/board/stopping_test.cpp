// However a program ends, its motors stop.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sinew/hal/bus/guardian.hpp>

#include "helpers.hpp"
#include "support/child.hpp"
#include "support/sanitizers.hpp"

namespace sinew::test {
namespace {

/// With no keys to read, a signal cuts no call short. umockdev waits for the rest of such a call
/// for as long as its connection is open.
constexpr const char* kNoKeys = R"(<keys disabled="true"/>)";

std::string folder_for_driving(const MockBoard& mock, const std::string& more) {
  mock.set_model("<M1><powerMotor/></M1> <M4><powerMotor/></M4> <S1><servo/></S1>" + more);
  return mock.folder();
}

/// A program whose motors are running.
struct Driving {
  explicit Driving(const char* ending, const std::string& more = "")
      : child({BOARD_DRIVER, folder_for_driving(mock, more), ending},
              {.environment = {kNoSleepAtExit}}) {
    child.await_output("running");
    EXPECT_EQ(mock.coprocessor.written(0x14), 60);
    EXPECT_EQ(mock.coprocessor.written(0x17), -70);
    EXPECT_EQ(servo_enable(), "1");
  }

  [[nodiscard]] std::string servo_enable() const {
    return mock.bed.read(std::string(MockBoard::kServo) + "/enable");
  }
  [[nodiscard]] bool is_stopped() const {
    return mock.coprocessor.written(0x14) == 0 && mock.coprocessor.written(0x17) == 0 &&
           servo_enable() == "0";
  }

  /// The guardian shares the child's output, so this also waits for the guardian's end.
  ChildResult finish() {
    const ChildResult result = child.finish();
    EXPECT_TRUE(is_stopped()) << result;
    return result;
  }
  ChildResult end_by_itself() {
    mock.keys.press(KEY_ENTER);
    return finish();
  }
  ChildResult end_by(int signal) {
    child.send_signal(signal);
    return finish();
  }

  MockBoard mock;
  Child child;
};

PLAIN_TEST(MotorsStop, AtANormalEnd) { EXPECT_EQ(Driving("return").end_by_itself().status, 0); }

PLAIN_TEST(MotorsStop, AfterAnException) {
  EXPECT_CONTAINS(Driving("throw").end_by_itself().err, "lost the line");
}

PLAIN_TEST(MotorsStop, AtAnExitThatSkipsDestructors) {
  EXPECT_EQ(Driving("exit").end_by_itself().status, 3);
}

PLAIN_TEST(MotorsStop, OnSigintAndSigterm) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const ChildResult result = Driving("return").end_by(signal);
    EXPECT_TRUE(result.signal == signal || result.status == 128 + signal) << result;
  }
}

PLAIN_TEST(MotorsStop, AfterASegmentationFault) {
  EXPECT_EQ(Driving("fault").end_by_itself().signal, SIGSEGV);
}

PLAIN_TEST(MotorsStop, AsSoonAsACrashBeginsHoweverLongItTakes) {
  Driving driving("linger");
  driving.mock.keys.press(KEY_ENTER);
  eventually([&] { return driving.is_stopped(); });
  EXPECT_EQ(driving.end_by(SIGKILL).signal, SIGKILL);  // so it was still there
}

PLAIN_TEST(MotorsStop, AfterSigkill) {
  EXPECT_EQ(Driving("return").end_by(SIGKILL).signal, SIGKILL);
}

PLAIN_TEST(MotorsStop, AfterSigkillThoughAForkedChildLivesOn) {
  const int survivor = std::stoi(Driving("fork", kNoKeys).end_by(SIGKILL).out);
  ASSERT_GT(survivor, 1);
  EXPECT_EQ(kill(survivor, SIGKILL), 0);
}

PLAIN_TEST(MotorsStop, AfterSigkillOnABusThatFailsAtFirst) {
  Driving driving("return");
  driving.mock.coprocessor.fail_next(9, EAGAIN);
  EXPECT_EQ(driving.end_by(SIGKILL).err, "");
}

PLAIN_TEST(MotorsStop, WhenAHungProgramNoLongerFeedsItsWatchdog) {
  Driving driving("hang");
  driving.mock.keys.press(KEY_ENTER);
  eventually([&] { return driving.is_stopped(); });
  EXPECT_EQ(driving.end_by(SIGKILL).signal, SIGKILL);  // so it was still there
}

PLAIN_TEST(MotorsStop, WhenTheProgramIsSuspendedAndEachUntilItsNextCommand) {
  Driving driving("resume", kNoKeys);
  driving.child.send_signal(SIGSTOP);
  eventually([&] { return driving.is_stopped(); });
  driving.child.send_signal(SIGCONT);
  const MockI2c& bus = driving.mock.coprocessor;
  eventually([&] { return bus.written(0x14) == 60 && driving.servo_enable() == "1"; });
  EXPECT_EQ(bus.written(0x17), 0);
  driving.end_by(SIGTERM);
}

PLAIN_TEST(MotorsStop, AgainAfterEachBriefStepOfASuspendedProgram) {
  Driving driving("idle", kNoKeys);
  for (int step = 0; step < 2; ++step) {
    driving.mock.coprocessor.take_log();
    driving.child.send_signal(SIGCONT);
    driving.child.send_signal(SIGSTOP);
    // The guardian makes four rounds of stops for a suspension, and then leaves the bus alone.
    std::ptrdiff_t rounds = 0;
    eventually([&] {
      rounds += std::ranges::count(driving.mock.coprocessor.take_log(), "48 w 17 00");
      return rounds >= 4;
    });
  }
  driving.end_by(SIGKILL);
}

PLAIN_TEST(MotorsStop, BeforeTheGuardianIsNeededWhenTheBoardIsDestroyed) {
  Rig rig("<M1><powerMotor/></M1>");
  rig->motor("M1").set_power(60);
  rig.board.reset();
  const Log log = rig.mock.coprocessor.take_log();
  EXPECT_GE(std::ranges::count(log, "48 w 14 00"), 2);  // its own, and then the guardian's
  EXPECT_EQ(log.back(), "48 w 14 00");
}

PLAIN_TEST(MotorsStop, AtTheStartThoughTheFirstWritesFail) {
  MockBoard mock;
  const std::string servo = MockBoard::kServo;
  mock.bed.write(servo + "/enable", "1");
  unlink(mock.bed.real(servo + "/period").c_str());
  mock.coprocessor.fail_with(EIO);
  hal::Trik board(folder_for_driving(mock, ""));
  EXPECT_EQ(mock.bed.read(servo + "/enable"), "0");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { board.robot().servo("S1").set_position(0); }),
                  "/period");

  mock.coprocessor.fail_with(0);
  mock.coprocessor.await_written(0x14, 0);
  board.robot().motor("M1").set_power(10);
  EXPECT_EQ(mock.coprocessor.written(0x14), 10);
}

PLAIN_TEST(MotorsStop, ThoughAServosFileCanNoLongerBeOpened) {
  Rig rig;
  rig->servo("S1").set_position(0);
  const std::string enable = rig.mock.bed.real(std::string(MockBoard::kServo) + "/enable");
  ASSERT_EQ(std::rename(enable.c_str(), rig.mock.bed.real("/sys/moved").c_str()), 0);
  rig->servo("S1").power_off();
  EXPECT_EQ(rig.mock.bed.read("/sys/moved"), "0");
}

PLAIN_TEST(Guardian, HasItsOwnNameSessionAndParentAndOutlastsSignalsAndItsMakersThread) {
  Testbed bed;
  bed.write("/sys/relay", "1");
  std::unique_ptr<hal::Guardian> guardian;
  std::thread([&] { guardian = std::make_unique<hal::Guardian>(); }).join();
  const int id = guardian->process_id();
  const std::string folder = "/proc/" + std::to_string(id);
  EXPECT_EQ(hal::read_attribute(folder + "/comm"), "motor-guardian");
  EXPECT_TRUE(kEmulated || hal::read_attribute(folder + "/cmdline").starts_with("motor-guardian"));
  EXPECT_NE(getsid(id), getsid(0));
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "PPid:\t" + std::to_string(getpid()) + '\n',
                      hal::read_attribute(folder + "/status"));

  for (const int signal : {SIGINT, SIGHUP, SIGQUIT, SIGTSTP}) kill(id, signal);
  guardian->write_attribute("/sys/relay", 0);
  EXPECT_EQ(guardian->process_id(), id);
  EXPECT_EQ(bed.read("/sys/relay"), "1");
  guardian.reset();
  EXPECT_EQ(bed.read("/sys/relay"), "0");
}

PLAIN_TEST(Guardian, TakesSigtermAsAWarningAndStays) {
  const Testbed bed;
  hal::Guardian guardian;
  bed.write("/sys/relay", "1");
  guardian.write_attribute("/sys/relay", 0);
  const int id = guardian.process_id();
  kill(id, SIGTERM);
  eventually([&] { return bed.read("/sys/relay") == "0"; });
  guardian.write_attribute("/sys/relay", 2);
  EXPECT_EQ(guardian.process_id(), id);
}

PLAIN_TEST(Guardian, IsReplacedIfItIsKilled) {
  Testbed bed;
  bed.write("/sys/relay", "1");
  {
    hal::Guardian guardian;
    guardian.write_attribute("/sys/relay", 0);
    const int first = guardian.process_id();
    kill(first, SIGKILL);
    eventually([&] { return guardian.process_id() != first; });
    EXPECT_EQ(bed.read("/sys/relay"), "1");
  }
  EXPECT_EQ(bed.read("/sys/relay"), "0");
}

PLAIN_TEST(Guardian, IsReplacedThoughTheFirstTryFailsAndOneOfItsFilesIsGone) {
  Testbed bed;
  bed.write("/sys/gone", "1");
  bed.write("/sys/relay", "1");
  {
    hal::Guardian guardian;
    guardian.write_attribute("/sys/gone", 0);
    guardian.write_attribute("/sys/relay", 0);
    unlink(bed.real("/sys/gone").c_str());

    // Its executable cannot be unpacked while no file may grow that large.
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{.rlim_cur = 1024, .rlim_max = usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    kill(guardian.process_id(), SIGKILL);
    eventually([&] { return guardian.process_id() == 0; });
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);

    eventually([&] { return guardian.process_id() != 0; });
    EXPECT_EQ(bed.read("/sys/relay"), "1");
  }
  EXPECT_EQ(bed.read("/sys/relay"), "0");
}

PLAIN_TEST(Guardian, FinishesStartingThoughItsMakersThreadTimesOut) {
  std::unique_ptr<hal::Guardian> guardian;
  with_timeout(0s, [&] { guardian = std::make_unique<hal::Guardian>(); });
  ASSERT_TRUE(guardian);
  EXPECT_GT(guardian->process_id(), 0);
}

PLAIN_TEST(Guardian, IsLeftAloneByAForkedChildThatDestroysIt) {
  const Testbed bed;
  bed.write("/sys/relay", "1");
  auto guardian = std::make_unique<hal::Guardian>();
  guardian->write_attribute("/sys/relay", 0);
  const int id = guardian->process_id();
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);  // only there to end a hang
    guardian.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  guardian->write_attribute("/sys/relay", 2);
  EXPECT_EQ(guardian->process_id(), id);
  EXPECT_EQ(bed.read("/sys/relay"), "1");
}

PLAIN_TEST(Guardian, RefusesAWriteThatItCouldNotMake) {
  const Testbed bed;
  hal::Guardian guardian;
  EXPECT_EQ(error_of<std::system_error>([&] { guardian.write_attribute("/sys/absent", 0); }),
            "the motors' guardian cannot use /sys/absent: No such file or directory");
}

}  // namespace
}  // namespace sinew::test
