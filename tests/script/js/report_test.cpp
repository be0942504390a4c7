// What the report of an error or a deadlock says about the program.
#include "../js_rig.hpp"
#include "api/binding.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

class BrokenMotor final : public hal::Device {
 public:
  BrokenMotor() : Device("M9") {}
  void set_power(int /*power*/) const { throw error("the bus does not answer"); }
};

constexpr auto kBrokenMotor =
    api::table<BrokenMotor>(api::bind<&BrokenMotor::set_power>("setPower"));

js::Options with_broken_motor() {
  return {.bindings = {[](api::Caller& caller) {
            caller.define("motor", wrap(kBrokenMotor, caller.program().state<BrokenMotor>()));
          }}};
}

VIRTUAL_TEST(Reports, GiveTheFailingDeviceCallAndHowItsThreadWasStarted) {
  EXPECT_EQ(run_js(R"(
    function go(power) { motor.setPower(power) }
    function drive(power) { go(power); }

    function main() {
      var route = [1, 2];
      Threading.startThread('driver', drive, '49.5', route);
      Threading.joinThread('driver');
    })",
                   with_broken_motor()),
            R"(p.js:2: in thread "driver": Error: port M9: the bus does not answer
  2 | function go(power) { motor.setPower(power) }
  in go, line 2
  in drive, line 3
  the call that failed was setPower("49.5") on M9
  started as drive("49.5", […]) by thread "main", line 7
  thread "main" was in joinThread("driver")
    8 | Threading.joinThread('driver');
    in main, line 8)");
}

VIRTUAL_TEST(Reports, DoNotBlameACallWhoseErrorWasCaught) {
  EXPECT_EQ(
      run_js("try { motor.setPower(1) } catch (e) { print(e.message) }\nnull.x",
             with_broken_motor()),
      "port M9: the bus does not answer\n"
      "p.js:2: in thread \"main\": TypeError: cannot read property 'x' of null\n  2 | null.x");
}

VIRTUAL_TEST(Reports, SayWhatEveryOtherLiveThreadWasDoing) {
  EXPECT_EQ(run_js(R"(
    function reader() { for (var eye = brick.sensor(A1);;) eye.read() }
    function spinner(text) { Math.abs(1); for (;;); }
    function listener() { script.repeat(1e6, print) }
    function main() {
      script.run();
      Threading.startThread('a', reader);
      Threading.startThread('b', spinner, 'two\nlines');
      Threading.startThread('c', listener);
      Threading.startThread('killed', reader);
      script.wait(2);
      Threading.killThread('killed');
      throw 'boom';
    })"),
            R"(p.js:13: in thread "main": uncaught exception: boom
  13 | throw 'boom';
  thread "a" was in read() on A1
    2 | function reader() { for (var eye = brick.sensor(A1);;) eye.read() }
    in reader, line 2
    started as reader() by thread "main", line 7
  thread "b" was computing
    3 | function spinner(text) { Math.abs(1); for (;;); }
    in spinner, line 3
    started as spinner("two\nlines") by thread "main", line 8
  thread "c" was waiting for its signals
    started as listener() by thread "main", line 9)");
}

SEEDED_TEST(Reports, PlaceEachThreadOfADeadlock) {
  EXPECT_EQ(run_js("function work() {\n  Threading.receiveMessage();\n}\n"
                   "Threading.startThread('a', work);\nThreading.joinThread('a');"),
            R"(deadlock: every thread waits for something that can no longer happen
  thread "a" waits for a message
    2 | Threading.receiveMessage();
    in work, line 2
    started as work() by thread "main", line 4
  thread "main" waits for the end of "a"
    5 | Threading.joinThread('a');
    at the top level, line 5)");
}

VIRTUAL_TEST(Reports, StayShortHoweverManyThreadsThereAre) {
  EXPECT_CONTAINS(run_js(R"(function idle() { script.wait(1e6) }
    function main() {
      for (var n = 0; n < 20; n++) Threading.startThread(n, idle);
      script.wait(5);
      null.x;
    })"),
                  "\n  and 4 more threads");
}

}  // namespace
}  // namespace sinew::test
