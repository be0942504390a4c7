// JavaScript that would take all the memory, or all the time.
#include <ctime>
#include <mutex>
#include <sinew/sinew.hpp>

#include "../js_rig.hpp"
#include "../memory.hpp"
#include "api/time_slicer.hpp"
#include "js/engine/preemption.hpp"
#include "script/engine_wording.hpp"
#include "support/probes.hpp"

namespace {

std::atomic<int> localtime_calls{0};
std::atomic<bool> localtime_was_preemptible{false};

}  // namespace

/// Stands in for the C library's, to see how the engine gets here.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved
extern "C" std::tm* localtime_r(const std::time_t* time, std::tm* fields) noexcept {
  ++localtime_calls;
  if (sinew::js::RunningEngine::current() != nullptr) localtime_was_preemptible = true;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const std::tm* const result = std::localtime(time);  // NOLINT(concurrency-mt-unsafe): locked
  return result != nullptr ? &(*fields = *result) : nullptr;
}

#if __TIMESIZE == 32
/// What an engine that was built with a 64-bit time_t calls.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" std::tm* __localtime64_r(const std::int64_t* time, std::tm* fields) noexcept {
  const auto narrow = static_cast<std::time_t>(*time);
  return localtime_r(&narrow, fields);
}
#endif

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

/// Each is one call of a built-in function that would take hours, or a loop of calls so slow that
/// the engine's next interrupt is minutes away.
constexpr std::array kStalls{
    "Array.prototype.indexOf.call({length: 2 ** 50}, 1)",
    "try { 'a'.repeat(2e6).indexOf('a'.repeat(1e6) + 'b') } finally { print('finally') }",
    "Array.prototype.join.call({length: 2 ** 50}, '')",
    "var bytes = new Uint8Array(3e7); for (;;) bytes.copyWithin(1, 0)",
};

TASK_TEST(Stalls, ALongBuiltInCallHoldsUpNeitherOtherThreadsNorItsKill) {
  if (kTsan) GTEST_SKIP() << "ThreadSanitizer delays signals";
  for (const std::string stall : kStalls) {
    EXPECT_EQ(run_js("function victim() { Threading.sendMessage('main', 0);" + stall + R"(}
      function main() {
        Threading.startThread('victim', victim);
        Threading.receiveMessage();
        script.wait(10);
        Threading.killThread('victim');
        print('killed');
      })",
                     {}),
              "killed\n")
        << stall;
  }
}

TASK_TEST(Stalls, CallsThatTakeTurnsKeepTheirResults) {
  EXPECT_EQ(run_js(R"(
    function work(n) {
      var numbers = new Float64Array(2e5).map((x, i) => (i * 7919 + n) % 2e5 / 4).sort();
      Threading.sendMessage('main', numbers.every((x, i) => x == i / 4));
    }
    function main() {
      for (var n = 0; n < 3; n++) Threading.startThread(n, work, n);
      while (n--) print(Threading.receiveMessage());
    })",
                   {}),
            "true\ntrue\ntrue\n");
}

VIRTUAL_TEST(Stalls, TheEngineDoesNotCountAsInControlWhileTheCLibraryHoldsALock) {
  const int before = localtime_calls;
  EXPECT_EQ(run_js("print(new Date(2020, 5, 7, 12).getHours())"), "12\n");
  EXPECT_GT(localtime_calls, before);
  EXPECT_FALSE(localtime_was_preemptible);
}

VIRTUAL_TEST(TimeSlicer, EveryCallOfTheHostCostsTime) {
  for (const auto& [call, most] : {std::pair{"script.readAll('absent')", 40},
                                   {"script.system('true')", 40},
                                   {"gc()", 40},
                                   {"try { include('absent') } catch (e) {}", 40},
                                   {"try { script.wait() } catch (e) {}", 400},
                                   {"print()", 400},
                                   {"Threading.receiveMessage(false)", 40'000}}) {
    const std::string output =
        run_js("for (var n = 0; script.time() < 10; n++)" + std::string(call) + "; throw n");
    EXPECT_LE(std::stoi(output.substr(output.find("exception: ") + 11)), most) << call;
  }
}

VIRTUAL_TEST(JsLimits, WhatAProgramPrintsHasALimit) {
  const std::string report =
      run_js("print('abc'); script.sendMessage('d'); print('e')", {.print_limit = 7});
  EXPECT_TRUE(report.starts_with("abc\nd\np.js:1: ")) << report;
  EXPECT_CONTAINS(report, "the program has printed too much; the limit is 7 bytes");
}

// Without an engine, whose interrupts would take seconds to come this often.
VIRTUAL_TEST(TimeSlicer, AnEndlessSpinUsesUpAnHourSoonButKeepsItsAimAndMissesNoTick) {
  Rig().program.run([](script::Thread& self) {
    api::TimeSlicer slicer(true);
    const TimePoint began = now();
    int turns = 0;
    for (; now() - began < 8s; ++turns) slicer.take_turn(nullptr);
    EXPECT_LE(now() - began, 8002ms);
    for (; now() - began < 1h; ++turns) slicer.take_turn(nullptr);
    EXPECT_LT(turns, 170'000);

    int ticks = 0;
    const std::shared_ptr<script::Timer> timer = self.timer(1ms);
    self.connect(timer->timeout(), [&](const script::Data&) { ++ticks; });
    timer->start();
    const TimePoint started = now();
    while (ticks < 100) {
      slicer.take_turn(&self);
      self.run_handlers();
    }
    EXPECT_EQ(now() - started, 100ms);
  });
}

VIRTUAL_TEST(JsLimits, StacksCountAgainstTheMemory) {
  constexpr std::size_t kLimit = 16 << 20;
  EXPECT_CONTAINS(run_js(R"(function dive(n) { n ? dive(n - 1) : script.wait(1) }
                            for (var n = 0; n < 20; n++) Threading.startThread(n, dive, 2000))",
                         {.memory_limit = kLimit}, kLimit),
                  "out of memory: there is no room for calls this deep");
  EXPECT_EQ(run_js("function dive() { dive() } try { dive() } catch (e) { print('' + e) }",
                   {.memory_limit = 4 << 20}, kLimit),
            "RangeError: " + stack_overflow() + '\n');
}

VIRTUAL_TEST(JsLimits, AStackThatWasDeepBetweenTwoLooksGoesBackToTheSystem) {
  if (!kCanWeighMemory) GTEST_SKIP() << "a sanitizer keeps memory of its own";
  for (const char* const body :
       {"if (n) dive(n - 1)", "var a, b, c, d; if (n) dive(n - 1, a, b, c)",
        "if (n) [0].forEach(() => dive(n - 2))"}) {
    const std::ptrdiff_t before = resident_bytes();
    Scope scope;
    scope.go([&] {
      EXPECT_EQ(run_js("function dive(n) {" + std::string(body) + R"(}
        function work() { dive(2000); script.wait(2000) }
        for (var n = 0; n < 40; n++) Threading.startThread(n, work))",
                       {}, 16 << 20),
                "");
    });
    sleep_for(1s);
    EXPECT_LT(resident_bytes() - before, 40 << 20) << body;  // a third of what they touched
  }
}

VIRTUAL_TEST(JsLimits, FreedBlocksThatEnginesKeepCountToo) {
  if (kIsNg) GTEST_SKIP() << "quickjs-ng pools small blocks itself, and gives empty pools back";
  EXPECT_CONTAINS(run_js(R"(
    function work() {
      for (var list = null, i = 0; i < 10000; i++) list = {list};
      list = null;
      Threading.sendMessage('main', 0);
      Threading.receiveMessage();
    }
    for (var n = 0; n < 20; n++) { Threading.startThread(n, work); Threading.receiveMessage() })",
                         {.memory_limit = 8 << 20}),
                  "out of memory");
}

VIRTUAL_TEST(JsLimits, OnePrintCannotMultiplyAStringWithoutEnd) {
  EXPECT_CONTAINS(run_js("print(...Array(20).fill('x'.repeat(2e6)))"), "too much to print at once");
}

VIRTUAL_TEST(JsLimits, TheDepthOfAMessageAndTheSizeOfTheSourceAreAdjustable) {
  EXPECT_EQ(run_js(R"(Threading.sendMessage('a', [[1]]);
                      try { Threading.sendMessage('a', [[[]]]) } catch (e) { print('' + e) })",
                   {.message_depth = 2}),
            "RangeError: too deep a message; the limit is 2\n");
  EXPECT_EQ(run_js("print(1)", {.source_limit = 8}), "1\n");
  EXPECT_CONTAINS(run_js("print(12)", {.source_limit = 8}),
                  "p.js is too long; the limit is 8 bytes");
}

VIRTUAL_TEST(JsLimits, TimersAndHandlersHaveLimitsThatOnlyLiveOnesCountAgainst) {
  const auto report_of = [](std::string_view text) {
    hal::Robot robot;
    script::Program program(
        robot, {.stack_size = Rig::kSmallStack, .limits = {.timers = 5, .connections = 8}});
    return program.run(javascript(text)).message;
  };
  EXPECT_EQ(report_of("for (;;) script.repeat(10, print)"),
            "Error: too many timers are running; the limit is 5");
  EXPECT_EQ(report_of("for (var t = script.timer(10);;) t.timeout.connect(print)"),
            "Error: too many handlers are connected; the limit is 8");
  EXPECT_EQ(report_of(R"(for (var i = 0; i < 100; i++) {
                           var t = script.timer(10);
                           t.timeout.connect(print);
                           t.timeout.disconnect(print);
                         })"),
            "");
}

VIRTUAL_TEST(JsLimits, SpentTimersGoWithTheirHandlersButNoneThatCanStillBeStarted) {
  hal::Robot robot;
  std::string output;
  script::Program program(robot, {.output = [&](std::string_view text) { output += text; },
                                  .stack_size = Rig::kSmallStack,
                                  .limits = {.connections = 300}});
  const script::Outcome outcome = program.run(javascript(R"(
    function stopped(name) {
      var timer = script.timer(1);
      timer.stop();
      timer.timeout.connect({name}, function () { print(this.name); timer.stop() });
      return timer;
    }
    var kept = stopped('kept'), start = stopped('detached').start, calls = 0;
    Threading.sendMessage('main', stopped('sent'));
    var chained = (inner => {
      var outer = stopped('outer');
      outer.timeout.connect(() => inner.start());
      return outer;
    })(stopped('inner'));
    script.repeat(3000, () => print('running'));
    for (let i = 0; i < 2000; i++) {
      const timer = script.timer(1);
      timer.timeout.connect(() => { timer.stop(); calls++ });
      script.wait(2);
    }
    for (var go of [kept.start, start, Threading.receiveMessage().start, chained.start]) {
      go();
      script.wait(5);
    }
    print(calls);)"));
  EXPECT_EQ(output + outcome.message, "running\nkept\ndetached\nsent\nouter\ninner\n2000\n");
}

VIRTUAL_TEST(JsLimits, EightHoursOfASensorAndDisplayLoopHoldMemoryFlat) {
  hal::Simulator simulator;
  std::vector<std::ptrdiff_t> hourly;
  hourly.reserve(8);
  const auto show = [](script::Thread& self, const script::Data& data) {
    self.robot().display().add_label(data.at(0).text(), 1, 1);
    self.robot().display().redraw();
    return script::Datum();
  };
  const auto weigh = [&](script::Thread& /*self*/, const script::Data& /*data*/) {
    hourly.push_back(heap_bytes());
    return script::Datum();
  };
  script::Program program(simulator.robot(), {.functions = {{"show", {show}}, {"weigh", {weigh}}}});
  const script::Outcome outcome = program.run(javascript(R"(
    script.repeat(3600000, weigh);
    for (var began = Date.now(); Date.now() - began < 8 * 3600000;) {
      var reading = {distance: brick.sensor(A1).read(), timer: script.timer(100)};
      show('{0} cm at {1}'.format(reading.distance, Date.now()));
      script.wait()" + std::to_string(kCanWeighMemory ? 300 : 10'000) +
                                                         R"();
    })"));
  ASSERT_EQ(hourly.size(), 8U) << outcome.report();
  // The simulator's record of labels is full within the first hour. A leak of 2 bytes a turn shows.
  EXPECT_TRUE(!kCanWeighMemory || hourly.back() - hourly.front() < 100'000)
      << hourly.back() - hourly.front();
}

}  // namespace
}  // namespace sinew::test
