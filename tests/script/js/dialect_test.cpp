// Which files keep the leniency of TRIK's engine.
#include "js/source/dialect.hpp"
#include "../js_rig.hpp"
#include "js/source/scanner.hpp"
#include "support/mutated.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

constexpr std::array kNewer{
    "let x",
    "let [x] = y",
    "x = y => y",
    "x = `y`",
    "class X {}",
    "f(...x)",
    "x ** 2",
    "x?.y",
    "x ?? y",
    "x ||= y",
    "function* f() {}",
    "async function f() {}",
    "for (x of y);",
    "for (var [x] of y);",
    "function f(x = 1) {}",
    "function f({x}) {}",
    "var {x} = y",
    "[x, y] = z",
    "({x: y} = z)",
    "x = {y}",
    "x = {y() {}}",
    "x = {[y]: 1}",
    "x = {a: {b: 1, c}}",
    "x = {get() {}}",
    "x = 0b1",
    "x = 1_000",
    "x = 1n",
    "try {} catch {}",
    "f(x,)",
    "function f() { return {x, y} }",
    "function f() { new.target }",
};

constexpr std::array kOld{
    "var let = 1, of = 2, async = 3; let\nx",
    "for (let in x); for (of in x); for (var of in x);",
    "x = 'let y => `z`' + /a**?.../ // let y",
    "const x = 1",
    "x = {\\u0061: 1}",
    "x = y ?.5 : 1",
    "x = 1..toFixed()",
    "x = {a: 1, 'b': 2, 3: 4, .5: 6, get c() {}, set c(v) {}, get: 1, class: 2,}",
    "x.class = x.let; x.function(y = 1); x.catch([1]); x.return\n{ y() }",
    "x[0] = [1, 2,]; [x] == y",
    "function f(a, b) { return\n{ g(); h } }",
    "a: { f(); g, h }",
    "switch (x) { case 1: { f() } }",
    "x = 0xB + n_1",
    "function f() { x\n[0] = 1 }",
    "x = y ? function () { f(), g } : {}",
};

bool is_newer(std::string_view text) { return js::uses_newer_syntax(js::code_of(text)); }

PLAIN_TEST(Dialect, IsToldBySyntaxAlone) {
  for (const std::string old : kOld) {
    EXPECT_FALSE(is_newer(old)) << old;
    for (const char* const newer : kNewer) EXPECT_TRUE(is_newer(old + "\n;" + newer)) << newer;
  }
}

PLAIN_TEST(Dialect, OfAnyBytesIsNewerAfterAnArrow) {
  std::mt19937 random(15);
  for (int round = 0; round < scaled(5000); ++round) {
    const std::string text = mutated(kOld.at(random() % kOld.size()), random);
    static_cast<void>(is_newer(text));
    ASSERT_TRUE(is_newer("x => x;" + text)) << text;
  }
}

VIRTUAL_TEST(Dialect, AFileWithNewerSyntaxObeysUseStrictInEveryThread) {
  const std::string check = "try { typo = 1 } catch (e) { print(e.name, ' ', typeof this) }";
  const std::string twice = "ReferenceError undefined\nReferenceError undefined\n";
  EXPECT_EQ(run_js("'use strict'; let check = function () {" + check +
                   "}; check(); Threading.startThread('t', check)"),
            twice);
  EXPECT_EQ(run_js("let x; function main(again) { 'use strict'\n" + check +
                   "if (!again) Threading.startThread('t', main, true) }"),
            twice);
  EXPECT_CONTAINS(run_js("'use strict'; let x = 010"), "SyntaxError");
}

}  // namespace
}  // namespace sinew::test
