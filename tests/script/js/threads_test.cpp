// Threads in JavaScript. program_test.cpp has the rules that do not depend on the language.
#include <array>
#include <sinew/sinew.hpp>

#include "../js_rig.hpp"
#include "script/engine_wording.hpp"

namespace sinew::test {
namespace {

/// Each of these goes on for ever.
constexpr std::array kEndless{
    "for (;;);",
    "for (;;) try { for (;;); } catch (e) { print('caught') } finally { print('finally') }",
    "for (;;) try { script.wait(1e9) } catch (e) { print('caught') } finally { print('finally') }",
    "for (;;) new Promise(function () { for (;;); });",
    "for (;;) (async function () { for (;;); })();",
    "for (;;) new Promise(function () { Threading.receiveMessage(true, 1e9) });",
    "(function again() { Promise.resolve().then(again) })();",
    "/(a*)*b/.test('a'.repeat(100));",
    "script.repeat(1, function () { for (;;) try { for (;;); } finally {} }); script.wait(1e9);",
    "Threading.joinThread('nobody', 1e9);",
    "[2, 1].sort(function () { for (;;); });",
    "for (;;) brick.sensor(A1).read();",
    "print('a long enough string to own memory', [{}, Object.defineProperty([], 0, "
    "{get() { Threading.sendMessage('x', {get y() { for (;;); }}) }})]);",
};

RULE_TEST(JsThreads, StartSendJoinAndKill) {
  EXPECT_EQ(run_js(R"(
    function echo(suffix) {
      for (;;) Threading.sendMessage('main', Threading.receiveMessage() + suffix);
    }
    var once = function () { Threading.sendMessage('echo', 'last words'); };
    function main() {
      Threading.startThread('echo', echo, '!');
      Threading.startThread(1, 'once');
      print(Threading.joinThread('1'), ' ', Threading.receiveMessage());
      Threading.killThread('echo');
      print([Threading.receiveMessage(false) === '', Threading.receiveMessage(true, 1) === '',
             Threading.joinThread('nobody', 1), Threading.joinThread('echo', 0)]);
    })",
                   {.virtual_time = virtual_time}),
            "true last words!\n[true, true, false, true]\n");
}

RULE_TEST(JsThreads, ALoopThatNeverWaitsStarvesNobody) {
  EXPECT_EQ(run_js(R"(
    function late() { script.wait(1); Threading.sendMessage('main', 'heard'); }
    Threading.startThread('late', late);
    while (!(word = Threading.receiveMessage(false)));
    print(word);)",
                   {.virtual_time = virtual_time}),
            "heard\n");
}

VIRTUAL_TEST(JsThreads, TheFunctionIsAnyGlobalOneOrAnExpression) {
  EXPECT_EQ(run_js(R"(
    const constant = (a, b) => print(a, b);
    var made = (function () { return function other() { print('made') } })();
    var team = {member: function () { print('member') }};
    function main() {
      for (var f of [constant, made, 'team.member']) {
        Threading.startThread('t', f, 'x', [1]);
        Threading.joinThread('t');
      }
      try { Threading.startThread('t', function () {}) } catch (e) { print(e.name) }
    })"),
            "x[1]\nmade\nmember\nTypeError\n");
}

VIRTUAL_TEST(JsThreads, AMissingFunctionIsReportedAtTheStartCall) {
  EXPECT_EQ(first_line(run_js("function main() {\n Threading.startThread('t', 'typo') }")),
            "p.js:2: in thread \"t\": cannot call \"typo\": " + not_defined("typo"));
}

VIRTUAL_TEST(JsThreads, ANameInUseCannotBeCaught) {
  EXPECT_EQ(run_js("function main() {\n try { Threading.startThread('main', main) }\n"
                   " catch (e) { print(e) } finally { print('on') } }"),
            "p.js:2: in thread \"main\": cannot start thread \"main\": "
            "a thread of that name is running\n"
            "  2 | try { Threading.startThread('main', main) }\n  in main, line 2");
}

RULE_TEST(JsThreads, AnErrorNamesItsThreadAndStopsTheRest) {
  EXPECT_EQ(
      first_line(run_js("function bad() {\n  missing();\n}\nThreading.startThread('b', bad);\n"
                        "Threading.joinThread('b'); print('on');",
                        {.virtual_time = virtual_time})),
      "p.js:2: in thread \"b\": " + not_defined("missing"));
}

VIRTUAL_TEST(JsThreads, AKillEndsEveryLoop) {
  for (const std::string loop : kEndless) {
    EXPECT_EQ(run_js("function victim() {" + loop + R"(}
      function main() {
        Threading.startThread('victim', victim);
        script.wait(2);
        Threading.killThread('victim');
        print('killed');
      })"),
              "killed\n")
        << loop;
  }
}

VIRTUAL_TEST(JsThreads, AThreadKilledInABusCallGoesNoFurther) {
  EXPECT_EQ(run_js(R"(
    function victim() {
      Threading.sendMessage('main', 'driving');
      brick.motor(M1).setPower(10);
      throw new Error('from the dead');
    }
    function main() {
      Threading.startThread('victim', victim);
      Threading.receiveMessage();
      Threading.killThread('victim');
      script.wait(10);
      print('killed');
    })"),
            "killed\n");
}

VIRTUAL_TEST(JsLimits, ThreadsAndMessagesShareOneMemoryQuota) {
  const js::Options small{.virtual_time = true, .memory_limit = 4 << 20};
  for (const std::string loop :
       {"for (;;) Threading.sendMessage('a', text)",
        "for (;;) Threading.sendMessage('a', [1, 2, 3])",
        "Threading.sendMessage('a', Array(1000).fill(text))",
        "for (var n = 0; n < 120; n++) Threading.startThread(n, idle); idle()",
        "for (var n = 0;; n++) { Threading.startThread(n, idle); script.wait(1) }"}) {
    const std::string report = run_js(
        "var text = 'x'.repeat(1e4); function idle() { Threading.receiveMessage() }"
        "function main() {" +
            loop + "}",
        small);
    EXPECT_NE(report.find("out of memory"), std::string::npos) << loop << '\n' << report;
  }
}

VIRTUAL_TEST(JsLimits, MemoryComesBackFromReadMessagesAndEndedThreads) {
  EXPECT_EQ(run_js(R"(
    function take() { Threading.receiveMessage(); Threading.sendMessage('main', 0); for (;;); }
    function main() {
      for (var i = 0; i < 50; i++) {
        Threading.sendMessage('t', 'x'.repeat(2e5));
        Threading.startThread('t', take);
        Threading.receiveMessage();
        Threading.killThread('t');
      }
      print(i);
    })",
                   {.virtual_time = true, .memory_limit = 4 << 20}),
            "50\n");
}

TASK_TEST(JsThreads, AStopEndsEveryLoop) {
  for (const std::string loop : kEndless) {
    Rig rig;
    const Task<script::Outcome> run =
        spawn([&] { return rig.program.run(javascript("brick.motor(M1).setPower(100);" + loop)); });
    rig.simulator.robot().encoder("E1").reaches(1);
    rig.program.stop();
    EXPECT_EQ(rig.motor().power(), 0);
    EXPECT_EQ(run.join().ending, script::Ending::stopped) << loop;
    EXPECT_EQ(rig.output, "") << loop;
  }
}

VIRTUAL_TEST(Messages, AreDeepCopies) {
  EXPECT_EQ(run_js(R"(
    var shared = [1], sparse = [];
    sparse[4e9] = 'far';
    var sent = {a: shared, b: shared, text: 'Привет\ud800', none: null, no: false, zero: -0, sparse,
                when: new Date(5), big: 2n ** 70n, bytes: new Uint8Array([7]), pattern: /a/gi,
                map: new Map([[shared, 2]]), set: new Set([3]), error: new RangeError('e'),
                motor: brick.motor(M1), ['__proto__']: 9};
    sent.self = sent;
    Threading.sendMessage('main', sent);
    shared[0] = 'changed';
    var m = Threading.receiveMessage();
    print([m.a, m.a === m.b, m.self === m, m.text === sent.text, m.none === null, m.no, 1 / m.zero]);
    print([m.sparse[4e9], 0 in m.sparse, +m.when, m.big, m.bytes[0], '' + m.pattern]);
    print([m.map.get(m.a), m.set.has(3), '' + m.error, m.motor === sent.motor, m.__proto__]);)"),
            "[[1], true, true, true, true, false, -inf]\n"
            "[far, false, 5, 1180591620717411303424, 7, /a/gi]\n"
            "[2, true, RangeError: e, true, 9]\n");
}

VIRTUAL_TEST(Messages, KeepArraysOfAnyLengthAndMixture) {
  EXPECT_EQ(run_js(R"(
    var kinds = [i => i, i => i / 3, i => 'я' + i, i => ({['k' + i % 5]: i, ключ: [i]}), i => null];
    for (var length of [0, 1, 127, 128, 129, 1000]) for (var period of [1, 2, 100, 128, 1000]) {
      var sent = Array.from({length}, (x, i) => kinds[Math.floor(i / period) % 5](i));
      sent.extra = length;
      Threading.sendMessage('main', sent);
      var got = Threading.receiveMessage();
      if (JSON.stringify(got) != JSON.stringify(sent) || got.extra !== length) print([length, period]);
    }
    Threading.sendMessage('main', Object.assign([1, , 3, ,], {a: 1, b: 2}));
    got = Threading.receiveMessage();
    print(got.length, Object.keys(got));)"),
            "4[0, 2, a, b]\n");
}

VIRTUAL_TEST(Messages, AreRightThoughAGetterChangesThemOrThrows) {
  EXPECT_EQ(run_js(R"(
    var early = {['fresh' + 1]: 1}, late = {};
    var meddler = {get x() { delete early['fresh' + 1]; late['fresh' + 2] = 2; return 0 }};
    Threading.sendMessage('main', [early, meddler, late]);
    print(JSON.stringify(Threading.receiveMessage()));
    var bad = Object.defineProperty([1, 2, 3], 1, {get() { throw 'no' }, enumerable: true});
    try { Threading.sendMessage('main', bad) } catch (e) { print(e, Threading.receiveMessage(false)) })"),
            "[{\"fresh1\":1},{\"x\":0},{\"fresh2\":2}]\nno\n");
}

VIRTUAL_TEST(Messages, HoldABufferOnceForAllItsViews) {
  EXPECT_EQ(run_js(R"(
    var photo = new Uint16Array(1e5).map((x, i) => i);
    var rows = Array.from({length: 1000}, (x, i) => photo.subarray(100 * i, 100 * i + 100));
    Threading.sendMessage('main', {rows, again: rows[1], bytes: new Uint8Array(photo.buffer)});
    var m = Threading.receiveMessage();
    m.rows[0].fill(257);
    print([m.rows[2][3], m.rows[2].length, m.again === m.rows[1], m.bytes[0], photo[0]]);)",
                   {.virtual_time = true, .memory_limit = 4 << 20}),
            "[203, 100, true, 1, 0]\n");
}

VIRTUAL_TEST(Messages, KeepBuiltInObjectsWhateverTheProgramCallsThem) {
  EXPECT_EQ(run_js(R"(
    class Graph extends Map { *[Symbol.iterator]() { yield* this.keys() } }
    class Visited extends Set {}
    class Pattern extends RegExp {}
    var sent = [new Graph([[1, 2]]), new Visited([3]), new Pattern('a', 'g')];
    Map = Set = RegExp = 'reused';
    Threading.sendMessage('main', sent);
    var [graph, visited, pattern] = Threading.receiveMessage();
    print([graph.get(1), visited.has(3), '' + pattern]);)"),
            "[2, true, /a/g]\n");
}

VIRTUAL_TEST(Messages, MayBeOfAnyDepth) {
  EXPECT_EQ(run_js(R"(
    for (var list = null, i = 0; i < 20000; i++) list = {next: list};
    Threading.sendMessage('main', list);
    for (list = Threading.receiveMessage(), i = 0; list; list = list.next) i++;
    print(i);)"),
            "20000\n");
}

VIRTUAL_TEST(Messages, CannotHoldFunctions) {
  EXPECT_EQ(first_line(run_js("Threading.sendMessage('a', [{f() {}}])")),
            "p.js:1: in thread \"main\": TypeError: a function cannot be copied to another thread");
}

}  // namespace
}  // namespace sinew::test
