// JavaScript under the runner: direct commands, host functions, and requests from many threads.
#include <random>
#include <shared_mutex>
#include <sinew/sinew.hpp>
#include <thread>

#include "../js_rig.hpp"
#include "../memory.hpp"
#include "../runner_rig.hpp"
#include "script/engine_wording.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;
using script::Data;
using script::Datum;
using script::Thread;

script::Body command(std::string_view text) { return js::direct_command({"command", text}); }

VIRTUAL_TEST(JsDirect, CommandsShareOneEngineWhoseHandlersRunBetweenThem) {
  RunnerRig rig;
  rig.runner.run_direct(command("var a = 1; let b = 2; function main() { print('main') }"));
  rig.runner.run_direct(command("brick.motor(M1).setPower(40); script.run();"));
  rig.runner.run_direct(command("script.repeat(10, () => a++)"));
  sleep_for(35ms);
  EXPECT_EQ(rig.motor().power(), 40);
  rig.runner.run_direct(command("print([a, b, typeof Threading])"));
  const script::Outcome outcome = rig.runner.run_direct(command("\nmissing")).wait();
  EXPECT_EQ(outcome.report(), "command:2: in thread \"main\": " + not_defined("missing"));
  rig.runner.run_direct(command("print(typeof a); script.quit()")).wait();
  EXPECT_EQ(rig.heard(), "<0 [4, 2, undefined]\n failed><0 undefined\n finished>");
}

VIRTUAL_TEST(JsDirect, APromptCanShowValuesAndOutliveErrors) {
  RunnerRig rig;
  std::string shown;
  for (const char* const line : {"var a = {b: [1, 'c']}", "a", "a.", "a.x.y", "'text'",
                                 "a.b[0] / 2", "a.a = a", "print", "KeysEnum", "null"}) {
    const script::Body body = js::direct_command(
        {"line", line}, {}, [&](const std::string& text) { shown += text + '|'; });
    rig.runner.run_direct([&, body](Thread& self) {
      try {
        body(self);
      } catch (const script::Error&) {
        shown += "error|";
      }
    });
  }
  rig.runner.run_direct(command("script.quit()")).wait();
  EXPECT_EQ(shown, R"({"b":[1,"c"]}|error|error|"text"|0.5|[object Object]|[function]|)"
                   "{Left, Up, Down, Enter, Right, Power, Esc}|null|");
}

VIRTUAL_TEST(HostFunctions, TakeAndGiveDataMayWaitAndMayThrow) {
  RunnerRig rig;
  rig.runner.define("echo", {[](Thread& caller, const Data& arguments) -> Datum {
                      sleep_for(5ms);
                      return script::Record{{caller.name(), arguments}};
                    }});
  rig.runner.define("half", {[](Thread&, const Data& data) { return data.at(0).number() / 2; }});
  const script::Run run = rig.runner.run(javascript(R"(
    print(JSON.stringify(echo(1.5, 'я', true, null, [[2]], {k: 3}, print)), Date.now() % 1000);
    var cycle = [], vast = [];
    cycle[0] = cycle;
    vast.length = 4e9;
    for (var value of [3, 'x', cycle, vast]) try { print(half(value)) } catch (e) { print('' + e) })",
                                                    {.memory_limit = 4 << 20}));
  run.wait();
  EXPECT_EQ(rig.heard(),
            "<1 {\"main\":[1.5,\"я\",true,null,[[2]],{\"k\":3},null]}5\n 1.5\n"
            " Error: expected a number, but got a string\n"
            " RangeError: too deep a value to pass to the host\n"
            " RangeError: too large a value to pass to the host\n finished>");
}

VIRTUAL_TEST(HostFunctions, AThreadThatIsKilledInACallThatThenFailsGoesNoFurther) {
  RunnerRig rig;
  rig.runner.define("fail", {[](Thread&, const Data&) -> Datum {
                      const Shield shield;
                      sleep_for(10ms);
                      throw std::runtime_error("too late");
                    }});
  const script::Body main = javascript(R"(
    function work() { fail() }
    function main() {
      Threading.startThread('t', work);
      script.wait(5);
      Threading.killThread('t');
      script.wait(20);
    })");
  EXPECT_EQ(rig.runner.run(main).wait().ending, script::Ending::finished);
}

VIRTUAL_TEST(HostFunctions, ThoseWithEffectsAreLeftOutOfADefinitionPass) {
  RunnerRig rig;
  int calls = 0;
  rig.runner.define("act", {[&](Thread&, const Data&) { return ++calls; }});
  rig.runner.define("ask", {[](Thread&, const Data&) { return 7; }, false});
  const script::Body main = javascript(R"(
    var acted = act(), asked = ask(), detached;
    function work() { print([acted, asked, act(), detached()]) }
    function main() { detached = act; Threading.startThread('t', work) })");
  rig.runner.run(main).wait();
  EXPECT_EQ(rig.heard(), "<1 [, 7, 2, 3]\n finished>");
}

PLAIN_TEST(Stalls, AStopEndsALongBuiltInCallInVirtualTimeToo) {
  if (kTsan) GTEST_SKIP() << "ThreadSanitizer delays signals";
  Scheduler scheduler({.virtual_time = true});
  hal::Robot robot;
  Promise<> begun;
  script::Runner runner(scheduler, robot,
                        {.observers = {{.output = [&](auto&, auto) { begun.set_value(); }}}});
  const script::Run run =
      runner.run(javascript("print(); Array.prototype.indexOf.call({length: 2 ** 50}, 1)"));
  begun.get();
  runner.stop();
  EXPECT_EQ(run.wait().ending, script::Ending::stopped);
}

/// Sends a runner random requests from several threads, and checks that no two programs overlap.
class Storm {
 public:
  explicit Storm(Scheduler& scheduler)
      : simulator_(scheduler.spawn([] { return std::make_unique<hal::Simulator>(); }).join()),
        runner_(scheduler, simulator_->robot(), options()) {}

  void rage(int requests) {
    {
      std::array<std::jthread, 4> threads;
      for (std::jthread& thread : threads) {
        thread = std::jthread([=, this, seed = ++seeds_] { ask(requests / 4, seed); });
      }
    }
    runner_.stop();
    runner_.flush();
    EXPECT_EQ(runner_.state(), script::State::ready);
    EXPECT_EQ(simulator_->robot().motor("M1").power(), 0);
    EXPECT_FALSE(open_);
    EXPECT_EQ(last_number_, numbered_);
  }

  [[nodiscard]] int calls() const { return calls_; }

 private:
  script::RunnerOptions options() {
    const auto started = [this](const script::Script& script) {
      EXPECT_FALSE(std::exchange(open_, true));
      EXPECT_TRUE(script.number == 0 || script.number == ++last_number_);
    };
    const auto output = [this](auto&, auto) { EXPECT_TRUE(open_); };
    const auto ended = [this](auto&, auto&) { EXPECT_TRUE(std::exchange(open_, false)); };
    // The options' address tells one program from the next, for as long as either has a thread.
    const auto present = [this](Thread& caller, const Data&) {
      const void* const before = program_.exchange(&caller.options());
      EXPECT_TRUE(before == nullptr || before == &caller.options());
      const int calls = ++calls_;
      calls_.notify_all();
      return calls;
    };
    return {.program = {.stack_size = Rig::kSmallStack,
                        .functions = {{"present", {present}}},
                        .before_reset = [this](auto&) { program_ = nullptr; }},
            .observers = {{started, output, {}, ended}}};
  }

  void ask(int requests, unsigned seed) {
    static constexpr std::array kTexts{
        "present(); print(1)",
        "present(); null.x",
        "brick.motor(M1).setPower(100); for (;;) present()",
        "for (;;) print(present())",
        "script.repeat(1, present); script.run()",
        "present(); script.quit()",
        "present(); for (;;) new Promise(() => script.wait(1e9))",
        "function t() { for (;;) present() } function main() { present();"
        "  for (;;) { Threading.startThread('t', t); script.wait(0); Threading.killThread('t') } }",
    };
    std::minstd_rand random(seed);
    for (int i = 0; i < requests; ++i) {
      const char* const text = kTexts.at(random() % kTexts.size());
      const auto choice = random() % 8;
      if (choice == 0) {
        run_until_it_calls(text);
      } else {
        const std::shared_lock among_others(floor_);
        if (choice < 3) {
          ++numbered_;
          runner_.run(javascript(text));
        } else if (choice < 4) {
          runner_.run_command(javascript(text));
        } else if (choice < 6) {
          runner_.run_direct(command(text));
        } else {
          runner_.stop();
        }
      }
      // So that requests meet programs at every stage. No result depends on it.
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 1000));
    }
  }

  /// Any other program may be displaced before it does anything. This one gets going, however slow
  /// the machine is, because nobody else may ask until it has.
  void run_until_it_calls(const char* text) {
    const std::lock_guard alone(floor_);
    runner_.stop();
    const int before = calls_;
    ++numbered_;
    runner_.run(javascript(text));
    calls_.wait(before);
  }

  std::unique_ptr<hal::Simulator> simulator_;
  unsigned seeds_ = 0;
  std::shared_mutex floor_;  // the right to make a request
  bool open_ = false;        // for the observer, like the next
  std::uint64_t last_number_ = 0;
  std::atomic<std::uint64_t> numbered_ = 0;
  std::atomic<const void*> program_ = nullptr;
  std::atomic<int> calls_ = 0;
  script::Runner runner_;
};

PLAIN_TEST(Runner, TenThousandRandomRequestsLeaveNoHangNoOverlapAndNoGrowth) {
  Scheduler scheduler({.processors = 2});
  Storm storm(scheduler);
  storm.rage(scaled(2000));
  const std::ptrdiff_t growth = steady_heap_growth([&] { storm.rage(scaled(1600)); });
  EXPECT_GT(storm.calls(), 0);
  EXPECT_TRUE(!kCanWeighMemory || growth < 1600L * 32) << growth;
}

}  // namespace
}  // namespace sinew::test
