// What a new thread sees of its starter, and of the top level.
#include "../js_rig.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(NewThread, GetsACopyOfItsStartersGlobalsAndThenTheTopLevel) {
  EXPECT_EQ(run_js(R"(
    var bare, reset = 0, kit, Map, M2;
    function show() {
      kit.go(30);
      print([bare, reset, undeclared, kit.list, kit.motor.power(), 'f' in kit, Map, M2]);
      bare = kit.list[0] = 'private';
    }
    function main() {
      bare = reset = 1;
      undeclared = 'undeclared';
      Map = [2];
      M2 = 'M3';
      kit = {list: [3], motor: brick.motor(M1), go: brick.motor(M1).setPower, f: main};
      Threading.startThread('t', show);
      bare = 'later';
      Threading.joinThread('t');
      print([bare, kit.list]);
    })"),
            "[1, 0, undeclared, [3], 30, false, [2], M3]\n[later, [3]]\n");
}

VIRTUAL_TEST(NewThread, ItsStartCallsNoGetterAndLeavesOutWhatCannotBeCopied) {
  EXPECT_EQ(run_js(R"(
    var robot = {eye: null, get distance() { return this.eye.read() }}, kit;
    function vector(x) { return {x, get opposite() { return vector(-x) }} }
    function show() { print(JSON.stringify(kit)) }
    function main() {
      kit = [new Int8Array(new SharedArrayBuffer(1)), new WeakMap, Symbol(), vector(1)];
      Threading.startThread('t', show);
    })",
                   {.virtual_time = true, .memory_limit = 4 << 20}),
            "[null,null,null,{\"x\":1}]\n");
}

VIRTUAL_TEST(NewThread, GetsTopLevelLetAndConstAsItDoesVar) {
  EXPECT_EQ(run_js(R"(
    // let us begin
    let bare, reset = 0;
    const early = 'early';
    function show() {
      const each = [];
      for (let i = 0; i < 2; i++) { let j = i; each.push(() => j) }
      try { early = 0 } catch (e) { each.push(() => e.name) }
      print([bare, reset, early, late, later, each.map(f => f())]);
    }
    { let bare = 'inner'; }
    if (!bare) bare = reset = 1;
    Threading.startThread('a', show);
    Threading.joinThread('a');
    const late = 'late';
    let [later] = [2];
    bare = 3;
    Threading.startThread('b', show);)"),
            "[1, 0, early, , , [0, 1, TypeError]]\n[3, 0, early, late, 2, [0, 1, TypeError]]\n");
}

VIRTUAL_TEST(NewThread, ItsDefinitionPassHasNoEffects) {
  EXPECT_EQ(run_js(R"(
    print('top');
    script.wait(1000);
    brick.motor(M1).setPower(10);
    brick.encoder(E1).reset();
    Threading.sendMessage('t', 'once');
    var heard = Threading.receiveMessage(false);
    if (typeof started != 'undefined') {
      Threading.killThread('main');
      Threading.joinThread('main');
      Threading.receiveMessage();
      brick.stop();
      script.quit();
    }
    function work() {
      print([Date.now() - started < 5, brick.motor(M1).power(), brick.encoder(E1).read() > 100, heard,
             Threading.receiveMessage(), Threading.receiveMessage(false)]);
    }
    function main() {
      brick.motor(M1).setPower(50);
      script.wait(1000);
      print('main');
      started = Date.now();
      Threading.startThread('t', work);
      Threading.joinThread('t');
      print('joined');
    }
    main(); // closing)"),
            "top\nmain\n[true, 50, true, , once, ]\njoined\n");
}

VIRTUAL_TEST(NewThread, ItsDefinitionPassSkipsAClosingMain) {
  EXPECT_EQ(run_js("var calls = 0; function work() { print(calls) }\n"
                   "function main() { calls++; Threading.startThread('t', work) }\nmain()"),
            "0\n");
}

VIRTUAL_TEST(NewThread, ItsDefinitionPassEndsAtAStartThread) {
  EXPECT_EQ(run_js(R"(
    var stage = 'before';
    function work(n) { print(n, stage); if (n < 2) Threading.startThread('t' + n, work, n + 1) }
    try { Threading.startThread('t', work, 1) } catch (e) { stage = 'catch' }
    finally { stage = 'finally' })"),
            "1before\n2before\n");
}

VIRTUAL_TEST(NewThread, ASlowTopLevelIsNotTakenForAnEndlessOne) {
  EXPECT_EQ(run_js("for (var i = 0; i < 20000; i++) brick.sensor(A1).read();"
                   "function work() { print(i) } Threading.startThread('t', work)"),
            "20000\n");
}

VIRTUAL_TEST(NewThread, SeesItsStartersConstantsHoweverTheyWereMade) {
  const std::string output = run_js(R"(
    Threading.sendMessage('main', 'go left');
    const order = Threading.receiveMessage(false), began = Date.now(), {pick} = {pick: Math.random()};
    const side = order.split(' ')[1].toUpperCase();
    var derived = began + 1;
    class Pose { constructor() { this.x = Math.random() } text() { return 'x' + this.x } }
    const pose = new Pose, poses = [pose], byName = new Map([['a', new Pose]]), cells = {};
    const frozen = Object.freeze({at: new Date, bytes: Uint8Array.of(script.random(0, 255))});
    const holder = (kept => () => kept)(poses), seen = new Set;
    for (var i = 0; i < 3; i++) poses.push(new Pose), seen.add(cells[Math.random()] = Math.random());
    function show(again) {
      print([order, began, pick, side, derived, holder() === poses, poses[0] === pose, +frozen.at,
             poses.map(p => p.text()), byName.get('a').text(), frozen.bytes[0], [...seen],
             Object.isFrozen(frozen), JSON.stringify(cells), 'began' in globalThis]);
      try { eval('began = 0') } catch (e) { print(e.name) }
      script.wait(100);
      if (again) Threading.startThread('t' + again, show, again - 1);
    }
    function main() { show(2) })");
  const std::string once = output.substr(0, output.size() / 3);
  EXPECT_EQ(output, once + once + once);
  EXPECT_TRUE(once.starts_with("[go left, 0, 0.") && once.ends_with("false]\nTypeError\n")) << once;
}

VIRTUAL_TEST(NewThread, AConstantGetsItsStartersValueBeforeLaterStatementsUseIt) {
  EXPECT_EQ(run_js(R"(
    const began = Date.now();
    var elapsed = (since => () => Date.now() - since)(began), calls = 0;
    function work() { print(elapsed() >= 500, ' ', calls) }
    function main() { script.wait(500); calls++; Threading.startThread('t', work) })"),
            "true 0\n");
}

VIRTUAL_TEST(NewThread, StartsAtOnceAfterATopLevelThatWaitedForTheWorld) {
  for (const std::string waiting : {
           "brick.motor(M3).setPower(50); while (brick.encoder(E3).read() < 360) script.wait(10);"
           "brick.motor(M3).setPower(-50); while (brick.encoder(E3).read() > 0) script.wait(10);"
           "brick.stop(); result = 5",
           "(function () { for (var t = Date.now(); Date.now() - t < 9000;) script.wait(10);"
           "result = 5 })()",
           "script.repeat(900, () => result = 5); while (!result);",
           "script.repeat(9000, () => result = 5);"
           "do try { script.wait(1) } catch (e) {} finally { continue } while (!result)",
           "script.repeat(90, () => result = 5); void new Promise(() => { while (!result) gc() })",
           "Threading.sendMessage('main', {n: [5]}); result = Threading.receiveMessage(false).n[0]",
           "Threading.sendMessage('main', 5); result = Threading.receiveMessage()",
       }) {
    EXPECT_EQ(run_js("var result = 0, robot = {go() { return 'go' }};\n" + waiting + R"(
      var twice = (n => () => n)(2 * result), began = Date.now(), started;
      var work = function () { print(robot.go(), result, twice(), Date.now() - started < 200); throw 1 };
      var main = function () { started = Date.now(); Threading.startThread('t', work) })")
                  .substr(0, 30),
              "go510true\np.js:4: in thread \"t")
        << waiting;
  }
}

VIRTUAL_TEST(NewThread, LeavesALoopThatOnlyItsStartersVariablesMakeEndless) {
  for (const char* const loop :
       {"while (again) brick.sensor(A1).read();", "(async () => { while (again) await 0 })();",
        "if (again) Promise.reject(1);"}) {
    EXPECT_EQ(run_js(std::string("var again;") + loop + R"(
      var work = () => Promise.resolve('ran').then(print);
      function main() { again = true; Threading.startThread('t', work) })"),
              "ran\n")
        << loop;
  }
}

VIRTUAL_TEST(NewThread, ThatLacksAFunctionNamesTheStatementThatItLeft) {
  EXPECT_CONTAINS(run_js(R"(var again;
    if (true) { while (again); var work = function () {} }
    function main() { again = true; Threading.startThread('t', work) })"),
                  "could not repeat the top level's statement at line 2");
}

VIRTUAL_TEST(NewThread, GetsWhatWasDefinedAfterAnEarlierThreadsStart) {
  EXPECT_EQ(run_js(R"(
    var first = function () { print('first') }
    Threading.startThread('a', first)
    Threading.joinThread('a')
    var second = function () { print('second') }
    Threading.startThread('b', second))"),
            "first\nsecond\n");
}

VIRTUAL_TEST(NewThread, KnowsAVariableBeforeItsDeclarationAndKeepsEveryLine) {
  EXPECT_EQ(first_line(run_js(R"('use strict'; let a = [1];
    const b = {c: 2};
    var d = function () {}, e = null;
    early = function () {
      throw [a, b.c, e] };
    var early;
    function main() { b.c++; Threading.startThread('t', early) })")),
            "p.js:5: in thread \"t\": uncaught exception: 1,3,");
}

VIRTUAL_TEST(NewThread, RunsEveryShapeOfStatementAsTheMainThreadDoes) {
  EXPECT_EQ(run_js(R"(var log = [early()], let
    log.push(1,
      2)
    if (log) log.push(3)
    else log.push(0)
    if (!log)
      log.push(0); else { log.push(4) }
    do { log.push(5) }
    while (!log) log.push(6)
    try { throw 7 }
    catch (e) { log.push(e) }
    finally { log.push(8) }
    function early() { return typeof late }(log).push(9)
    out: for (;;)
      break out
    var text = `${log.length}
    x`.length, pattern = /[}(]/
    log.push(text
      in log); class A
    extends Array {} late.prototype.n = 10
    log.push(new A().length, new late().n)
    function late() {}
    function show() { print(log) }
    function main() { show(); log = 0; Threading.startThread('t', show) })"),
            "[function, 1, 2, 3, 4, 5, 6, 7, 8, 9, true, 0, 10]\n"
            "[function, 1, 2, 3, 4, 5, 6, 7, 8, 9, true, 0, 10]\n");
}

}  // namespace
}  // namespace sinew::test
