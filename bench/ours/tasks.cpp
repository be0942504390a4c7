// Switching between tasks, starting them, and spreading them over processors.

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>

#include "fork_join.hpp"
#include "row.hpp"

namespace bench {
namespace {

template <Count Tasks>
double yields(Count count) {
  std::atomic<Count> begun = 0;
  std::atomic<Count> overlapped = 0;
  const double elapsed = race(Tasks, [&](Count) {
    ++begun;
    for (Count left = count / Tasks; left > 0; --left) sinew::yield();
    if (begun == Tasks) ++overlapped;
  });
  const bool alone = sinew::statistics().size() == 1;
  check(alone ? overlapped == Tasks : overlapped > 0, "the tasks did not take turns");
  return each(elapsed, count);
}

[[gnu::always_inline]] inline void yield() { sinew::yield(); }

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

/// `start(slot, group)` starts a task that adds 1 to `slot`, and is then done.
template <class Start>
double batches(Count count, Count size, Start start) {
  std::vector<Count> runs(static_cast<std::size_t>(size));
  const auto begun = Clock::now();
  for (Count batch = 0; batch < count / size; ++batch) {
    sinew::WaitGroup group(size);
    for (Count& slot : runs) start(slot, group);
    group.wait();
  }
  const double elapsed = nanoseconds_since(begun);
  check(std::ranges::count(runs, count / size) == size, "a task did not run once");
  return each(elapsed, count);
}

template <Count Batch>
double spawn(Count count) {
  return batches(count, Batch, [](Count& slot, sinew::WaitGroup& group) {
    sinew::go([&slot, &group] {
      ++slot;
      group.done();
    });
  });
}

double spawn_large(Count count) {
  std::array<Count, 128> kibibyte{};
  kibibyte.fill(1);
  return batches(count, 1000, [&](Count& slot, sinew::WaitGroup& group) {
    sinew::go([kibibyte, &slot, &group] {
      slot += kibibyte[static_cast<std::size_t>(slot) % kibibyte.size()];
      group.done();
    });
  });
}

double priorities_spawn(Count count) {
  Count started = 0;
  return batches(count, 1000, [&](Count& slot, sinew::WaitGroup& group) {
    sinew::go({.priority = scattered_priority(started++)}, [&slot, &group] {
      sinew::yield();
      ++slot;
      group.done();
    });
  });
}

Count sum_by_join(Count first, Count size) {
  if (size == 1) return first;
  std::array<sinew::Task<Count>, 10> children;
  for (auto& child : children) {
    child = sinew::spawn([=] { return sum_by_join(first, size / 10); });
    first += size / 10;
  }
  Count sum = 0;
  for (const auto& child : children) sum += child.join();
  return sum;
}

Count sum_by_wait_group(Count first, Count size) {
  if (size == 1) return first;
  std::array<Count, 10> sums{};
  sinew::WaitGroup group(10);
  for (Count& sum : sums) {
    sinew::go([&sum, &group, first, size] {
      sum = sum_by_wait_group(first, size / 10);
      group.done();
    });
    first += size / 10;
  }
  group.wait();
  return std::accumulate(sums.begin(), sums.end(), Count{0});
}

Count sum_by_scope(Count first, Count size) {
  if (size == 1) return first;
  std::array<Count, 10> sums{};
  sinew::Scope scope;
  for (Count& sum : sums) {
    scope.go([&sum, first, size] { sum = sum_by_scope(first, size / 10); });
    first += size / 10;
  }
  scope.join();
  return std::accumulate(sums.begin(), sums.end(), Count{0});
}

double parked(Count count) {
  sinew::Channel<Count> channel;
  sinew::WaitGroup arrived(count);
  sinew::WaitGroup finished(count);
  std::atomic<Count> released = 0;
  const double before = resident_bytes();
  for (Count i = 0; i < count; ++i) {
    sinew::go([&] {
      arrived.done();
      if (!channel.recv()) ++released;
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

std::uint64_t compute_flat(Count count) {
  std::atomic<std::uint64_t> sum = 0;
  sinew::WaitGroup group(count);
  for (Count i = 0; i < count; ++i) {
    sinew::go([&] {
      sum += compute(20);
      group.done();
    });
  }
  group.wait();
  return sum;
}

std::uint64_t compute_tree(Count leaves) {
  if (leaves == 1) return compute(20);
  const Count few = std::max<Count>(leaves / 8, 1);
  const auto small = sinew::spawn(compute_tree, few);
  const auto large = sinew::spawn(compute_tree, leaves - few);
  const std::uint64_t sum = small.join();
  return sum + large.join();
}

template <std::uint64_t (*Compute)(Count)>
double parallel(Count count) {
  const std::uint64_t expected = compute(20) * static_cast<std::uint64_t>(count);
  const auto start = Clock::now();
  check(Compute(count) == expected, "wrong sum");
  return milliseconds_since(start);
}

}  // namespace

std::vector<Row> task_rows() {
  return {
      {"yield2", {1}, 4'000'000, "ns", in_task<yields<2>>},
      {"yield1k", {1, 2}, 4'000'000, "ns", in_task<yields<1000>>},
      {"yield10k", {1, 2}, 1'000'000, "ns", in_task<yields<10'000>>},
      {"yield_sites", {1}, 2'000'000, "ns", in_task<yield_sites>},
      {"spawn", {1, 2, 8}, 1'000'000, "ns", in_task<spawn<1000>>},
      {"spawn10", {1, 2}, 500'000, "ns", in_task<spawn<10>>},
      {"spawn1m", {1, 2}, 1'000'000, "ns", in_task<spawn<1'000'000>>, /*warms_up=*/false},
      {"spawn_large", {1, 2}, 300'000, "ns", in_task<spawn_large>},
      {"priorities_spawn", {1, 2}, 300'000, "ns", in_task<priorities_spawn>},
      {"skynet", {1, 2}, 1'000'000, "ms", in_task<skynet<sum_by_scope>>},
      {"skynet_wait_group", {1, 2}, 1'000'000, "ms", in_task<skynet<sum_by_wait_group>>},
      {"skynet_handles", {1, 2}, 1'000'000, "ms", in_task<skynet<sum_by_join>>},
      {"parked", {1}, 1'000'000, "bytes", in_task<parked>, /*warms_up=*/false},
      {"parallel_flat", {1, 2}, 10'000, "ms", in_task<parallel<compute_flat>>},
      {"parallel_tree", {1, 2, 8}, 10'000, "ms", in_task<parallel<compute_tree>>},
  };
}

}  // namespace bench
