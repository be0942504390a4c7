// The programs that both sides run. Each has `COUNT`, and these functions of the host:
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
};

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
