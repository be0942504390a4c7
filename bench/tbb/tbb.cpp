// The fork-join workloads of ours/, under the same names, on oneTBB. A task_group stands for a
// Scope, and the parallel algorithms for ours.

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/task_group.h>

#include <functional>
#include <numeric>

#include "fork_join.hpp"
#include "peer.hpp"

namespace bench {
namespace {

struct Runtime {
  Runtime(int processors, const char* /*configuration*/)
      : limit(tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(processors)) {}
  tbb::global_control limit;
};

/// The sum of `value(0)` to `value(count - 1)`.
template <class Value>
Count reduce(int count, const Value& value) {
  return tbb::parallel_reduce(
      tbb::blocked_range<int>(0, count), Count{0},
      [&](const tbb::blocked_range<int>& range, Count sum) {
        for (int i = range.begin(); i != range.end(); ++i) sum += value(i);
        return sum;
      },
      std::plus<>());
}

Count fib_by_group(int n) {
  if (n < 2) return n;
  Count first = 0;
  tbb::task_group group;
  group.run([&first, n] { first = fib_by_group(n - 1); });
  const Count second = fib_by_group(n - 2);
  group.wait();
  return first + second;
}

Count fib_by_invoke(int n) {
  if (n < 2) return n;
  Count first = 0;
  Count second = 0;
  tbb::parallel_invoke([&] { first = fib_by_invoke(n - 1); },
                       [&] { second = fib_by_invoke(n - 2); });
  return first + second;
}

Count sum_by_group(Count first, Count size) {
  if (size == 1) return first;
  std::array<Count, 10> sums{};
  tbb::task_group group;
  for (Count& sum : sums) {
    group.run([&sum, first, size] { sum = sum_by_group(first, size / 10); });
    first += size / 10;
  }
  group.wait();
  return std::accumulate(sums.begin(), sums.end(), Count{0});
}

Count sum_by_reduce(Count first, Count size) {
  if (size == 1) return first;
  const Count part = size / 10;
  return reduce(10, [=](int i) { return sum_by_reduce(first + i * part, part); });
}

Count queens_by_group(const Board& board) {
  if (board.is_full()) return 1;
  std::array<Count, kQueens> solutions{};
  tbb::task_group group;
  for (int column = 0; Count & found : solutions) {
    if (board.is_safe(column)) {
      group.run([&found, next = board.with(column)] { found = queens_by_group(next); });
    }
    ++column;
  }
  group.wait();
  return std::accumulate(solutions.begin(), solutions.end(), Count{0});
}

Count queens_by_reduce(const Board& board) {
  if (board.is_full()) return 1;
  return reduce(kQueens, [&](int column) {
    return board.is_safe(column) ? queens_by_reduce(board.with(column)) : 0;
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  const PeerWorkloads workloads{
      {"fib", fib<fib_by_group>},          {"fib_parallel", fib<fib_by_invoke>},
      {"skynet", skynet<sum_by_group>},    {"skynet_parallel", skynet<sum_by_reduce>},
      {"queens", queens<queens_by_group>}, {"queens_parallel", queens<queens_by_reduce>},
  };
  return peer_main<Runtime>({argv, argv + argc}, workloads);
}
