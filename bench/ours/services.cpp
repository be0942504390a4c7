// The shapes that servers and batch programs are made of.

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <numeric>
#include <shared_mutex>
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>
#include <sinew/shared_mutex.hpp>
#include <sinew/sleep.hpp>

#include "row.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

/// How late a sleep of 1 ms ends beside tasks of its own priority that seldom yield.
template <std::size_t Percentile>
double sleeper(Count milliseconds) {
  const auto end = Clock::now() + std::chrono::milliseconds(milliseconds);
  std::vector<double> delays;
  race(9, [&](Count task) {
    do {
      if (task == 0) {
        const auto due = Clock::now() + 1ms;
        sinew::sleep_until(due);
        delays.push_back(milliseconds_since(due));
      } else {
        spin_until(Clock::now() + 3ms);
        sinew::yield();
      }
    } while (Clock::now() < end);
  });
  return percentile(std::move(delays), Percentile);
}

double rwlocks(Count count) {
  struct alignas(64) Shard {
    sinew::SharedMutex mutex;
    Count credit = 0;
    Count debit = 0;
  };
  std::array<Shard, 16> shards;
  const double elapsed = race(64, [&](Count task) {
    Random random(task);
    for (Count i = 1, last = count / 64; i <= last; ++i) {
      compute_nanoseconds(200);
      Shard& shard = shards[random.below(shards.size())];
      if (i % 10 == 0) {
        const std::lock_guard lock(shard.mutex);
        ++shard.credit;
        --shard.debit;
      } else {
        const std::shared_lock lock(shard.mutex);
        if (shard.credit + shard.debit != 0) check(false, "a reader saw half a write");
      }
    }
  });
  Count writes = 0;
  for (const Shard& shard : shards) writes += shard.credit;
  check(writes == count / 10, "a write was lost");
  return each(elapsed, count);
}

/// Asks three replicas, of which one answers and two would take a minute.
Count ask_replicas(Count question, std::atomic<Count>& ended) {
  sinew::Channel<Count> answers(3);
  sinew::Scope replicas;
  for (Count replica = 0; replica < 3; ++replica) {
    replicas.go([&, replica] {
      const CountsExit exit(ended);
      if (replica != question % 3) sinew::sleep_for(1min);
      answers.send(replica);
    });
  }
  const Count first = answers.recv().value_or(-1);
  replicas.cancel();
  replicas.join();
  return first;
}

double hedge(Count count) {
  constexpr Count kClients = 50;
  const double elapsed = race(kClients, [&](Count) {
    std::atomic<Count> ended = 0;
    for (Count i = 0; i < count / kClients; ++i) {
      check(ask_replicas(i, ended) == i % 3, "the wrong replica won");
      check(ended == 3 * (i + 1), "a loser outlived its race");
    }
  });
  return each(elapsed, count) / 1000;
}

Count call_backends(Count request) {
  std::array<Count, 3> replies{};
  sinew::Scope calls;
  for (std::size_t backend = 0; backend < replies.size(); ++backend) {
    calls.go([&replies, backend, request] {
      sinew::sleep_for(100us * (backend + 1));
      replies[backend] = request;
    });
  }
  calls.join();
  return std::accumulate(replies.begin(), replies.end(), Count{0});
}

double fan_out(Count count) {
  constexpr Count kClients = 1000;
  const double elapsed = race(kClients, [&](Count) {
    for (Count i = 1; i <= count / kClients; ++i) {
      check(sinew::with_timeout(1min, [i] { return call_backends(i); }) == 3 * i, "a call failed");
    }
  });
  return each(elapsed, count) / 1000;
}

/// The other processors have nothing to do during the serial part, and must then start at once.
double phases(Count count) {
  const std::uint64_t expected = compute(10);
  const auto start = Clock::now();
  for (Count round = 0; round < count; ++round) {
    compute(30);
    std::array<std::uint64_t, 8> results{};
    sinew::Scope jobs;
    for (std::uint64_t& result : results) jobs.go([&result] { result = compute(10); });
    jobs.join();
    check(std::ranges::count(results, expected) == 8, "a job did not run");
  }
  return each(microseconds_since(start), count);
}

}  // namespace

std::vector<Row> service_rows() {
  return {
      {"sleeper", {2}, 400, "ms", in_task<sleeper<50>>},
      {"sleeper_p99", {2}, 600, "ms", in_task<sleeper<99>>},
      {"rwlocks", {1, 2}, 640'000, "ns", in_task<rwlocks>},
      {"hedge", {1, 2}, 40'000, "µs", in_task<hedge>},
      {"fan_out", {2}, 50'000, "µs", in_task<fan_out>},
      {"phases", {2}, 2'000, "µs", in_task<phases>},
  };
}

}  // namespace bench
