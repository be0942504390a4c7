// The programs that both sides run. Each has `COUNT`; `BEGAN`, which is clock() just before its
// start; and these functions of the host:
//
//   clock()       microseconds of real time
//   computing()   microseconds of the process's computing
//   resident()    the process's memory, in KiB
//   report(x)     gives the figure
//
// They keep to the JavaScript and the calls that TRIK's runtime has.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "measure.hpp"

namespace bench {

struct Script {
  const char* name;
  Count count;
  const char* unit;
  const char* text;
  /// It needs the simulator's clock, for Sinew.
  bool virtual_time = false;
  /// If there is any, COUNT lines of it go first, with a new number for each `#` in each copy.
  std::string_view filler{};
  /// What it has in common with other scripts.
  const char* common = "";
};

/// The whole program, which is about to be started.
std::string text_of(const Script& script, Count count);

/// As people write for TRIK, with words in strings and comments that look like code.
inline constexpr std::string_view kPlainLines = R"(var gain# = 0.5, route# = [1, 2, #];
// The step that main() takes at corner #: let the robot turn, or throw the ball.
var step# = function (left, right) {
  var error = (left - right) * gain#, sum = 0;
  for (var i = 0; i < route#.length; i++) sum += route#[i] * error;
  if (sum > 1000) throw new Error('step #: cannot throw so far: ' + sum);
  brick.motor(M3).setPower(50 + sum);
  brick.motor(M4).setPower(50 - sum);
  return {error: error, sum: sum};
};
)";

/// Bounces what `make()` gives between two threads. `isRight(value)` checks it at the end.
inline constexpr const char* kBounce = R"(
  var listOf = function (length, item) {
    for (var list = []; list.length < length;) list.push(item(list.length));
    return list;
  };
  var echo = function () {
    for (var i = 0; i <= COUNT; i++) Threading.sendMessage('main', Threading.receiveMessage());
  };
  var main = function () {
    Threading.startThread('echo', 'echo');
    Threading.sendMessage('echo', make());
    var value = Threading.receiveMessage(), start = clock();
    for (var i = 0; i < COUNT; i++) {
      Threading.sendMessage('echo', value);
      value = Threading.receiveMessage();
    }
    var elapsed = clock() - start;
    if (isRight(value)) report(elapsed / COUNT);
  };)";

inline constexpr std::array kScripts{
    Script{"script_thread", 1000, "µs", R"(
      var work = function () {};
      var main = function () {
        var start = clock();
        for (var i = 0; i < COUNT; i++) {
          Threading.startThread('worker', 'work');
          Threading.joinThread('worker');
        }
        report((clock() - start) / COUNT);
      };)"},
    Script{"script_message", 100'000, "µs", R"(
      var echo = function () {
        for (var i = 0; i <= COUNT; i++) Threading.sendMessage('main', Threading.receiveMessage() + 1);
      };
      var main = function () {
        Threading.startThread('echo', 'echo');
        Threading.sendMessage('echo', -1);
        var value = Threading.receiveMessage(), start = clock();
        for (var i = 0; i < COUNT; i++) {
          Threading.sendMessage('echo', value);
          value = Threading.receiveMessage();
        }
        if (value === COUNT) report((clock() - start) / COUNT);
      };)"},
    Script{.name = "script_message_object",
           .count = 10'000,
           .unit = "µs",
           .text = R"(
      var make = function () { return {kind: 'pose', x: 1.5, y: -2, ranges: [10, 20, 30]}; };
      var isRight = function (value) { return value.kind == 'pose' && value.ranges[2] == 30; };)",
           .common = kBounce},
    Script{.name = "script_message_path",
           .count = 100,
           .unit = "µs",
           .text = R"(
      var make = function () { return listOf(1000, function (i) { return {x: i, y: i / 4}; }); };
      var isRight = function (value) { return value[999].y == 249.75; };)",
           .common = kBounce},
    Script{.name = "script_message_photo",
           .count = 100,
           .unit = "µs",
           .text = R"(
      var make = function () { return listOf(19200, function (i) { return i * 873; }); };
      var isRight = function (value) { return value[19199] == 19199 * 873; };)",
           .common = kBounce},
    Script{"script_crowd", 1000, "µs", R"(
      var work = function () { Threading.sendMessage('main', Threading.receiveMessage()); };
      var main = function () {
        var start = clock(), sum = 0, i;
        for (i = 0; i < COUNT; i++) Threading.startThread('t' + i, 'work');
        for (i = 0; i < COUNT; i++) Threading.sendMessage('t' + i, 1);
        for (i = 0; i < COUNT; i++) sum += Threading.receiveMessage();
        for (i = 0; i < COUNT; i++) Threading.joinThread('t' + i);
        if (sum === COUNT) report((clock() - start) / COUNT);
      };)"},
    Script{.name = "script_long_start",
           .count = 5000,
           .unit = "ms",
           .text = R"(
      var main = function () { if (route1[2] === 1) report((clock() - BEGAN) / 1000); };)",
           .filler = kPlainLines},
    Script{.name = "script_long_thread",
           .count = 5000,
           .unit = "ms",
           .text = R"(
      var work = function () { Threading.sendMessage('main', route1[2]); };
      var main = function () {
        var start = clock(), sum = 0;
        for (var i = 0; i < 10; i++) {
          Threading.startThread('worker', 'work');
          sum += Threading.receiveMessage();
          Threading.joinThread('worker');
        }
        if (sum === 10) report((clock() - start) / 10 / 1000);
      };)",
           .filler = kPlainLines},
    Script{"script_waiting", 200, "KiB", R"(
      var idle = function () { Threading.sendMessage('main', 0); Threading.receiveMessage(); };
      var main = function () {
        var before = resident(), i;
        for (i = 0; i < COUNT; i++) { Threading.startThread('t' + i, 'idle'); Threading.receiveMessage(); }
        report((resident() - before) / COUNT);
        for (i = 0; i < COUNT; i++) Threading.sendMessage('t' + i, 0);
      };)"},
    Script{"script_sensor", 200'000, "µs", R"(
      var main = function () {
        var sum = 0, start = clock();
        for (var i = 0; i < COUNT; i++) sum += brick.sensor(A1).read();
        var elapsed = clock() - start;
        if (sum === COUNT * brick.sensor(A1).read()) report(elapsed / COUNT);
      };)",
           true},
    Script{"script_wait_load", 500, "% of a core", R"(
      var main = function () {
        var start = clock(), before = computing();
        for (var i = 0; i < COUNT; i++) script.wait(1);
        report(100 * (computing() - before) / (clock() - start));
      };)"},
    Script{"script_wait_late", 500, "µs", R"(
      var main = function () {
        var delays = [];
        for (var i = 0; i < COUNT; i++) {
          var start = clock();
          script.wait(1);
          delays.push(clock() - start - 1000);
        }
        delays.sort(function (a, b) { return a - b; });
        if (delays[0] >= 0) report(delays[Math.floor(COUNT * 0.99)]);
      };)"},
};

double clock_microseconds();
double computing_microseconds();

struct Launch {
  double milliseconds;
  double peak_mib;
};

/// Runs a command so many times, from its start to its exit, and gives the medians.
Launch launch(std::vector<std::string> command, Count count);

}  // namespace bench
