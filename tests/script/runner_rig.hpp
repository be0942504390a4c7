// A runner on a simulated robot, with a log of the events that its observer gets.
#pragma once

#include <array>
#include <mutex>
#include <sinew/hal/simulator.hpp>
#include <sinew/script/runner.hpp>

#include "rig.hpp"

namespace sinew::test {

class EventLog {
 public:
  /// Writes "<NUMBER", the output, and then the ending and ">".
  script::Observer observer() {
    using script::Script;
    constexpr std::array kEndings{" finished>", " failed>", " deadlocked>", " stopped>"};
    return {
        .started = [this](const Script& of) { add('<' + std::to_string(of.number) + of.name); },
        .output = [this](const Script&, std::string_view text) { add(' ' + std::string(text)); },
        .notice = [this](const Script&, std::string_view line) { add(" !" + std::string(line)); },
        .ended =
            [=, this](const Script&, const script::Outcome& outcome) {
              add(kEndings.at(static_cast<std::size_t>(outcome.ending)));
            }};
  }

  std::string take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(text_, {});
  }

 private:
  void add(const std::string& entry) {
    const std::lock_guard lock(mutex_);
    text_ += entry;
  }

  std::mutex mutex_;
  std::string text_;
};

/// Made by a task, on whose scheduler it runs.
struct RunnerRig {
  explicit RunnerRig(script::RunnerOptions options = {})
      : runner(simulator.robot(), prepared(std::move(options))) {}

  hal::Motor& motor() { return simulator.robot().motor("M1"); }

  /// What has happened since the last call.
  std::string heard() {
    runner.flush();
    return event_log.take();
  }

  script::RunnerOptions prepared(script::RunnerOptions options) {
    options.program.stack_size = Rig::kSmallStack;
    if (options.observers.empty()) options.observers.push_back(event_log.observer());
    return options;
  }

  hal::Simulator simulator;
  EventLog event_log;
  script::Runner runner;
};

}  // namespace sinew::test
