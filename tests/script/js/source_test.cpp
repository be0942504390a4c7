// Reading a program's text: what is code in it, and what instrumentation leaves alone.
#include <algorithm>

#include "../js_rig.hpp"
#include "js/source/scanner.hpp"
#include "support/mutated.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

/// Statements that could put a scanner out of step. Each `K` is in code, and each `T` is not.
constexpr std::array<std::string_view, 32> kAwkward{
    R"(K = 'T\'T"T\\' + K + "T\"T'T" + K;)",
    "K = 'T\\\nT' + K;",
    "K = `T${K + `T${{K}.K}T'` + '}T'}T$T\\${T}\\`\nT` + K;",
    "K; // T's /* T\nK;",
    "K; /* T's \n // T */ K; /*/ T */ K;",
    "K <!-- T's\n;",
    R"(K = /T'[/T\]"]\/T/g.K + K;)",
    "K = K / K / K + '/T';",
    "K = K /= K + '/T';",
    "K = (K) / K + '/T';",
    "K = K[0] / K + '/T';",
    "K = 1. / K + '/T';",
    "K = K++ / K + '/T';",
    "K = K + +/T'/.K;",
    "K = 'T' / K + `T` / K + /T/ / K + '/T';",
    "K = K.return / K + '/T';",
    "K = K. if (K) / K + '/T';",
    "K = yield / K + of / K + await / K + '/T';",
    "if ((K) / K) /T'/.test(K);",
    "for (K of K) /T'/.test(K);",
    "{ K } /T'/.test(K);",
    "K = () => { return /* T */ /T'/ };",
    "K = typeof /T'/ + [/T'/, /T'/] + (K ? /T'/ : !/T'/);",
    "K = ёж / K + '/T';",
    "K = [.../T'/.exec(K), ... typeof /T'/];",
    "K = 1.5.K / K + 1..K / K + '/T';",
    "K = class { #in; K() { this.#in / K + '/T' } };",
    "K = async () => { for await (K of K) /T'/.test(K) };",
    "K = typeof\u00A0/T'/;",
    "K; // T's\u2028K;",
    "K = K-->K;\n--> T's\n",
    "K = K<<!--K;",
};

VIRTUAL_TEST(Scanner, KeepsAllCodeAndNothingElseInAnyOrderOfStatements) {
  std::string text;
  for (const std::string_view first : kAwkward) {
    for (const std::string_view second : kAwkward) {
      const std::string pair = std::string(first) + std::string(second);
      const std::string code = js::code_of(pair);
      ASSERT_EQ(std::ranges::count(code, 'K'), std::ranges::count(pair, 'K')) << pair;
      ASSERT_EQ(std::ranges::count(code, 'T'), 0) << pair;
    }
    text += first;
  }
  EXPECT_EQ(run_js("function unused() {" + text + "} print('valid')"), "valid\n");
}

PLAIN_TEST(Scanner, OnlyEverTurnsBytesIntoSpacesAndKeepsTheLines) {
  std::mt19937 random(6);
  for (int round = 0; round < scaled(20'000); ++round) {
    const std::string text = mutated(std::string(kAwkward.at(random() % kAwkward.size())), random);
    const auto is_kept = [](char before, char after) {
      return after == before || (after == ' ' && before != '\n');
    };
    ASSERT_TRUE(std::ranges::equal(text, js::code_of(text), is_kept)) << text;
  }
}

PLAIN_TEST(Scanner, AsksNothingAboutUsualArithmetic) {
  int questions = 0;
  const std::string text = "x = a\n / b / c; x = i++ / 2 // half\nx = (a) / b[0] / f(a, b / 2) / 2";
  const std::string code = js::code_of(text, [&](std::size_t) { return ++questions > 0; });
  EXPECT_EQ(std::ranges::count(code, '/'), 7);
  EXPECT_EQ(questions, 0);
}

VIRTUAL_TEST(Instrumentation, SparesLiteralsAndMissesNoCodeAfterASlashThatOnlyTheGrammarDecides) {
  for (const std::string code : {
           "(function* () { yield /`'/ });",
           "(async () => await /`'/);",
           "for (var x of /`'/.exec('`\\''));",
           "var x\n/`'/.test('');",
           "let x, y\n/`'/.test('');",
           "var y = 1, x = [y, y\n/ 2 + '/`'];",
           "for (;;) { break\n/`'/.test('') }",
           "out: for (;;) { break out\n/`'/.test('') }",
           "var x = 1\n++/`'/.lastIndex;",
           "{} ++/`'/.lastIndex;",
           "var x = {} / 2 + '/`';",
           "var x = function () {} / 2 + '/`';",
           "var of, yield, await, x = of / yield++ / await / x\n/ 2 + '/`';",
       }) {
    EXPECT_EQ(run_js(code + "function main() { print('throw it', `main()`) } main()"),
              "throw itmain()\n")
        << code;
  }
}

VIRTUAL_TEST(Instrumentation, SparesAMethodWhoseDotIsApart) {
  EXPECT_EQ(run_js("var robot = {main() { print('method') }};\nrobot.\n  main()"), "method\n");
}

VIRTUAL_TEST(Instrumentation, TakesEveryKindOfSpaceForOne) {
  for (const std::string space : {"\u00A0", "\u2003", "\u2028", "\u3000", "\f"}) {
    std::string text;
    for (const char byte :
         std::string_view("let x; function work() { print(x) } "
                          "function main () { x = 5; Threading.startThread('t', work) } main ()")) {
      text += byte == ' ' ? space : std::string(1, byte);
    }
    EXPECT_EQ(run_js(text), "5\n") << text;
  }
}

VIRTUAL_TEST(Instrumentation, SparesAUseStrictInsideALiteral) {
  EXPECT_EQ(run_js("'use strict'; x = /;'use strict'/; print(x.source, \";'use strict'\")"),
            ";'use strict';'use strict'\n");
}

VIRTUAL_TEST(Instrumentation, HoldsInALongFileThatIsFullOfLookalikes) {
  std::string text = "var steps = [];\n";
  for (int i = 0; i < 1000; ++i) {
    text +=
        "// main() may throw the ball, or let it lie\n"
        "steps.push(() => { let a = 'throw main()'; const b = {throw: a, let: 1}; return b });\n";
  }
  text += R"(let late, calls = 0;
    function work() { throw [late, calls, steps.length] }
    function main() { late = 'late'; calls++; Threading.startThread('t', work) }
    main())";
  EXPECT_EQ(first_line(run_js(text)),
            "p.js:2003: in thread \"t\": uncaught exception: late,0,1000");
}

VIRTUAL_TEST(Instrumentation, DoesNotShowInAFunctionsText) {
  const std::string function = "function main() { 'use strict'; const a; if (a) throw a; }";
  EXPECT_EQ(run_js(function + "function show() { print('' + main) }"
                              "show(); Threading.startThread('t', show)"),
            function + '\n' + function + '\n');
}

VIRTUAL_TEST(Instrumentation, ChangesNoMeaningInsideAWith) {
  EXPECT_EQ(run_js(R"(
    var robot = {speed: 7, main: function () { return this.speed + arguments.length }};
    with (robot) print(main());
    with (new Proxy({}, {has: (object, name) => name != 'print'})) try { throw 3 } catch (e) { print(e) })"),
            "7\n3\n");
}

VIRTUAL_TEST(Instrumentation, HidesNoSyntaxError) {
  EXPECT_CONTAINS(run_js("throw\n1"), "SyntaxError");
}

}  // namespace
}  // namespace sinew::test
