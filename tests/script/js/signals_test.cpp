// Timers, signals, event mode and promises in JavaScript.
#include <sinew/sinew.hpp>

#include "../js_rig.hpp"
#include "api/binding.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(JsTimers, AreRunningFromBirthAndHaveTheirProperties) {
  EXPECT_EQ(run_js(R"(
    var t = script.timer(100), ticks = 0;
    t.timeout.connect(function () { ticks++ });
    script.wait(230);
    print([ticks, t.active, t.interval, t.remainingTime, t.singleShot, typeof t.isActive]);
    t.stop();
    t.active = true;
    print([t.active, t.remainingTime]);
    t.singleShot = true;
    t.start(10);
    script.wait(1000);
    print([ticks, t.active, t.interval]);
    t.singleShot = false;
    t.start();
    t.interval = 50;
    script.wait(100);
    print(ticks);)"),
            "[2, true, 100, 70, false, undefined]\n[false, -1]\n[3, false, 10]\n5\n");
}

VIRTUAL_TEST(JsTimers, LiveUnreferencedButDoNotKeepANormalProgramGoing) {
  EXPECT_EQ(run_js(R"(
    script.timer(20).timeout.connect(() => print('timer'));
    print(script.repeat(30, () => print('repeat')));
    gc();
    script.wait(45);)"),
            "\ntimer\nrepeat\ntimer\n");
}

VIRTUAL_TEST(JsTimers, AStopTakesBackATickUnlessItsHandlersHaveBegun) {
  EXPECT_EQ(run_js(R"(
    var first = script.timer(10), second = script.timer(11);
    first.timeout.connect(() => { first.stop(); second.stop() });
    first.timeout.connect(() => print('same tick'));
    second.timeout.connect(() => print('taken back'));
    Threading.receiveMessage(true, 15);
    script.wait(100);)"),
            "same tick\n");
}

VIRTUAL_TEST(JsTimers, OneWithNoIntervalLetsTimePass) {
  EXPECT_EQ(run_js("var n = 0; script.repeat(0, () => n++); script.wait(5); print(n)"), "5\n");
}

VIRTUAL_TEST(JsSignals, ConnectDisconnectAndEmitInEveryForm) {
  EXPECT_EQ(run_js(R"(
    var signal = script.timer(1e9).timeout, id = 'global';
    function say() { print(this.id) }
    var o = {id: 'o', say: say};
    signal.connect(say); signal.connect(say); signal.connect(o, say); signal.connect(o, 'say');
    signal();
    signal.disconnect(say); signal.disconnect(o, 'say'); signal.disconnect(o, say);
    signal();
    for (var wrong of [() => signal.connect(5), () => signal.connect(o, 'none'),
                       () => signal.disconnect(o, say), () => signal.disconnect()]) {
      try { wrong() } catch (e) { print(e.name) }
    })"),
            "global\nglobal\no\no\nglobal\nTypeError\nTypeError\nError\nError\n");
}

TASK_TEST(JsSignals, HandlersFireInsideBusyLoops) {
  for (const std::string step : {";", "brick.sensor(A1).read();", "Date.now();"}) {
    EXPECT_EQ(run_js("var ticks = 0; script.repeat(1, () => ticks++); while (ticks < 2)" + step +
                         "print('left')",
                     {}),
              "left\n");
  }
}

VIRTUAL_TEST(JsSignals, ABusyLoopMissesNoTick) {
  EXPECT_EQ(run_js(R"(
    var ticks = 0, began = Date.now();
    script.repeat(5, () => ticks++);
    while (Date.now() - began < 200) brick.sensor(A1).read();
    print(ticks);
    while (ticks < 80);
    print(Date.now() - began);)"),
            "40\n400\n");
}

VIRTUAL_TEST(JsSignals, AHandlerCannotRecompileTheMatchThatItInterrupts) {
  EXPECT_EQ(first_line(run_js("var r = /(a*)*b/; script.repeat(1, () => r.compile('x'));"
                              "r.test('a'.repeat(100))")),
            "p.js:1: in thread \"main\": TypeError: not a function");
}

VIRTUAL_TEST(JsSignals, OthersNestInAHandlerThatWaitsButItsOwnTimerDoesNot) {
  EXPECT_EQ(run_js(R"(
    var log = '';
    script.repeat(10, function () { log += '('; script.wait(25); log += ')' });
    script.repeat(16, function () { log += '.' });
    script.wait(12);
    print(log);)"),
            "(..)\n");
}

VIRTUAL_TEST(JsSignals, AnErrorInAHandlerEndsTheProgramAndCannotBeCaught) {
  for (const std::string rest :
       {"try { script.wait(50) } catch (e) { print('caught') }",
        "try { for (;;); } finally { print('finally') }", "script.run()"}) {
    EXPECT_EQ(first_line(run_js("script.repeat(5, function () {\n  null.x;\n});\n" + rest)),
              "p.js:2: in thread \"main\": TypeError: cannot read property 'x' of null");
  }
}

std::optional<script::Data> describe_press(const hal::KeyEvent& event) {
  if (!event.pressed) return std::nullopt;
  return script::Data{static_cast<int>(event.key), script::Record{{"list", script::Data{1, "a"}}}};
}

void press(hal::Keys& keys, int code) {
  for (const bool down : {true, false}) keys.report(static_cast<hal::Key>(code), down);
}

constexpr auto kTestKeys = api::table<hal::Keys>(
    api::bind<press>("press"), api::signal<&hal::Keys::events, describe_press>("pressed"));

js::Options with_keys() {
  return {.bindings = {[](api::Caller& caller) {
            caller.define("keys", wrap(kTestKeys, caller.thread().robot().keys()));
          }}};
}

RULE_TEST(JsSignals, ADevicesFeedReachesEveryThreadThatHasConnected) {
  EXPECT_EQ(run_js(R"(
    function listen() {
      keys.pressed.connect(code => Threading.sendMessage('main', code));
    }
    function main() {
      script.run();
      Threading.startThread('listener', listen);
      Threading.joinThread('listener');
      keys.pressed.connect((code, more) => print(code, JSON.stringify(more)));
      keys.press(KeysEnum.Up);
      var heard = Threading.receiveMessage();
      print(heard);
      script.quit();
    })",
                   with_keys()),
            "103{\"list\":[1,\"a\"]}\n103\n");
}

VIRTUAL_TEST(JsSignals, AKeysHandlerIsEnteredAgainWhileItWaitsOrSpins) {
  for (const std::string step : {"script.wait(10);", ";"}) {
    EXPECT_EQ(run_js(R"(
      var going;
      keys.pressed.connect(function (code) {
        going = code == KeysEnum.Up;
        if (!going) return;
        keys.press(KeysEnum.Down);
        while (going))" + step +
                         R"(
        print('ended');
        script.quit();
      });
      keys.press(KeysEnum.Up);
      script.run();)",
                     with_keys()),
              "ended\n");
  }
}

SEEDED_TEST(JsEventMode, ThreadsAndTheirTimersWorkUntilAQuit) {
  EXPECT_EQ(run_js(R"(
    var shared;
    function worker(name, period) { script.repeat(period, () => print(name)); }
    function stopper() { script.wait(25); shared.stop() }
    script.repeat(20, () => print('top level'));
    function main() {
      script.run();
      shared = script.timer(15);
      shared.timeout.connect(() => print('shared'));
      Threading.startThread('a', worker, 'a', 12);
      Threading.joinThread('a');
      Threading.startThread('b', stopper);
      script.repeat(35, script.quit);
    })"),
            "a\nshared\ntop level\na\n");
}

VIRTUAL_TEST(JsEventMode, AThreadStartedFromTheTopLevelServesHandlersToo) {
  EXPECT_EQ(run_js(R"(
    function work() { script.repeat(10, function () { print('tick'); script.quit() }) }
    script.run();
    Threading.startThread('t', work);)"),
            "tick\n");
}

VIRTUAL_TEST(JsPromises, AnAsyncThreadLastsUntilItsPromiseHasSettled) {
  EXPECT_EQ(run_js(R"(
    const sleep = ms => new Promise(done => {
      const timer = script.timer(ms);
      timer.singleShot = true;
      timer.timeout.connect(done);
    });
    async function other() { await sleep(15); print('other') }
    async function main() {
      Threading.startThread('t', other);
      await Promise.all([sleep(10), sleep(20)]);
      print(Date.now() % 1000);
    })"),
            "other\n20\n");
}

VIRTUAL_TEST(JsPromises, APendingPromiseAtTheEndOfTheTopLevelDoesNotHoldUpMain) {
  const std::string sleep = "const sleep = ms => new Promise(done => script.repeat(ms, done));";
  for (const std::string main : {"function main()", "var main = () =>", "async function main()"}) {
    EXPECT_EQ(run_js(sleep + main + "{ print('main', script.time()) };" +
                     "sleep(50).then(() => print('later', script.time()))"),
              "main0\nlater50\n");
  }
  EXPECT_EQ(run_js("function main() { print('main'); script.quit() }"
                   "script.repeat(5, () => { if (script.time() > 99) script.quit() });"
                   "new Promise(() => {})"),
            "main\n");
}

VIRTUAL_TEST(JsPromises, ATopLevelThatCallsMainLaterRunsItOnce) {
  for (const std::string call :
       {"sleep(50).then(main)", "(async () => { await sleep(50); main() })()"}) {
    EXPECT_EQ(run_js("const sleep = ms => new Promise(done => script.repeat(ms, done));"
                     "function main() { print(script.time()) }" +
                     call),
              "50\n");
  }
}

VIRTUAL_TEST(JsPromises, JobsRunInWaitsAndCannotKeepOneFromEnding) {
  EXPECT_EQ(run_js(R"(
    var done;
    Promise.resolve().then(() => done = true);
    while (!done) script.wait(1);
    (function again() { Promise.resolve().then(again) })();
    script.wait(5);
    print('on');
    script.quit();)"),
            "on\n");
  EXPECT_EQ(first_line(run_js("Promise.reject(4); for (;;) try { script.wait(1) } catch (e) {}")),
            "p.js: in thread \"main\": uncaught exception: 4");
}

VIRTUAL_TEST(JsSignals, ManyHandlersKeepTheirOrderWhicheverAreDisconnected) {
  EXPECT_EQ(run_js(R"(
    var signal = script.timer(1e6).timeout, heard = [];
    function hear() { heard.push(this.i) }
    var owners = Array.from({length: 2000}, (x, i) => ({i}));
    for (var owner of [...owners, owners[0]]) signal.connect(owner, hear);
    for (owner of owners.reverse()) if (owner.i % 500 != 7) signal.disconnect(owner, hear);
    signal();
    script.wait(0);
    print(heard);)"),
            "[7, 507, 1007, 1507, 0]\n");
}

}  // namespace
}  // namespace sinew::test
