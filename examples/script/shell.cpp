// A robot's shell, with a thread and an event loop of its own, that runs JavaScript programs.
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <sinew/hal/simulator.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/script/runner.hpp>

namespace js = sinew::js;
namespace script = sinew::script;

/// Stands for the loop of a GUI toolkit. It knows nothing of Sinew.
class Loop {
 public:
  /// From any thread.
  void post(std::function<void()> call) {
    const std::lock_guard lock(mutex_);
    calls_.push_back(std::move(call));
    posted_.notify_one();
  }

  void run_until(const bool& done) {
    while (!done) {
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [this] { return !calls_.empty(); });
      const std::function<void()> call = std::move(calls_.front());
      calls_.pop_front();
      lock.unlock();
      call();
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> calls_;
};

constexpr const char* kProgram = R"(
  brick.motor(M3).setPower(60);
  print('driving');
  askForStop(brick.motor(M3).power());
  while (true) {}
)";

int main() {
  script::Observer console;
  console.started = [](const script::Script& script) {
    if (script.number > 0) std::printf("program %d began\n", static_cast<int>(script.number));
  };
  console.output = [](const script::Script&, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
  };
  console.ended = [](const script::Script& script, const script::Outcome& outcome) {
    if (script.number > 0) std::printf("program %d ended\n", static_cast<int>(script.number));
    if (!outcome.message.empty()) std::puts(outcome.report().c_str());
  };

  Loop loop;
  sinew::Scheduler scheduler({.processors = 1});
  const auto simulator =
      scheduler.spawn([] { return std::make_unique<sinew::hal::Simulator>(); }).join();
  script::Runner runner(scheduler, simulator->robot(), {.observers = {console}});

  // What the shell's Stop button would do, on the loop's thread.
  bool stopped = false;
  const auto press_stop = [&](int power) {
    runner.flush();
    std::printf("motor at %d\n", power);
    runner.stop();
    runner.flush();
    std::printf("stopped, motor at %d\n", simulator->robot().motor("M3").power());
    stopped = true;
  };

  runner.define("askForStop", {[&](script::Thread&, const script::Data& arguments) {
                  const int power = static_cast<int>(arguments.at(0).number());
                  loop.post([=] { press_stop(power); });
                  return script::Datum();
                }});
  runner.run(js::main_thread({"drive.js", kProgram}), "drive.js");
  loop.run_until(stopped);

  runner.run_direct(js::direct_command({"command", "var sum = 2 + 3"}));
  runner.run_direct(js::direct_command({"command", "print('2 + 3 = ', sum); script.quit()"}))
      .wait();
}
