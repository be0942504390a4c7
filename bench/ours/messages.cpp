// Channels, select and locks. `Load` is the microseconds of work between operations.

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <sinew/channel.hpp>
#include <sinew/mutex.hpp>
#include <sinew/scope.hpp>
#include <sinew/select.hpp>
#include <sinew/shared_mutex.hpp>

#include "row.hpp"

namespace bench {
namespace {

using Channel = sinew::Channel<Count>;

template <Count Pairs, int Load>
double pingpong(Count count) {
  struct Table {
    Channel ping;
    Channel pong;
  };
  std::vector<Table> tables(Pairs);
  const Count trips = count / Pairs;
  const double elapsed = race(2 * Pairs, [&](Count task) {
    auto& [ping, pong] = tables[static_cast<std::size_t>(task / 2)];
    if (task % 2 == 0) {
      Count ball = 0;
      for (Count i = 0; i < trips; ++i) {
        if constexpr (Load > 0) compute(Load);
        ping.send(ball);
        ball = pong.recv().value_or(0);
      }
      check(ball == trips, "a ball was lost");
    } else {
      for (Count i = 0; i < trips; ++i) {
        const Count ball = ping.recv().value_or(0);
        if constexpr (Load > 0) compute(Load);
        pong.send(ball + 1);
      }
    }
  });
  return each(elapsed, count);
}

/// Without guard markers only so many stacks can have guards at once, and these are more.
template <bool Afterwards>
double pingpong_with_crowd(Count count) {
  constexpr Count kCrowd = 20'000;
  Channel silent;
  sinew::WaitGroup arrived(kCrowd);
  std::atomic<Count> released = 0;
  sinew::Scope crowd;
  for (Count i = 0; i < kCrowd; ++i) {
    crowd.go([&] {
      arrived.done();
      if (!silent.recv()) ++released;
    });
  }
  arrived.wait();
  const double beside = Afterwards ? 0 : pingpong<1, 0>(count);
  check(released == 0, "a task did not wait");
  silent.close();
  crowd.join();
  check(released == kCrowd, "a task was not released");
  return Afterwards ? pingpong<1, 0>(count) : beside;
}

template <int Load, Placement Where = Placement::free>
double mpmc(Count count) {
  Channel channel(1024);
  std::atomic<Count> total = 0;
  const Count share = count / 4;
  const double elapsed = race<Where>(8, [&](Count task) {
    if (task < 4) {
      for (Count i = 0; i < share; ++i) {
        if constexpr (Load > 0) compute(Load);
        channel.send(i);
      }
    } else {
      Count sum = 0;
      for (Count i = 0; i < share; ++i) {
        sum += channel.recv().value_or(0);
        if constexpr (Load > 0) compute(Load);
      }
      total += sum;
    }
  });
  check(total == 4 * sum_below(share), "wrong sum");
  return each(elapsed, count);
}

template <int Load, Placement Where = Placement::free>
double mutex(Count count) {
  Guarded<sinew::Mutex> shared;
  const double elapsed = race<Where>(100, [&](Count) {
    for (Count i = 1, last = count / 100; i <= last; ++i) {
      if constexpr (Load > 0) compute(Load);
      {
        const std::lock_guard lock(shared.mutex);
        ++shared.total;
      }
      if (i % 16 == 0) sinew::yield();
    }
  });
  check(shared.total == count, "an addition was lost");
  return each(elapsed, count);
}

/// Writers move units between two accounts, so readers must always see the same total.
double read_heavy(Count count) {
  sinew::SharedMutex guard;
  Count credit = 0;
  Count debit = 0;
  const double elapsed = race(100, [&](Count task) {
    for (Count i = 1, last = count / 100; i <= last; ++i) {
      if ((i + task * 10) % 1000 == 0) {
        const std::lock_guard lock(guard);
        ++credit;
        --debit;
      } else {
        const std::shared_lock lock(guard);
        if (credit + debit != 0) check(false, "a reader saw half a write");
      }
      if (i % 16 == 0) sinew::yield();
    }
  });
  check(credit == count / 1000, "a write was lost");
  return each(elapsed, count);
}

template <std::size_t... Index>
[[gnu::always_inline]] inline Count receive_any(std::span<Channel*> channels,
                                                std::index_sequence<Index...> /*all*/) {
  const auto take = [](std::optional<Count> value) { return value.value_or(0); };
  return sinew::select(sinew::on(channels[Index]->receiving(), take)...);
}

/// Each channel has a sender of its own, and one task receives from all.
template <Count Ways, std::size_t Capacity>
double select(Count count) {
  std::deque<Channel> storage;
  std::array<Channel*, Ways> channels{};
  for (Channel*& channel : channels) channel = &storage.emplace_back(Capacity);
  const Count share = count / Ways;
  const double elapsed = race(Ways + 1, [&](Count task) {
    if (task < Ways) {
      Channel& channel = *channels[static_cast<std::size_t>(task)];
      for (Count i = 0; i < share; ++i) channel.send(i);
    } else {
      Count sum = 0;
      for (Count i = 0; i < count; ++i) {
        sum += receive_any(channels, std::make_index_sequence<Ways>());
      }
      check(sum == Ways * sum_below(share), "wrong sum");
    }
  });
  return each(elapsed, count);
}

}  // namespace

std::vector<Row> message_rows() {
  return {
      {"pingpong", {1, 2}, 1'000'000, "ns", in_task<pingpong<1, 0>>},
      {"mpmc", {1, 2, 8}, 4'000'000, "ns", in_task<mpmc<0>>},
      {"mutex", {1, 2, 8}, 5'000'000, "ns", in_task<mutex<0>>},
      {"pingpong_beside_crowd",
       {1},
       200'000,
       "ns",
       in_task<pingpong_with_crowd<false>>,
       /*warms_up=*/false,
       /*without=*/"guard-markers"},
      {"pingpong_after_crowd",
       {1},
       200'000,
       "ns",
       in_task<pingpong_with_crowd<true>>,
       /*warms_up=*/false,
       /*without=*/"guard-markers"},
      {"mpmc_apart",
       {2},
       2'000'000,
       "ns",
       in_task<mpmc<0, Placement::apart>>,
       /*warms_up=*/true,
       /*without=*/nullptr,
       /*bound=*/true},
      {"mutex_apart",
       {2},
       2'000'000,
       "ns",
       in_task<mutex<0, Placement::apart>>,
       /*warms_up=*/true,
       /*without=*/nullptr,
       /*bound=*/true},
      {"read_heavy", {1, 2}, 4'000'000, "ns", in_task<read_heavy>},
      {"loaded_pingpong", {2, 8}, 160'000, "ns", in_task<pingpong<16, 1>>},
      {"loaded_mpmc", {2}, 160'000, "ns", in_task<mpmc<1>>},
      {"loaded_mutex", {2}, 320'000, "ns", in_task<mutex<1>>},
      {"select2", {1}, 1'000'000, "ns", in_task<select<2, 0>>},
      {"select8", {1}, 400'000, "ns", in_task<select<8, 0>>},
      {"select2_buffered", {1}, 2'000'000, "ns", in_task<select<2, 128>>},
      {"select8_buffered", {1}, 1'000'000, "ns", in_task<select<8, 128>>},
  };
}

}  // namespace bench
