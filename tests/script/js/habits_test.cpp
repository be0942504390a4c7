// What programs written for TRIK's engine rely on, and the shapes that TRIK Studio generates.
#include "../js_rig.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(Habits, UseStrictIsIgnored) {
  EXPECT_EQ(run_js(R"("use strict";
    function main() { 'use strict'; undeclared = "\101"; print(undeclared, ' ', 'use strict') })"),
            "A use strict\n");
}

VIRTUAL_TEST(Habits, AnOldProgramMayDeclareAConstTwiceOrWithoutAValue) {
  EXPECT_EQ(run_js("const a = 1; const a = 2; const b; print('const ', [a, b])"), "const [2, ]\n");
  EXPECT_CONTAINS(run_js("let x; const a = 1; const a = 2;"), "SyntaxError");
}

VIRTUAL_TEST(Habits, HostObjectsTakeNewPropertiesAndMethods) {
  EXPECT_EQ(run_js(R"(
    brick.motor(M1).side = 'left';
    var wait = script.wait;
    script.wait = function (ms) { print('waits'); wait(ms) };
    script.wait(1);
    var Map = 1, Promise = 2, version = 3, Events = 4;
    print(brick.motor(M1).side, this.Map + Promise + version + Events);)"),
            "waits\nleft10\n");
}

VIRTUAL_TEST(Habits, AByteOrderMarkInsideANameIsDropped) {
  EXPECT_EQ(run_js("var ab = 'c\uFEFFd'; print(a\uFEFFb.length)"), "3\n");
}

VIRTUAL_TEST(Habits, StringsCanBeFormatted) {
  EXPECT_EQ(run_js("print('{0}{1} {0} {2} {3} {x} {} {{1}} {0'.format('я', null, undefined))"),
            "яnull я {2} {3} {x} {} {null} {0\n");
}

VIRTUAL_TEST(Habits, ConstantsAndLeftoversAreThere) {
  EXPECT_EQ(run_js(R"(
    print([KeysEnum.Power, Events.Absolute, MouseEventCodes.MiddleBtn, PadEventCodes.Hat1Y, video0]);
    print([script.timeInterval(7, 5), version(), gc(), typeof console, aliases.includes('SS3')]);
    script.sendMessage('to the PC');)"),
            "[116, 3, 274, 19, video0]\n[512, 1, , undefined, true]\nto the PC\n");
}

VIRTUAL_TEST(Habits, APortsNameIsFoundWithoutBeingSpelledOut) {
  EXPECT_EQ(run_js(R"(
    print([this['M' + 3], eval('A' + 1), this['Keys' + 'Enum'].Up, 'D' + 1 in this, typeof M9]);
    eval('E' + 1 + ' = 5');
    print(this['E' + 1], this.hasOwnProperty('x'));)"),
            "[M3, A1, 103, true, undefined]\n5false\n");
}

VIRTUAL_TEST(Main, ThatIsComputedIsCalledOnceByAnyName) {
  const std::string wrap = "function f() { print(1) } function wrap(g) { return () => g() }\n";
  for (const std::string declaration :
       {"var main = wrap(f);", "const main = f.bind(null);",
        "main = (function () { return wrap(f) })();", "let main = [wrap(f)][0];"}) {
    for (const char* const rest : {"", "main();", "var go = main; go();", "wrap(print);"}) {
      EXPECT_EQ(run_js(wrap + declaration + rest), "1\n") << declaration << rest;
    }
  }
}

VIRTUAL_TEST(NewThread, LetAndConstKeepTheirMeaningInAFileWithThreads) {
  EXPECT_EQ(run_js(R"(
    function check() {
      try { late = 0 } catch (e) { print(e.name, ' ', late, Set) }
    }
    try { Set } catch (e) { print(e.name) }
    let Set;
    function main() { Set = 2; check(); Threading.startThread('t', check) }
    const late = 1;
    print('late' in this);)"),
            "ReferenceError\nfalse\nTypeError 12\nTypeError 12\n");
}

TASK_TEST(Studio, AGeneratedProgramWithForksAndMessagesRuns) {
  EXPECT_EQ(run_js(R"(
var __interpretation_started_timestamp__;
var pi = 3.141592653589793;

var speed;
var word;

var TASK_drive;
var TASK_spin;

TASK_drive = function()
{
	brick.motor(M3).setPower(speed);
	brick.encoder(E3).reset();
	while (!(brick.encoder(E3).read() > 1)) {
		script.wait(10);
	}
	brick.motor(M3).brake();
	word = Threading.receiveMessage(true);
	Threading.sendMessage("main", word + (Date.now() - __interpretation_started_timestamp__ < 1e6));
	return;
}

TASK_spin = function()
{
	while (true) {
		word = Threading.receiveMessage(false);
	}
}

var main = function()
{
	__interpretation_started_timestamp__ = Date.now();
	speed = 100 / pi * 3;
	Threading.startThread("thread_1", "TASK_drive");
	Threading.startThread("thread_2", "TASK_spin");
	Threading.sendMessage("thread_1", "in time: ");
	Threading.joinThread("thread_1");
	Threading.killThread("thread_2");
	word = Threading.receiveMessage(true);
	print(word);
	return;
}
)",
                   {}),
            "in time: true\n");
}

}  // namespace
}  // namespace sinew::test
