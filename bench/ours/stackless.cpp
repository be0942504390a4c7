// The rows `parked`, `pingpong` and `spawn`, with stackless tasks.

#include <algorithm>
#include <sinew/async.hpp>
#include <sinew/channel.hpp>

#include "row.hpp"

namespace bench {
namespace {

using sinew::Async;
using Channel = sinew::Channel<Count>;

double stackless_parked(Count count) {
  Channel channel;
  sinew::WaitGroup arrived(count);
  sinew::WaitGroup finished(count);
  std::atomic<Count> released = 0;
  const double before = resident_bytes();
  for (Count i = 0; i < count; ++i) {
    sinew::go([&]() -> Async<> {
      arrived.done();
      if (!co_await channel.receiving()) ++released;
      finished.done();
    });
  }
  arrived.wait();
  const double after = resident_bytes();
  check(released == 0, "a task did not wait");
  channel.close();
  finished.wait();
  check(released == count, "a task was not released");
  return each(after - before, count);
}

double stackless_pingpong(Count count) {
  Channel ping;
  Channel pong;
  const auto start = Clock::now();
  const sinew::Task<> returner = sinew::spawn([&]() -> Async<> {
    for (Count i = 0; i < count; ++i) {
      const Count ball = (co_await ping.receiving()).value_or(0);
      co_await pong.sending(ball + 1);
    }
  });
  const sinew::Task<Count> server = sinew::spawn([&]() -> Async<Count> {
    Count ball = 0;
    for (Count i = 0; i < count; ++i) {
      co_await ping.sending(ball);
      ball = (co_await pong.receiving()).value_or(0);
    }
    co_return ball;
  });
  check(server.join() == count, "a ball was lost");
  returner.join();
  return each(nanoseconds_since(start), count);
}

double stackless_spawn(Count count) {
  constexpr Count kBatch = 1000;
  std::vector<Count> runs(kBatch);
  const auto start = Clock::now();
  for (Count batch = 0; batch < count / kBatch; ++batch) {
    sinew::WaitGroup group(kBatch);
    for (Count& slot : runs) {
      sinew::go([&slot, &group]() -> Async<> {
        ++slot;
        group.done();
        co_return;
      });
    }
    group.wait();
  }
  const double elapsed = nanoseconds_since(start);
  check(std::ranges::count(runs, count / kBatch) == kBatch, "a task did not run once");
  return each(elapsed, count);
}

}  // namespace

std::vector<Row> stackless_rows() {
  return {
      {"stackless_parked", {1}, 1'000'000, "bytes", in_task<stackless_parked>, /*warms_up=*/false},
      {"stackless_pingpong", {1}, 1'000'000, "ns", in_task<stackless_pingpong>},
      {"stackless_spawn", {1}, 1'000'000, "ns", in_task<stackless_spawn>},
  };
}

}  // namespace bench
