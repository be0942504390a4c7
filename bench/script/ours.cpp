// Sinew's side of the script rows, as NAME/1 with the figure in the counter `value`.
#include <benchmark/benchmark.h>

#include <sinew/buffered_reader.hpp>
#include <sinew/hal/simulator.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/script/runner.hpp>
#include <sinew/serve/server.hpp>
#include <sinew/socket.hpp>
#include <thread>

#include "grading.hpp"
#include "maze.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using sinew::script::Data;
using sinew::script::Datum;
using sinew::script::Thread;

std::unique_ptr<sinew::hal::Simulator> make_simulator() {
  return std::make_unique<sinew::hal::Simulator>(sinew::hal::load_world(SINEW_BENCH_WORLD));
}

/// A runner on a simulated robot in a walled room, as `sinew run` would set it up.
class Rig {
 public:
  explicit Rig(bool virtual_time)
      : scheduler_({.processors = 1, .virtual_time = virtual_time}),
        simulator_(scheduler_.spawn(make_simulator).join()),
        runner(scheduler_, simulator_->robot(), {.observers = {{}}}) {
    const auto reading = [](double (*read)()) {
      return sinew::script::HostFunction{[read](Thread&, const Data&) { return read(); }};
    };
    runner.define("clock", reading(clock_microseconds));
    runner.define("computing", reading(computing_microseconds));
    runner.define("resident", reading([] { return resident_bytes() / 1024; }));
    runner.define("report", {[this](Thread&, const Data& data) {
                    reported.set_value(data.at(0).number());
                    return Datum();
                  }});
  }

  sinew::script::Run start(const Script& script, Count count) {
    return runner.run(sinew::js::main_thread({"bench.js", text_of(script, count)}));
  }

  [[nodiscard]] int power() const { return simulator_->robot().motor("M3").power(); }

 private:
  sinew::Scheduler scheduler_;
  std::unique_ptr<sinew::hal::Simulator> simulator_;

 public:
  sinew::Promise<double> reported;
  sinew::script::Runner runner;
};

double run_script(const Script& script, Count count) {
  Rig rig(script.virtual_time);
  const sinew::script::Outcome outcome = rig.start(script, count).wait();
  check(outcome.ending == sinew::script::Ending::finished, outcome.report().c_str());
  check(rig.reported.ready(), "the script's result was wrong");
  return rig.reported.get();
}

/// Keeps its distance from a wall. The figure is the real time of a simulated second.
constexpr Script kControlLoop{"script_control", 50'000, "ms a second", R"(
  var left = brick.motor(M3), right = brick.motor(M4), eye = brick.sensor(A1);
  var main = function () {
    var start = clock(), began = Date.now(), sum = 0, last = 0, nearest = 1000;
    for (var i = 0; i < COUNT; i++) {
      var distance = eye.read(), error = distance - (i % 1000 < 500 ? 20 : 60);
      sum = 0.9 * sum + error;
      var power = 3 * error + 0.05 * sum + 2 * (error - last);
      last = error;
      left.setPower(power);
      right.setPower(power);
      nearest = Math.min(nearest, distance);
      script.wait(10);
    }
    if (Math.abs(nearest - 20) < 5) report((clock() - start) / (Date.now() - began));
  };)",
                              true};

/// From its start to the end of its first thread, in a language that QtScript does not have.
constexpr Script kModern{.name = "script_long_modern",
                         .count = 5000,
                         .unit = "ms",
                         .text = R"(
  let late;
  const work = () => Threading.sendMessage('main', late);
  function main() {
    late = 7;
    Threading.startThread('worker', work);
    if (Threading.receiveMessage() === 7) report((clock() - BEGAN) / 1000);
  })",
                         .filler = R"(
/* The step that main() takes at corner #: let the robot turn, or throw the ball. */
function step#(left, right, route) {
  const error = (left - right) / #;
  let sum = 0;
  for (const leg of route) sum += leg * error;
  if (sum > 1000) throw new Error(`step #: cannot throw so far: ${sum}`);
  [M3, M4].forEach((port, side) => brick.motor(port).setPower(50 + side * sum));
  return {error, sum};
})"};

/// Half of the threads wait, and half spin.
constexpr Script kCrowd{"", 100, "", R"(
  var waiter = function () { Threading.sendMessage('main', 0); script.wait(1e6); };
  var spinner = function () { Threading.sendMessage('main', 0); while (true) {} };
  var main = function () {
    brick.motor(M3).setPower(10);
    for (var i = 0; i < COUNT; i++) Threading.startThread(i, i % 2 ? 'waiter' : 'spinner');
    for (i = 0; i < COUNT; i++) Threading.receiveMessage();
    report(0);
  };)"};

/// The worst of so many stops, from another OS thread.
template <bool UntilReady>
double stop(Count rounds) {
  double worst = 0;
  for (Count round = 0; round < rounds; ++round) {
    Rig rig(false);
    const sinew::script::Run run = rig.start(kCrowd, kCrowd.count);
    rig.reported.get();
    std::this_thread::sleep_for(1ms);
    check(rig.power() != 0, "the motor was not running");
    const auto start = Clock::now();
    UntilReady ? rig.runner.stop() : rig.runner.request_stop();
    check(rig.power() == 0, "the motor is still running");
    worst = std::max(worst, milliseconds_since(start));
    check(run.done() || !UntilReady, "the program has not ended");
  }
  return worst;
}

/// Studio's step: a direct command goes to a server over loopback, and its output comes back.
double serve(Count count) {
  sinew::Scheduler scheduler({.processors = 1});
  const auto simulator = scheduler.spawn(make_simulator).join();
  const sinew::serve::Server server(
      scheduler, simulator->robot(), {},
      {.control_port = 0, .telemetry_port = 0, .gamepad_port = std::nullopt});
  const sinew::Socket studio = sinew::Socket::connect(server.control_address());
  sinew::BufferedReader answers(studio);
  const auto start = Clock::now();
  for (Count i = 0; i < count; ++i) {
    studio.write("19:direct:print(6 * 7)");
    check(answers.read_line() == "10:print: 42", "the server's answer was wrong");
  }
  return microseconds_since(start) / static_cast<double>(count);
}

Launch launch_empty(Count count) { return launch({SINEW_PROGRAM, "run", "/dev/null"}, count); }

void add(const std::string& name, Count count, const char* unit,
         const std::function<double(Count)>& workload, bool warms_up = true) {
  const auto measure = [=](benchmark::State& state) {
    const Count warm_up = warms_up ? count / 10 : 0;
    if (warm_up > 0) workload(warm_up);
    while (state.KeepRunning()) state.counters["value"] = workload(count);
    state.counters["count"] = static_cast<double>(count);
    state.counters["warm_up"] = static_cast<double>(warm_up);
    state.counters["peak_mib"] = peak_mib();
    state.SetLabel(unit);
  };
  benchmark::RegisterBenchmark((name + "/1").c_str(), measure)->Iterations(1);
}

void add(const Script& script) {
  // Memory that a warm-up had left behind would be used again, and not be counted.
  const bool weighs = std::string_view(script.unit) == "KiB";
  add(
      script.name, script.count, script.unit,
      [&script](Count count) { return run_script(script, count); }, !weighs);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  add("script_launch", 20, "ms", [](Count count) { return launch_empty(count).milliseconds; });
  add("script_launch_peak", 5, "MiB", [](Count count) { return launch_empty(count).peak_mib; });
  for (const Script& script : kScripts) add(script);
  add(kModern);
  add(kControlLoop);
  add("script_maze_load", 10, "ms", load_maze);
  add("script_maze_range", 3, "ms a second", roam_maze_by_range);
  add("script_maze_lidar", 3, "ms a second", roam_maze_by_lidar);
  add("script_maze_picture", 3, "ms", draw_maze);
  add("script_grade", 1, "s", grade_class);
  add("script_serve", 1000, "µs", serve);
  add("script_stop_motors", 10, "ms", stop<false>);
  add("script_stop_ready", 10, "ms", stop<true>);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
