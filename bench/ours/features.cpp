// One small workload for each remaining feature.

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <sinew/generator.hpp>
#include <sinew/sinew.hpp>
#include <thread>

#include "row.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

/// Times `count` calls of `step(i)`, each of which must return its `i`.
template <class Step>
double repeat(Count count, Step step) {
  Count sum = 0;
  const auto start = Clock::now();
  for (Count i = 0; i < count; ++i) {
    sum += step(i);
    asm volatile("" ::: "memory");  // so that no part of a step moves out of the loop
  }
  const double elapsed = nanoseconds_since(start);
  check(sum == sum_below(count), "wrong sum");
  return each(elapsed, count);
}

double scope(Count count) {
  std::vector<Count> runs(100);
  const auto start = Clock::now();
  for (Count batch = 0; batch < count / 100; ++batch) {
    sinew::Scope children;
    for (Count& slot : runs) children.go([&slot] { ++slot; });
    children.join();
  }
  const double elapsed = nanoseconds_since(start);
  check(std::ranges::count(runs, count / 100) == 100, "a child did not run once");
  return each(elapsed, count);
}

double timeout(Count count) {
  return repeat(count, [](Count i) {
    return sinew::with_timeout(1h, [i] { return sinew::cancelled() ? 0 : i; }).value_or(0);
  });
}

double shared_mutex(Count count) {
  sinew::SharedMutex guard;
  Count writes = 0;
  const double elapsed = race(100, [&](Count) {
    Count seen = 0;
    for (Count i = 1, last = count / 100; i <= last; ++i) {
      if (i % 16 != 0) {
        const std::shared_lock lock(guard);
        seen = writes;
        continue;
      }
      {
        const std::lock_guard lock(guard);
        ++writes;
      }
      sinew::yield();
    }
    check(seen > 0, "a reader saw no write");
  });
  check(writes == count / 100 / 16 * 100, "a write was lost");
  return each(elapsed, count);
}

double condition(Count count) {
  sinew::Mutex guard;
  sinew::ConditionVariable changed;
  Count turn = 0;
  const double elapsed = race(2, [&](Count task) {
    for (Count i = 0; i < count / 2; ++i) {
      std::unique_lock lock(guard);
      changed.wait(lock, [&] { return turn % 2 == task; });
      ++turn;
      changed.notify_one();
    }
  });
  check(turn == count, "a turn was lost");
  return each(elapsed, count);
}

double semaphore(Count count) {
  sinew::Semaphore permits(10);
  Count inside = 0;
  Count most = 0;
  const double elapsed = race(100, [&](Count) {
    for (Count i = 0; i < count / 100; ++i) {
      permits.acquire();
      most = std::max(most, ++inside);
      sinew::yield();
      --inside;
      permits.release();
    }
  });
  check(most == 10, "the semaphore did not admit 10 at once");
  return each(elapsed, count);
}

double promise(Count count) {
  return repeat(count, [](Count i) {
    sinew::Promise<Count> answer;
    sinew::go([&answer, i] { answer.set_value(i); });
    return Count{answer.get()};
  });
}

double unbounded(Count count) {
  sinew::Channel<Count> channel(sinew::kUnbounded);
  const double elapsed = race(2, [&](Count task) {
    if (task == 0) {
      for (Count i = 0; i < count; ++i) {
        channel.send(i);
        if (i % 10'000 == 0) sinew::yield();
      }
      channel.close();
    } else {
      Count sum = 0;
      for (const Count value : channel) sum += value;
      check(sum == sum_below(count), "wrong sum");
    }
  });
  return each(elapsed, count);
}

double task_local(Count count) {
  const sinew::TaskLocal<Count> uses;
  return repeat(count, [&](Count) { return (*uses)++; });
}

double timer(Count count) {
  sinew::Timer alarm([] { check(false, "a cancelled timer rang"); });
  return repeat(count, [&](Count i) {
    alarm.start(1h);
    return alarm.cancel() ? i : 0;
  });
}

double event(Count count) {
  Count calls = 0;
  sinew::Event bell([&calls] { ++calls; });
  return repeat(count, [&](Count) {
    auto called = bell.waiting();
    bell.post();
    sinew::wait(called);
    return calls - 1;
  });
}

double slab(Count count) {
  std::vector<std::byte> buffer(sinew::Slab::buffer_size(64, 100));
  sinew::Slab blocks(buffer, 64);
  const double figure = repeat(count, [&](Count i) {
    auto* const block = new (blocks.allocate()) Count(i);
    const Count stored = *block;
    blocks.deallocate(block);
    return stored;
  });
  check(blocks.available() == blocks.capacity(), "a block was lost");
  return figure;
}

double blocking(Count count) {
  const pid_t parent = getppid();
  return repeat(count, [parent](Count i) { return sinew::blocking(getppid) == parent ? i : 0; });
}

double blocking_slow(Count count) {
  const double elapsed = race(32, [&](Count) {
    for (Count i = 0; i < count / 32; ++i) {
      const auto start = Clock::now();
      sinew::blocking([] { std::this_thread::sleep_for(200us); });
      check(Clock::now() - start >= 200us, "a wait ended early");
    }
  });
  return each(elapsed, count);
}

/// The burst leaves the blocking thread pool with many threads, where one would do.
double blocking_after_burst(Count count) {
  blocking_slow(32);
  return blocking(count);
}

double hosted(sinew::Scheduler& /*unused*/, Count count) {
  Count result = 0;
  sinew::HostedScheduler scheduler({.stack_size = kStackSize});
  return repeat(count, [&](Count i) {
    scheduler.go([&result, i] { result = i; });
    scheduler.run_ready();
    return result;
  });
}

double virtual_time(sinew::Scheduler& /*unused*/, Count count) {
  return sinew::run({.stack_size = kStackSize, .virtual_time = true}, [count] {
    const std::chrono::seconds total(count / 1000);
    const double elapsed = race(1000, [&](Count) {
      for (auto slept = 0s; slept < total; ++slept) sinew::sleep_for(1s);
    });
    check(sinew::now().time_since_epoch() >= total, "too little time passed");
    return each(elapsed, count);
  });
}

double generator(Count count) {
  sinew::Generator<Count> numbers(
      [count](auto& yield) {
        for (Count i = 0; i < count; ++i) yield(i);
      },
      kStackSize);
  const double figure = repeat(count, [&](Count) { return numbers.next().value_or(0); });
  check(!numbers.next(), "the generator did not end");
  return figure;
}

}  // namespace

std::vector<Row> feature_rows() {
  return {
      {"scope", {1}, 1'000'000, "ns", in_task<scope>},
      {"timeout", {1}, 500'000, "ns", in_task<timeout>},
      {"shared_mutex", {1}, 5'000'000, "ns", in_task<shared_mutex>},
      {"condition", {1}, 1'000'000, "ns", in_task<condition>},
      {"semaphore", {1}, 1'000'000, "ns", in_task<semaphore>},
      {"promise", {1}, 500'000, "ns", in_task<promise>},
      {"unbounded", {1}, 5'000'000, "ns", in_task<unbounded>},
      {"task_local", {1}, 50'000'000, "ns", in_task<task_local>},
      {"timer", {1}, 1'000'000, "ns", in_task<timer>},
      {"event", {1}, 1'000'000, "ns", in_task<event>},
      {"slab", {1}, 10'000'000, "ns", in_task<slab>},
      {"blocking", {1}, 20'000, "ns", in_task<blocking>},
      {"blocking_slow", {1, 2}, 6'400, "ns", in_task<blocking_slow>},
      {"blocking_after_burst", {1}, 20'000, "ns", in_task<blocking_after_burst>},
      {"hosted", {1}, 100'000, "ns", hosted},
      {"virtual_time", {1}, 1'000'000, "ns", virtual_time},
      {"generator", {1}, 5'000'000, "ns", in_task<generator>},
  };
}

}  // namespace bench
