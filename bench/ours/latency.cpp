// How long a task that is due has to wait.

#include <atomic>
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>

#include "row.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

double sleep(Count rounds) {
  constexpr Count kTasks = 10'000;
  std::vector<double> delays(static_cast<std::size_t>(kTasks * rounds), -1);
  race(kTasks, [&](Count task) {
    for (Count round = 0; round < rounds; ++round) {
      const auto due = Clock::now() + sleep_length(task, round);
      sinew::sleep_until(due);
      delays[static_cast<std::size_t>(task * rounds + round)] = microseconds_since(due);
    }
  });
  return percentile(std::move(delays), 99);
}

double period(Count rounds) {
  std::vector<double> delays(static_cast<std::size_t>(rounds));
  auto due = Clock::now();
  for (double& delay : delays) {
    due += 1ms;
    sinew::sleep_until(due);
    delay = microseconds_since(due);
  }
  return percentile(std::move(delays), 50);
}

template <Count Yielders>
double ticker(Count rounds) {
  std::atomic<bool> over = false;
  sinew::WaitGroup begun(Yielders);
  sinew::Scope background;
  for (Count i = 0; i < Yielders; ++i) {
    background.go({.priority = 10}, [&] {
      begun.done();
      while (!over.load(std::memory_order_relaxed)) sinew::yield();
    });
  }
  sinew::set_priority(200);
  begun.wait();
  std::vector<double> delays(static_cast<std::size_t>(rounds));
  sinew::Ticker pace(1ms);
  for (double& delay : delays) {
    const auto due = pace.next();
    pace.tick();
    delay = microseconds_since(due);
  }
  over = true;
  background.join();
  return percentile(std::move(delays), 50);
}

double handoff(Count rounds) {
  sinew::Channel<Clock::time_point> wake(1);
  sinew::Channel<double> report(1);
  const auto sleeper = sinew::spawn([&] {
    for (const auto woken : wake) report.send(microseconds_since(woken));
  });
  std::vector<double> delays(static_cast<std::size_t>(rounds));
  for (double& delay : delays) {
    spin_until(Clock::now() + 1ms);  // lets the other processor fall asleep
    const auto start = Clock::now();
    wake.send(start);
    spin_until(start + 5ms);
    delay = report.recv().value_or(-1);
    sinew::yield();  // lets the sleeper park, if it is on this processor
  }
  wake.close();
  sleeper.join();
  return percentile(std::move(delays), 50);
}

double foreign(sinew::Scheduler& scheduler, Count count) {
  Count sum = 0;
  const auto start = Clock::now();
  for (Count i = 0; i < count; ++i) sum += scheduler.spawn([i] { return i; }).join();
  const double elapsed = nanoseconds_since(start);
  check(sum == sum_below(count), "wrong sum");
  return each(elapsed, count);
}

/// Keeps the processor until another task, which is ready or asleep on it, has run.
template <bool Asleep>
double delay_behind_stuck_task() {
  std::atomic<bool> ran = false;
  const auto due = Clock::now() + (Asleep ? 1ms : 0ms);
  const auto victim = sinew::spawn([&] {
    if (Asleep) sinew::sleep_until(due);
    const double delay = milliseconds_since(due);
    ran = true;
    return delay;
  });
  if (Asleep) sinew::yield();
  while (!ran && Clock::now() < due + 200ms) {
  }
  return victim.join();
}

/// Each round has a new scheduler, so that no thread is left over to help.
template <bool Asleep>
double stuck(sinew::Scheduler& /*unused*/, Count rounds) {
  std::vector<double> delays(static_cast<std::size_t>(rounds));
  for (double& delay : delays) {
    delay = sinew::run({.processors = 1, .max_processors = 2, .stack_size = kStackSize},
                       delay_behind_stuck_task<Asleep>);
  }
  return percentile(std::move(delays), 100);
}

/// So many tasks sleep so briefly that the processor is never idle.
double naps(Count count) {
  constexpr Count kTasks = 1000;
  const double elapsed = race(kTasks, [&](Count) {
    for (Count left = count / kTasks; left > 0; --left) sinew::sleep_for(10us);
  });
  return each(elapsed, count);
}

}  // namespace

std::vector<Row> latency_rows() {
  return {
      {"sleep", {1}, 20, "µs", in_task<sleep>},
      {"naps", {1}, 1'000'000, "ns", in_task<naps>},
      {"period", {1}, 300, "µs", in_task<period>},
      {"ticker_idle", {1}, 300, "µs", in_task<ticker<0>>},
      {"ticker_busy", {1}, 300, "µs", in_task<ticker<1000>>},
      {"handoff", {2}, 40, "µs", in_task<handoff>},
      {"foreign", {1, 2}, 4'000, "ns", foreign},
      {"stuck_task", {1}, 10, "ms", stuck<false>},
      {"stuck_timer", {1}, 10, "ms", stuck<true>},
  };
}

}  // namespace bench
