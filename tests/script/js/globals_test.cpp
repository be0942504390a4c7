// What one JavaScript thread sees.
#include "../js_rig.hpp"
#include "script/engine_wording.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(Print, JoinsItsArgumentsAndReturnsTheLine) {
  EXPECT_EQ(run_js("print(print('a', 1, true, 'Привет\\0%s'))"),
            std::string("a1trueПривет") + '\0' + "%s\na1trueПривет" + '\0' + "%s\n\n");
}

VIRTUAL_TEST(Print, FormatsAsTrikDoes) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[1, 2, [3]]", "[1, 2, [3]]"},
      {"['a', null, 1.5, {}]", "[a, , 1.5, ]"},
      {"null, undefined, {}, new Error('e'), print, /x/, brick, Symbol()", ""},
      {"[NaN, 0/0, Infinity, -Infinity, -0]", "[nan, nan, inf, -inf, 0]"},
      {"[1/3, 1e-5, 1e-4, 3e9, 2e9]", "[0.3333333333333333, 1e-05, 0.0001, 3e+09, 2000000000]"},
      {"[2147483648, 1577836800000, 10n]", "[2147483648, 1577836800000, 10]"},
      {"new Date(2021, 1, 3, 4, 5, 6, 7)", "2021-02-03T04:05:06.007"},
      {"(a = [1], a.push(a), a)", "[1, ]"},
  };
  for (const auto& [values, text] : cases) EXPECT_EQ(run_js("print(" + values + ")"), text + '\n');
}

VIRTUAL_TEST(Clock, IsTheRunsOwn) {
  EXPECT_EQ(run_js(R"(
    print(script.time());
    script.wait(3600000.9);
    script.wait(-5);
    print([script.time(), Date.now(), +new Date()]);
    class Day extends Date {}
    print([+new Date(5), Date.UTC(1970, 0, 2), new Day() instanceof Day, new Date() instanceof Date,
           +new Day() == Date.now(), Date() == new Date().toString()]);)"),
            "0\n[3600000, 3600000, 3600000]\n[5, 86400000, true, true, true, true]\n");
}

VIRTUAL_TEST(Clock, AdvancesInALoopThatNeverWaits) {
  EXPECT_EQ(run_js("var t = Date.now(); while (Date.now() - t < 5); print(Date.now() - t)"), "5\n");
}

TASK_TEST(Clock, FollowsTheCalendarInRealTime) {
  const auto calendar = [] {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  };
  const auto before = calendar();
  const auto seen = std::stoll(run_js("script.wait(3); print('' + Date.now())", {}));
  EXPECT_GE(seen, before + 3);
  EXPECT_LE(seen, calendar());
}

TASK_TEST(Clock, CanStartAtZeroInRealTimeToo) {
  const TimePoint before = now();
  const auto seen = std::stoll(run_js("print(script.time())", {.clock_starts_at_zero = true}));
  EXPECT_LE(std::chrono::milliseconds(seen), now() - before);
}

VIRTUAL_TEST(Random, FollowsTheSeed) {
  const auto draw = [](std::uint64_t seed) {
    return run_js("print(Math.random(), ' ', script.random(0, 1e9))", {.seed = seed});
  };
  EXPECT_EQ(draw(1), draw(1));
  EXPECT_NE(draw(1), draw(2));
  EXPECT_EQ(run_js(R"(var seen = new Set();
                      for (var i = 0; i < 200; i++) seen.add(script.random(2, -1));
                      print([...seen].sort()))"),
            "[-1, 0, 1, 2]\n");
}

VIRTUAL_TEST(Bindings, PortNamesHoldThemselvesAndCanBeRedeclared) {
  EXPECT_EQ(run_js("var M1 = brick.motor(M1); let A1 = 5;"
                   "print([M1.power(), A1, A6, SS14, video2, U7_0x1F, HUM_DHT22_14])"),
            "[0, 5, A6, SS14, video2, U7_0x1F, HUM_DHT22_14]\n");
}

VIRTUAL_TEST(Bindings, DetachedMethodsStayBound) {
  EXPECT_EQ(run_js(R"(
    var wait = script.wait, go = brick.motor(M3).setPower, count = brick.encoder(E3).read;
    go.call(brick.motor(M1), 100);
    wait(1000);
    print([count(), brick.motor(M1).power(), typeof go, brick.motor(M3) === brick.motor('M3')]);
    brick.motor(M3).brake();
    brick.encoder(E3).reset();
    print([count(), brick.sensor(D1).read()]);)"),
            "[550, 0, function, true]\n[0, 300]\n");
}

VIRTUAL_TEST(Bindings, IntegersAreCoerced) {
  EXPECT_EQ(run_js(R"(
    var m = brick.motor(M1);
    print([1.9, -1.9, '12.7', true, [5], NaN, Infinity, null, undefined, 'abc', 500, 2**32 + 7]
          .map(x => (m.setPower(x, 'extra'), m.power()))))"),
            "[1, -1, 12, 1, 5, 0, 0, 0, 0, 0, 100, 7]\n");
  EXPECT_EQ(first_line(run_js("\nscript.wait()")),
            "p.js:2: in thread \"main\": SyntaxError: too few arguments in call to wait()");
  EXPECT_EQ(run_js("try { script.wait({valueOf() { throw 7 }}) } catch (e) { print(e) }"), "7\n");
}

VIRTUAL_TEST(Bindings, AMissingDeviceIsNullAndItsUseIsExplained) {
  EXPECT_EQ(run_js("var m = brick.motor('M7');\nprint(m === null);\nm.setPower(1);"),
            "true\n"
            "p.js:3: in thread \"main\": TypeError: cannot read property 'setPower' of null\n"
            "  3 | m.setPower(1);\n"
            "  no motor is configured on port \"M7\"; the motor ports are M1, M2, M3, M4");
}

VIRTUAL_TEST(Main, IsCalledOnceHoweverItIsDeclaredOrCalled) {
  for (const std::string declaration :
       {"function main() { print(1) }", "var main = function () { print(1) };",
        "main = function() { print(1) };", "const main = () => { print(1) };",
        "async function  main() { await 0; print(1) }"}) {
    for (const char* const rest : {"",
                                   "main();",
                                   "main()",
                                   "main ( ) ; // go",
                                   "main(); var x;",
                                   "if (true) main();",
                                   "main.call(null);",
                                   "(function () { main() })();",
                                   "if (false) main();",
                                   "// main();",
                                   "/* main(); */",
                                   "'main()'; `main()`; /main()/;",
                                   "({main() {}}).main();",
                                   "(function (main) { main() })(function () {});",
                                   "var go = main; go();",
                                   "[0].forEach(main);",
                                   "main.bind(null)();",
                                   "eval('main()');",
                                   "var unused = main;",
                                   "(function () { function main() {} var go = main; go() })();"}) {
      EXPECT_EQ(run_js(declaration + '\n' + rest), "1\n") << declaration << rest;
    }
  }
}

VIRTUAL_TEST(Main, IsKnownByItsBodyWhateverItsShape) {
  for (const std::string declaration :
       {"var main = () => print(1);", "var main = async x => { print(1) };",
        "var main = function main({a} = {a: (1)}) /* { */ { print(1) };",
        "function main() { 'use strict'; print(1) }",
        "function start() { print(1) } var main = start;"}) {
    EXPECT_EQ(run_js(declaration), "1\n") << declaration;
    EXPECT_EQ(run_js(declaration + "\nvar go = this['ma' + 'in']; go();"), "1\n") << declaration;
  }
  EXPECT_EQ(run_js("var main = () => print(1); var go = main; go(); main = () => print(2);"),
            "1\n2\n");
}

VIRTUAL_TEST(Instrumentation, LeavesTextAndPropertiesAlone) {
  const std::string text = "main(); function main() { throw 1 } let x; startThread; const y = 1;";
  EXPECT_EQ(run_js("print('" + text + "');\nprint(`" + text + "`);\nprint(/" + text +
                   "/.source); // " + text + "\n/* " + text +
                   " */\n"
                   "var o = {throw(x) { print(x) }}; o. throw('method'); print({throw: 2}.throw);"),
            text + '\n' + text + '\n' + text + "\nmethod\n2\n");
}

VIRTUAL_TEST(Main, IsNotCalledAfterAQuitOrIfItIsNoFunction) {
  EXPECT_EQ(run_js("function main() { print(1) } script.quit(); print(2)"), "");
  EXPECT_EQ(run_js("var main = 5; print('main()')"), "main()\n");
}

VIRTUAL_TEST(JsErrors, ASyntaxErrorNamesItsLineAndNothingRuns) {
  EXPECT_EQ(run_js("print(1);\r\n\r\n  var = 3;\r\n"),
            "p.js:3: in thread \"main\": SyntaxError: variable name expected\n  3 | var = 3;");
}

VIRTUAL_TEST(JsErrors, AThrownErrorShowsTheCallsThatLedToIt) {
  EXPECT_EQ(run_js("function inner() {\n  throw new RangeError('far');\n}\n"
                   "function outer() { [1].forEach(inner); }\nouter();"),
            "p.js:2: in thread \"main\": RangeError: far\n"
            "  2 | throw new RangeError('far');\n"
            "  in inner, line 2\n  in outer, line 4\n  at the top level, line 5");
}

VIRTUAL_TEST(JsErrors, AnyValueCanBeThrown) {
  const std::string lead = "p.js:1: in thread \"main\": uncaught exception";
  EXPECT_EQ(first_line(run_js("throw 'oops'")), lead + ": oops");
  EXPECT_EQ(first_line(run_js("throw {code: 5}")), lead + ": {\"code\":5}");
  EXPECT_EQ(first_line(run_js("throw Symbol()")), lead + " that cannot be shown as text");
}

VIRTUAL_TEST(JsErrors, AThrownTextShowsItsLineAndCalls) {
  EXPECT_EQ(run_js("try { throw 'first' } catch (e) { print(e) }\n"
                   "function check(x) {\n  if (!x)\n    throw 'no ' + x;\n}\n"
                   "// throw it\ntry { check(0) } finally { print('throw away') }"),
            "first\nthrow away\np.js:4: in thread \"main\": uncaught exception: no 0\n"
            "  4 | throw 'no ' + x;\n  in check, line 4\n  at the top level, line 7");
  // The line of another value is not borrowed.
  EXPECT_EQ(run_js("try { throw 1 } catch (e) {}\nPromise.reject(2)"),
            "p.js: in thread \"main\": uncaught exception: 2");
}

VIRTUAL_TEST(JsErrors, OfManyRejectionsTheEarliestUnhandledOneIsReported) {
  EXPECT_CONTAINS(run_js(R"(
    var rejects = [], all = Array.from({length: 1000}, () => new Promise((a, b) => rejects.push(b)));
    for (var i = 999; i >= 0; i--) rejects[i]('<' + i + '>');
    Promise.allSettled(all.slice(500));)"),
                  "uncaught exception: <499>");
}

VIRTUAL_TEST(JsErrors, ARejectionThatNobodyHandlesIsAnError) {
  EXPECT_EQ(first_line(run_js("async function main() {\n await 0;\n throw Error('late') }")),
            "p.js:3: in thread \"main\": Error: late");
  EXPECT_EQ(run_js("Promise.reject(4).catch(print)"), "4\n");
}

VIRTUAL_TEST(JsErrors, RecursionGoesDeepAndThenThrowsACatchableError) {
  EXPECT_EQ(run_js(R"(
    var depth = 0;
    function dive() { depth++; script.time(); dive(); }
    try { dive() } catch (e) { print(e.message) }
    print(depth > )" + std::string(sizeof(void*) == 8 ? "40000)" : "4000)"),
                   {}, script::ProgramOptions{}.stack_size),
            stack_overflow() + "\ntrue\n");
  // Through the host and back, at every level.
  EXPECT_EQ(run_js("var o = {valueOf() { script.wait(o) }}; try { +o } catch (e) { print('ok') }"),
            "ok\n");
}

VIRTUAL_TEST(JsErrors, PassingTheMemoryLimitIsAnError) {
  const js::Options small{.memory_limit = 4 << 20};
  EXPECT_NE(run_js("var a = []; for (;;) a.push(1);", small).find("out of memory"),
            std::string::npos);
  EXPECT_EQ(first_line(run_js("var a = null;\nfor (;;) a = {a, n: Math.abs(1)};", small)),
            "p.js:2: in thread \"main\": RangeError: out of memory");
  EXPECT_EQ(run_js("for (var i = 0; i < 1e5; i++) { var a = [i]; a.push(a) } print(i)", small),
            "100000\n");
}

}  // namespace
}  // namespace sinew::test
