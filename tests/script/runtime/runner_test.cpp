// The runner, with bodies in C++.
#include <latch>
#include <sinew/sinew.hpp>

#include "../runner_rig.hpp"
#include "bodies.hpp"
#include "support/probes.hpp"

namespace sinew::script {
namespace {

using namespace std::chrono_literals;
using test::RunnerRig;

/// Starts a program that drives for ever, and returns once it does.
Run start_driving(RunnerRig& rig, const std::function<void()>& at_its_end = [] {}) {
  const auto driving = std::make_shared<Promise<>>();
  Run run = rig.runner.run([&rig, driving, at_its_end](Thread& self) {
    const test::Finally end(at_its_end);
    rig.motor().set_power(100);
    driving->set_value();
    spin(self);
  });
  driving->get();
  return run;
}

RULE_TEST(Runner, NumbersNormalProgramsAndTellsObserversOfEach) {
  RunnerRig rig;
  EXPECT_EQ(rig.runner.run(printing("a"), ".js").wait().ending, Ending::finished);
  EXPECT_EQ(rig.runner.run_command(printing("b")).script().number, 0U);
  EXPECT_TRUE(rig.heard().starts_with("<1.js a finished>"));
  rig.runner.stop();
  rig.heard();
  const Run failing = rig.runner.run([](Thread& self) {
    self.notice("note");
    self.notice("note");
    throw Error("boom");
  });
  EXPECT_EQ(failing.script().number, 2U);
  EXPECT_EQ(failing.wait().message, "boom");
  rig.runner.run_command([](Thread& self) { self.receive(); }).wait();
  EXPECT_EQ(rig.heard(), "<2 !note failed><0 deadlocked>");
}

VIRTUAL_TEST(Runner, GoesThroughItsFourStates) {
  RunnerRig rig;
  EXPECT_EQ(rig.runner.state(), State::ready);
  EXPECT_EQ(rig.runner.mode(), std::nullopt);
  rig.runner.run_command(sleep_for_ever);
  EXPECT_EQ(rig.runner.state(), State::starting);
  sleep_for(1ms);
  EXPECT_EQ(rig.runner.state(), State::running);
  EXPECT_EQ(rig.runner.mode(), Mode::command);
  rig.runner.request_stop();
  EXPECT_EQ(rig.runner.state(), State::resetting);
  rig.runner.stop();
  EXPECT_EQ(rig.runner.state(), State::ready);
}

RULE_TEST(Runner, AStopIsSynchronousAndValidInEveryState) {
  RunnerRig rig;
  rig.runner.stop();
  bool gone = false;
  const Run run = start_driving(rig, [&] {
    EXPECT_EQ(rig.motor().power(), 0);
    rig.motor().set_power(100);
    EXPECT_EQ(rig.motor().power(), 0);
    gone = true;
  });
  rig.runner.stop();
  EXPECT_TRUE(gone);
  EXPECT_TRUE(run.done());
  rig.motor().set_power(5);
  EXPECT_EQ(rig.motor().power(), 5);
  rig.runner.stop();
  EXPECT_EQ(rig.motor().power(), 0);

  rig.runner.run(sleep_for_ever);
  rig.runner.stop();
  rig.runner.run([&](Thread&) { rig.runner.stop(); }).wait();
  rig.runner.stop();
  EXPECT_EQ(rig.heard(), "<1 stopped><2 stopped><3 stopped>");
}

RULE_TEST(Runner, ANewProgramBeginsOnlyOnceTheOldIsGone) {
  RunnerRig rig;
  bool gone = false;
  start_driving(rig, [&] {
    for (int i = 0; i < 10; ++i) yield();
    gone = true;
  });
  const Run next = rig.runner.run([&](Thread& self) {
    EXPECT_TRUE(gone);
    EXPECT_EQ(rig.motor().power(), 0);
    rig.motor().set_power(7);
    self.print(std::to_string(rig.motor().power()));
  });
  next.wait();
  EXPECT_EQ(rig.heard(), "<1 stopped><2 7 finished>");
}

RULE_TEST(Runner, EveryEndingForgetsMailNamesKillsAndEventMode) {
  RunnerRig rig;
  const auto litter = [](Thread& self) {
    self.send("main", 1);
    self.kill("doomed");
    self.start("done", [](Thread&) {});
    self.join("done");
    self.enter_event_mode();
    self.quit();
  };
  rig.runner.run(litter).wait();
  const auto look = [](Thread& self) {
    EXPECT_FALSE(self.try_receive());
    EXPECT_FALSE(self.join("done", 0s));
    self.start("doomed", printing("runs"));
  };
  rig.runner.run(look).wait();
  EXPECT_EQ(rig.heard(), "<1 finished><2 runs finished>");
}

VIRTUAL_TEST(Runner, AnEventDrivenProgramLastsUntilAStop) {
  RunnerRig rig;
  const Run run = rig.runner.run([](Thread& self) { self.enter_event_mode(); });
  sleep_for(1h);
  EXPECT_EQ(rig.runner.mode(), Mode::event_driven);
  rig.runner.stop();
  EXPECT_EQ(run.wait().ending, Ending::stopped);
}

RULE_TEST(Direct, CommandsRunInOrderAsOneProgramThatReplacesAnother) {
  RunnerRig rig;
  start_driving(rig);
  rig.runner.run_direct([](Thread& self) {
    self.attachment() = "kept";
    sleep_for(1ms);
    self.print("first");
  });
  Promise<> done;
  const Run run = rig.runner.run_direct([&](Thread& self) {
    self.print(std::any_cast<const char*>(self.attachment()));
    done.set_value();
  });
  done.get();
  EXPECT_EQ(rig.runner.mode(), Mode::direct);
  rig.runner.run_direct([](Thread& self) { self.quit(); });
  run.wait();
  EXPECT_EQ(rig.heard(), "<1 stopped><0 first kept finished>");
}

RULE_TEST(Direct, CommandsBehindAnErrorBeginANewProgramButNotThoseBehindAStop) {
  RunnerRig rig;
  Promise<> begun;
  rig.runner.run_direct([](Thread& self) {
    self.attachment() = 1;
    throw Error("boom");
  });
  rig.runner.run_direct([&](Thread& self) {
    EXPECT_FALSE(self.attachment().has_value());
    begun.set_value();
    spin(self);
  });
  rig.runner.run_direct(printing("dropped"));
  begun.get();
  rig.runner.stop();
  EXPECT_EQ(rig.heard(), "<0 failed><0 stopped>");
}

VIRTUAL_TEST(Direct, TooManyWaitingCommandsAreRefused) {
  RunnerRig rig({.program = {.limits = {.commands = 2}}});
  for (int i = 0; i < 2; ++i) rig.runner.run_direct(sleep_for_ever);
  EXPECT_THROW(rig.runner.run_direct(sleep_for_ever), std::length_error);
}

/// Takes an hour over whatever it says.
class SlowSpeaker final : public hal::Speaker {
 public:
  void play_tone(int /*hertz*/, AnyDuration /*length*/) override {}
  void play_file(const std::string& /*path*/) override {}
  void say(const std::string& /*text*/) override {
    playing_.add();
    speech_ = spawn([this] {
      const test::Finally silence([this] { playing_.done(); });
      sleep_for(1h);
    });
    sleep_for(1ms);  // so that it has begun
  }
  void stop() noexcept override {
    if (speech_) speech_.cancel();
  }
  void wind_down() noexcept override {}

 private:
  Task<> speech_;
};

VIRTUAL_TEST(Runner, LastWordsAreHeardOutUnlessTheProgramFailsOrIsStopped) {
  hal::Robot robot;
  robot.attach(std::make_unique<SlowSpeaker>());
  Runner runner(robot, {.program = {.stack_size = test::Rig::kSmallStack}});
  const Body speak = [](Thread& self) { self.robot().speaker().say("done"); };
  const Body speak_and_quit = [&](Thread& self) {
    speak(self);
    self.quit();
  };
  const auto minutes_of = [](
                              const Run& run, const std::function<void()>& later = [] {}) {
    const TimePoint began = now();
    if (!with_timeout(1min, [&] { run.wait(); })) later();
    run.wait();
    return (now() - began) / 1min;
  };
  EXPECT_EQ(minutes_of(runner.run(speak)), 60);
  EXPECT_EQ(minutes_of(runner.run(speak_and_quit)), 60);
  EXPECT_EQ(minutes_of(runner.run(speak), [&] { runner.stop(); }), 1);
  EXPECT_EQ(minutes_of(runner.run(speak), [&] { runner.run(printing("")); }), 1);
  EXPECT_EQ(minutes_of(runner.run_direct(speak_and_quit), [&] { runner.run_direct(printing("")); }),
            1);
  const auto speak_and_fail = [&](Thread& self) {
    speak(self);
    throw Error("boom");
  };
  EXPECT_EQ(minutes_of(runner.run(speak_and_fail)), 0);
}

RULE_TEST(FrontPanel, ThePowerKeyStopsAProgram) {
  RunnerRig rig;
  const Run run = start_driving(rig);
  rig.simulator.robot().keys().report(hal::Key::power, true);
  EXPECT_EQ(run.wait().ending, Ending::stopped);
}

VIRTUAL_TEST(FrontPanel, AnErrorStaysOnTheDisplayUntilThePowerKeyOrTheNextProgram) {
  std::string before_reset;
  hal::Display* display = nullptr;
  const auto shown = [&] {
    std::string text;
    for (const hal::Label& label : display->labels()) text += label.text + '|';
    return text;
  };
  RunnerRig rig({.program = {.before_reset = [&](const Outcome&) { before_reset = shown(); }}});
  display = &rig.simulator.robot().display();
  const auto fail = [&](Thread&) {
    display->add_label("own", 0, 0);
    display->redraw();
    throw Error("ошибка в двух строках");
  };
  rig.runner.run(fail).wait();
  EXPECT_EQ(before_reset, "own|");
  EXPECT_EQ(shown(), "in thread \"main\": ошибка в д|вух строках|");
  rig.simulator.robot().keys().report(hal::Key::power, true);
  sleep_for(1ms);
  EXPECT_EQ(shown(), "");

  rig.runner.run(fail).wait();
  rig.simulator.robot().keys().report(hal::Key::up, true);
  const auto look = [&](Thread& self) {
    EXPECT_EQ(shown(), "");
    EXPECT_FALSE(self.robot().keys().was_pressed(hal::Key::up));
  };
  rig.runner.run(look).wait();
}

void check_that_a_stuck_observer_delays_only_the_printer(const Options& options) {
  std::latch stuck(1);
  std::latch released(1);
  std::size_t heard = 0;
  const auto output = [&](const Script&, std::string_view) {
    if (heard++ > 0) return;
    stuck.count_down();
    released.wait();
  };
  Scheduler scheduler(options);
  hal::Robot robot;
  Runner runner(
      scheduler, robot,
      {.program = {.stack_size = test::Rig::kSmallStack}, .observers = {{.output = output}}});
  std::size_t printed = 0;
  std::latch full(1);
  runner.run([&](Thread& self) {
    self.print("first");
    stuck.wait();
    self.print(std::string(1 << 20, 'x'));
    full.count_down();
    for (printed = 2;; ++printed) self.print("more");
  });
  full.wait();
  runner.stop();
  EXPECT_EQ(printed, 2U);
  released.count_down();
  runner.flush();
  EXPECT_EQ(heard, printed);
}

THREAD_TEST(Observers, OneThatIsStuckDelaysThePrinterAndNoStop) {
  check_that_a_stuck_observer_delays_only_the_printer(options);
  check_that_a_stuck_observer_delays_only_the_printer({.virtual_time = true});
}

RULE_TEST(Observers, HearAllOfAFloodWhichTakesNoVirtualTime) {
  std::size_t bytes = 0;
  RunnerRig rig({.observers = {{.output = [&](auto&, auto text) { bytes += text.size(); }}}});
  const auto flood = [&](Thread& self) {
    const TimePoint began = now();
    self.start("timer", [](Thread&) { sleep_for(1ms); });
    for (int i = 0; i < 100; ++i) self.print(std::string(5000, 'x'));
    EXPECT_TRUE(!virtual_time || now() == began);
  };
  rig.runner.run(flood).wait();
  rig.runner.flush();
  EXPECT_EQ(bytes, 500'000U);
}

TASK_TEST(Observers, MayCallTheRunner) {
  Runner* runner = nullptr;
  Promise<> second;
  const auto output = [&](const Script&, std::string_view) {
    runner->stop();
    runner->flush();
    runner->run([&](Thread&) { second.set_value(); });
  };
  RunnerRig rig({.observers = {{.output = output}}});
  runner = &rig.runner;
  const Run first = runner->run([](Thread& self) {
    self.print("stop me");
    spin(self);
  });
  second.get();
  EXPECT_EQ(first.wait().ending, Ending::stopped);
}

THREAD_TEST(Runner, OutlivesTheStopOfItsScheduler) {
  Scheduler scheduler(options);
  hal::Robot robot;
  Runner runner(scheduler, robot, {.program = {.stack_size = test::Rig::kSmallStack}});
  const Run run = runner.run(spin);
  scheduler.stop();
  EXPECT_EQ(run.wait().ending, Ending::stopped);
  EXPECT_EQ(runner.run(spin).wait().ending, Ending::stopped);
  EXPECT_EQ(runner.run_direct(spin).wait().ending, Ending::stopped);
  runner.stop();
  EXPECT_EQ(runner.state(), State::ready);
}

TASK_TEST(Runner, StopsItsProgramWhenItIsDestroyed) {
  std::optional<RunnerRig> rig(std::in_place);
  const Run run = start_driving(*rig);
  rig.reset();
  EXPECT_EQ(run.wait().ending, Ending::stopped);
}

}  // namespace
}  // namespace sinew::script
