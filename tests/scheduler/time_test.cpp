// Sleeps, tickers and virtual time.
#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <random>

#include "helpers.hpp"

namespace sinew::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

PLAIN_TEST(Duration, RoundsUpAndSaturates) {
  EXPECT_EQ(AnyDuration(Seconds(1e-12)).value(), 1ns);
  EXPECT_EQ(AnyDuration(1.5ms).value(), 1500us);
  EXPECT_EQ(AnyDuration(-1s).value(), 0ns);
  EXPECT_EQ(AnyDuration(Seconds(NAN)).value(), 0ns);
  EXPECT_EQ(AnyDuration(Seconds(INFINITY)).value(), Duration::max());
  EXPECT_EQ(AnyDuration(std::chrono::hours::max()).value(), Duration::max());
  EXPECT_EQ(later(TimePoint(1s), Duration::max()), TimePoint::max());
  EXPECT_EQ(later(TimePoint(1s), 1s), TimePoint(2s));
}

TASK_TEST(Sleep, IsNeverShort) {
  in_tasks_and_threads(16, [](int i) {
    for (int round = 0; round < 20; ++round) {
      const Duration length = (i * 20 + round) * 1us;
      const TimePoint start = Clock::now();
      round % 2 == 0 ? sleep_for(length) : sleep_until(start + length);
      EXPECT_GE(Clock::now() - start, length);
    }
  });
}

THREAD_TEST(Sleep, EndsAlthoughProcessorsAlreadyAwaitALaterDeadline) {
  Scheduler scheduler(options);
  for (std::size_t i = 0; i < options.processors; ++i) {
    scheduler.go({.processor = i}, [] { sleep_for(1h); });
  }
  for (int round = 0; round < 20; ++round) {
    Promise<> rang;
    Timer timer(scheduler, [&] { rang.set_value(); });
    timer.start(200us);
    rang.get();
    EXPECT_FALSE(scheduler.spawn([] { return with_timeout(200us, hang); }).join());
  }
}

VIRTUAL_TEST(Sleep, WhoseTimeHasComeIsAYield) {
  int turns = 0;
  for (const TimePoint past : {TimePoint::min(), now()}) {
    go([&] { ++turns; });
    sleep_until(past);
  }
  go([&] { ++turns; });
  sleep_for(-1s);
  EXPECT_EQ(turns, 3);
}

VIRTUAL_TEST(VirtualTime, StartsAtZeroAndMovesOnlyByYieldsAndJumps) {
  EXPECT_EQ(now(), TimePoint());
  spawn([] {}).join();
  EXPECT_EQ(now(), TimePoint());
  for (int i = 0; i < 5; ++i) yield();
  EXPECT_EQ(now(), TimePoint(5us));
  for (int second = 0; second < 3600; ++second) sleep_for(1s);
  EXPECT_EQ(now(), TimePoint(1h + 5us));
  EXPECT_EQ(statistics().size(), 1U);
}

VIRTUAL_TEST(VirtualTime, RunsOutForAPollingLoop) {
  EXPECT_FALSE(with_timeout(1ms, [] { yield_until([] { return false; }); }));
  EXPECT_EQ(now(), TimePoint(1ms));
}

VIRTUAL_TEST(VirtualTime, StandsStillWhileABlockingCallIsInFlight) {
  const Task<> sleeper = spawn([] { sleep_for(1ns); });
  blocking([] { std::this_thread::sleep_for(5ms); });
  EXPECT_EQ(now(), TimePoint());
  sleeper.join();
}

VIRTUAL_TEST(VirtualTime, NeverJumpsToTheEndOfTime) {
  const Task<> sleeper = spawn([] { sleep_until(TimePoint::max()); });
  {
    const PlainThread thread([] { sleep_for(5ms); });
  }
  EXPECT_FALSE(sleeper.done());
  sleeper.cancel();
}

PLAIN_TEST(VirtualTime, StandsStillOnceRunHasOnlyDaemonsLeft) {
  for (int round = 0; round < 40; ++round) {
    int ticks = 0;
    const auto first = [&] {
      go({.daemon = true}, [&] {
        for (;;) sleep_for(1s), ++ticks;
      });
      sleep_for(3500ms);
      if (round % 2 == 1) fail_with("the other way to end");
    };
    EXPECT_EQ(throws<std::runtime_error>([&] { run({.virtual_time = true}, first); }),
              round % 2 == 1);
    ASSERT_EQ(ticks, 3);
  }
}

VIRTUAL_TEST(VirtualTime, WakesEverySleeperExactlyOnTime) {
  std::vector<Duration> woken;
  in_tasks(3 * 60, [&](int i) {
    const Duration due((std::int64_t{2} << i * 7 % 60) + i / 60 - 1);
    sleep_until(TimePoint(due));
    EXPECT_EQ(now(), TimePoint(due));
    woken.push_back(due);
  });
  EXPECT_EQ(woken.size(), 3U * 60);
  EXPECT_TRUE(std::ranges::is_sorted(woken));
}

VIRTUAL_TEST(VirtualTime, RingsTimersAsASortedListWould) {
  using Ring = std::pair<TimePoint, std::size_t>;
  std::vector<Ring> rung;
  std::deque<Timer> timers;
  for (std::size_t i = 0; i < 200; ++i) {
    timers.emplace_back([&rung, i] { rung.emplace_back(now(), i); }, kMaxPriority);
  }
  std::mt19937_64 random(7);
  const auto length = [&](unsigned bits) {
    return Duration(1 + (random() >> (63 - random() % bits)));
  };

  std::map<std::size_t, TimePoint> model;
  for (int step = 0; step < scaled(20'000); ++step) {
    const auto chosen = static_cast<std::size_t>(random() % timers.size());
    if (const auto action = random() % 8; action < 5) {
      // Up to 200 days off, and never shared: a call that follows another takes 1 µs.
      const auto rough = (now() + length(54)).time_since_epoch() / 256ns + 1;
      timers[chosen].start_at(model[chosen] = TimePoint(rough * 256ns + Duration(chosen)));
    } else if (action < 7) {
      ASSERT_EQ(timers[chosen].cancel(), model.erase(chosen) == 1);
    } else {
      sleep_for(length(52));
      std::vector<Ring> due;
      for (const auto& [timer, deadline] : model) {
        if (deadline <= now()) due.emplace_back(deadline, timer);
      }
      for (const Ring& ring : due) model.erase(ring.second);
      std::ranges::sort(due);
      ASSERT_TRUE(std::exchange(rung, {}) == due) << "at step " << step;
    }
  }
}

VIRTUAL_TEST(Ticker, DoesNotDriftAndReportsMissedTicks) {
  sleep_for(3ms);
  const TimePoint start = now();
  Ticker ticker(10ms);
  struct Row {
    Duration work;
    std::uint64_t missed;
    Duration returns, next;
  };
  for (const Row& row : {Row{3ms, 0, 10ms, 20ms}, Row{9ms, 0, 20ms, 30ms}, Row{15ms, 0, 35ms, 40ms},
                         Row{36ms, 3, 71ms, 80ms}, Row{1ms, 0, 80ms, 90ms}}) {
    sleep_for(row.work);
    EXPECT_EQ(ticker.tick(), row.missed);
    EXPECT_EQ(std::chrono::floor<std::chrono::milliseconds>(now() - start), row.returns);
    EXPECT_EQ(ticker.next() - start, row.next);
  }
}

VIRTUAL_TEST(Ticker, KeepsATickThatLosesOrTimesOut) {
  Ticker ticker(10s);
  select(on(ticker.ticking(), [] { ADD_FAILURE(); }), on(after(1s), [] {}));
  EXPECT_FALSE(with_timeout(1s, [&] { ticker.tick(); }));
  EXPECT_EQ(wait(ticker.ticking()), 0U);
  EXPECT_EQ(now(), TimePoint(10s));
}

TASK_TEST(Ticker, AccountsForEveryPeriodInRealTime) {
  in_tasks_and_threads(4, [](int /*i*/) {
    Ticker ticker(100us);
    TimePoint due = ticker.next();
    for (int i = 0; i < 30; ++i) {
      due += static_cast<long>(ticker.tick()) * 100us;
      EXPECT_GE(Clock::now(), due);
      EXPECT_EQ(ticker.next(), due += 100us);
    }
  });
}

}  // namespace
}  // namespace sinew::test
