// The workloads of ours/, under the same names, on Boost.Fiber.

#include <algorithm>
#include <array>
#include <boost/fiber/buffered_channel.hpp>
#include <boost/fiber/unbuffered_channel.hpp>
#include <numeric>

#include "fork_join.hpp"
#include "peer.hpp"
#include "runtime.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using boost::this_fiber::yield;
constexpr auto kSuccess = fibers::channel_op_status::success;

template <Count Tasks>
double yields(Count count) {
  std::atomic<Count> begun = 0;
  std::atomic<Count> overlapped = 0;
  const double elapsed = race(Tasks, [&](Count) {
    ++begun;
    for (Count left = count / Tasks; left > 0; --left) yield();
    if (begun == Tasks) ++overlapped;
  });
  check(Runtime::alone ? overlapped == Tasks : overlapped > 0, "the tasks did not take turns");
  return each(elapsed, count);
}

template <int Site>
Count yield_often(Count times) {
  Count sum = 0;
  for (; times > 0; --times) sum += yield_from<yield, Site, 3>();
  return sum;
}

double yield_sites(Count count) {
  constexpr std::array kSites{yield_often<1>, yield_often<2>, yield_often<3>, yield_often<4>};
  std::atomic<Count> sum = 0;
  const double elapsed = race(
      1000, [&](Count task) { sum += kSites[static_cast<std::size_t>(task % 4)](count / 1000); });
  check(sum == count / 4 * 3 * (1 + 2 + 3 + 4), "wrong sum");
  return each(elapsed, count);
}

double spawn(Count count) {
  std::vector<Count> runs(1000);
  const auto start = Clock::now();
  for (Count batch = 0; batch < count / 1000; ++batch) {
    Latch group(1000);
    for (Count& slot : runs) {
      Runtime::launch([&slot, &group] {
        ++slot;
        group.done();
      }).detach();
    }
    group.wait();
  }
  const double elapsed = nanoseconds_since(start);
  check(std::ranges::count(runs, count / 1000) == 1000, "a task did not run once");
  return each(elapsed, count);
}

double spawn_wait(Count count) {
  std::atomic<Count> sum = 0;
  const auto start = Clock::now();
  for (Count round = 0; round < count / 1000; ++round) race(1000, [&](Count task) { sum += task; });
  const double elapsed = nanoseconds_since(start);
  check(sum == count / 1000 * sum_below(1000), "wrong sum");
  return each(elapsed, count);
}

Count sum_tree(Count first, Count size) {
  if (size == 1) return first;
  std::array<Count, 10> sums{};
  std::array<fibers::fiber, 10> children;
  for (std::size_t i = 0; i < 10; ++i) {
    children[i] =
        Runtime::launch([&sum = sums[i], first, size] { sum = sum_tree(first, size / 10); });
    first += size / 10;
  }
  for (auto& child : children) child.join();
  return std::accumulate(sums.begin(), sums.end(), Count{0});
}

double parked(Count count) {
  fibers::unbuffered_channel<Count> channel;
  Latch arrived(count);
  Latch finished(count);
  std::atomic<Count> released = 0;
  const double before = resident_bytes();
  for (Count i = 0; i < count; ++i) {
    Runtime::launch([&] {
      arrived.done();
      if (Count value = 0; channel.pop(value) != kSuccess) ++released;
      finished.done();
    }).detach();
  }
  arrived.wait();
  const double after = resident_bytes();
  check(released == 0, "a task did not wait");
  channel.close();
  finished.wait();
  check(released == count, "a task was not released");
  return each(after - before, count);
}

std::uint64_t compute_flat(Count count) {
  std::atomic<std::uint64_t> sum = 0;
  Latch group(count);
  for (Count i = 0; i < count; ++i) {
    Runtime::launch([&] {
      sum += compute(20);
      group.done();
    }).detach();
  }
  group.wait();
  return sum;
}

std::uint64_t compute_tree(Count leaves) {
  if (leaves == 1) return compute(20);
  const Count few = std::max<Count>(leaves / 8, 1);
  std::uint64_t small_sum = 0;
  std::uint64_t large_sum = 0;
  auto small = Runtime::launch([&] { small_sum = compute_tree(few); });
  auto large = Runtime::launch([&] { large_sum = compute_tree(leaves - few); });
  small.join();
  large.join();
  return small_sum + large_sum;
}

template <std::uint64_t (*Compute)(Count)>
double parallel(Count count) {
  const std::uint64_t expected = compute(20) * static_cast<std::uint64_t>(count);
  const auto start = Clock::now();
  check(Compute(count) == expected, "wrong sum");
  return milliseconds_since(start);
}

template <Count Pairs, int Load>
double pingpong(Count count) {
  struct Table {
    fibers::unbuffered_channel<Count> ping;
    fibers::unbuffered_channel<Count> pong;
  };
  std::vector<Table> tables(Pairs);
  const Count trips = count / Pairs;
  const double elapsed = race(2 * Pairs, [&](Count task) {
    auto& [ping, pong] = tables[static_cast<std::size_t>(task / 2)];
    if (task % 2 == 0) {
      Count ball = 0;
      for (Count i = 0; i < trips; ++i) {
        if constexpr (Load > 0) compute(Load);
        ping.push(ball);
        ball = pong.value_pop();
      }
      check(ball == trips, "a ball was lost");
    } else {
      for (Count i = 0; i < trips; ++i) {
        const Count ball = ping.value_pop();
        if constexpr (Load > 0) compute(Load);
        pong.push(ball + 1);
      }
    }
  });
  return each(elapsed, count);
}

template <int Load>
double mpmc(Count count) {
  fibers::buffered_channel<Count> channel(1024);
  std::atomic<Count> total = 0;
  const Count share = count / 4;
  const double elapsed = race(8, [&](Count task) {
    if (task < 4) {
      for (Count i = 0; i < share; ++i) {
        if constexpr (Load > 0) compute(Load);
        channel.push(i);
      }
    } else {
      Count sum = 0;
      for (Count i = 0; i < share; ++i) {
        sum += channel.value_pop();
        if constexpr (Load > 0) compute(Load);
      }
      total += sum;
    }
  });
  check(total == 4 * sum_below(share), "wrong sum");
  return each(elapsed, count);
}

double mpmc_strings(Count count) {
  fibers::buffered_channel<std::string> channel(1024);
  std::atomic<Count> total = 0;
  const Count share = count / 4;
  const double elapsed = race(8, [&](Count task) {
    if (task < 4) {
      for (Count i = 0; i < share; ++i) channel.push(message_of<std::string>(i));
    } else {
      Count sum = 0;
      for (Count i = 0; i < share; ++i) sum += number_in(channel.value_pop());
      total += sum;
    }
  });
  check(total == 4 * sum_of_messages(share), "wrong sum");
  return each(elapsed, count);
}

template <int Load>
double mutex(Count count) {
  Guarded<fibers::mutex> shared;
  const double elapsed = race(100, [&](Count) {
    for (Count i = 1, last = count / 100; i <= last; ++i) {
      if constexpr (Load > 0) compute(Load);
      {
        const std::lock_guard lock(shared.mutex);
        ++shared.total;
      }
      if (i % 16 == 0) yield();
    }
  });
  check(shared.total == count, "an addition was lost");
  return each(elapsed, count);
}

double sleep(Count rounds) {
  constexpr Count kTasks = 10'000;
  std::vector<double> delays(static_cast<std::size_t>(kTasks * rounds), -1);
  race(kTasks, [&](Count task) {
    for (Count round = 0; round < rounds; ++round) {
      const auto due = Clock::now() + sleep_length(task, round);
      boost::this_fiber::sleep_until(due);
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
    boost::this_fiber::sleep_until(due);
    delay = microseconds_since(due);
  }
  return percentile(std::move(delays), 50);
}

double handoff(Count rounds) {
  fibers::buffered_channel<Clock::time_point> wake(2);
  fibers::buffered_channel<double> report(2);
  auto sleeper = Runtime::launch([&] {
    for (Clock::time_point woken; wake.pop(woken) == kSuccess;) {
      report.push(microseconds_since(woken));
    }
  });
  std::vector<double> delays(static_cast<std::size_t>(rounds));
  for (double& delay : delays) {
    spin_until(Clock::now() + 1ms);
    const auto start = Clock::now();
    wake.push(start);
    spin_until(start + 5ms);
    delay = report.value_pop();
    yield();
  }
  wake.close();
  sleeper.join();
  return percentile(std::move(delays), 50);
}

/// A thread cannot start a fiber on another, so it asks one that is there.
double foreign(Count count) {
  fibers::buffered_channel<Count> questions(2);
  fibers::buffered_channel<Count> answers(2);
  double elapsed = 0;
  std::thread client([&] {
    Count sum = 0;
    const auto start = Clock::now();
    for (Count i = 0; i < count; ++i) {
      questions.push(i);
      sum += answers.value_pop();
    }
    elapsed = nanoseconds_since(start);
    check(sum == sum_below(count), "wrong sum");
    questions.close();
  });
  for (Count i = 0; questions.pop(i) == kSuccess;) {
    Runtime::launch([&answers, i] { answers.push(i); }).detach();
  }
  client.join();
  return each(elapsed, count);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  const PeerWorkloads workloads{
      {"yield2", yields<2>},
      {"yield1k", yields<1000>},
      {"yield_sites", yield_sites},
      {"spawn", spawn},
      {"spawn_wait", spawn_wait},
      {"skynet_handles", skynet<sum_tree>},
      {"parked", parked},
      {"parallel_flat", parallel<compute_flat>},
      {"parallel_tree", parallel<compute_tree>},
      {"pingpong", pingpong<1, 0>},
      {"mpmc", mpmc<0>},
      {"mpmc_apart", mpmc<0>},
      {"mpmc_strings", mpmc_strings},
      {"mutex", bench::mutex<0>},
      {"loaded_pingpong", pingpong<16, 1>},
      {"loaded_mpmc", mpmc<1>},
      {"loaded_mutex", bench::mutex<1>},
      {"sleep", bench::sleep},
      {"period", period},
      {"handoff", handoff},
      {"foreign", foreign},
  };
  return peer_main<Runtime>({argv, argv + argc}, workloads);
}
