// Programs that leak. QuickJS crashes if certain of its allocations fail, and which one meets the
// limit depends on the limit, so each program is tried at several.
#include <random>

#include "../js_rig.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

/// Each is the body of an endless loop with a counter `i` and an array `log`.
constexpr std::array kLeaks{
    "var o = {}; for (var k = 0; k < 20; k++) o['p' + k + i] = k;"
    "for (k in o) if (k[1] != '3') delete o[k]; log.push(o)",
    "log.push(i)",
    "log = {log}",
    "log['key' + i] = i",
    "log.push(new Uint8Array(1e5))",
    "log = (log + 'text' + i).toUpperCase() + log",
    "log.push(new Map([[i, {}]]), new Set('abc' + i))",
    "log.push(new Error('e' + i))",
    "log.push(new RegExp('(a|b)+' + i, 'giu').exec('ab' + i))",
    "log.push(eval('(function f' + i + '(a, b) { return a + b * ' + i + ' })'))",
    "log.push(JSON.parse(JSON.stringify({i, list: [1, 'two', {}]})))",
    "log.push((async () => { await new Promise(go => log.push(go)) })())",
    "log.push((function* () { yield i })(), class { #x = i }, 7n ** 200n, Symbol(i))",
    "log.push(brick.gyroscope().read(), script.timer(1e6).stop, 'x'.repeat(999))",
    "try { log.push({i}) } catch (e) { print('caught') }",
};

VIRTUAL_TEST(JsMemory, ALeakEndsTheProgramWithAnErrorAtAnyLimit) {
  std::mt19937 random(15);
  for (const std::string leak : kLeaks) {
    for (int round = 0; round < 3; ++round) {
      const std::size_t limit = (700 << 10) + random() % (600 << 10);
      const std::string report =
          run_js("var log = [];\nfor (var i = 0;; i++) {" + leak + "}", {.memory_limit = limit});
      EXPECT_TRUE(report.starts_with("p.js:") &&
                  first_line(report).ends_with("in thread \"main\": RangeError: out of memory"))
          << leak << " at " << limit << ":\n"
          << report;
    }
  }
}

VIRTUAL_TEST(JsMemory, ThreadsThatLeakTogetherEndTheProgramToo) {
  for (std::size_t limit = 1500 << 10; limit < 2500 << 10; limit += 99'000) {
    EXPECT_CONTAINS(run_js(R"(
      const table = {};
      function leak(n) { for (var log = [];; script.wait(1)) log.push(Array(n).fill().map(Object)) }
      for (var n = 300; n < 303; n++) Threading.startThread(n, leak, table[n] = n);
      script.repeat(1, () => table[n++] = new Error))",
                           {.memory_limit = limit}),
                    "out of memory");
  }
}

VIRTUAL_TEST(JsMemory, AProgramCannotActOnceItHasPassedTheLimit) {
  EXPECT_EQ(first_line(run_js("\ntry { var all = new ArrayBuffer(5e6) } finally { print('on') }",
                              {.memory_limit = 4 << 20})),
            "p.js:2: in thread \"main\": RangeError: out of memory");
}

VIRTUAL_TEST(JsMemory, OneCallThatAllocatesWithoutEndIsLeft) {
  EXPECT_CONTAINS(run_js("JSON.parse('[' + '{},'.repeat(5e5) + '0]')", {.memory_limit = 4 << 20}),
                  "RangeError: out of memory");
}

VIRTUAL_TEST(JsMemory, ASizeThatCouldNeverFitIsRefusedAndTheProgramGoesOn) {
  EXPECT_EQ(run_js(R"(for (var make of [() => new ArrayBuffer(1e9), () => 'x'.repeat(1e9)]) {
                        try { make() } catch (e) { print('' + e) }
                      })",
                   {.memory_limit = 4 << 20}),
            "RangeError: out of memory\nRangeError: out of memory\n");
}

}  // namespace
}  // namespace sinew::test
