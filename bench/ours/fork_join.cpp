// Recursive fork-join with no cut-off, through a Scope and through the parallel calls.

#include "fork_join.hpp"

#include <algorithm>
#include <numeric>
#include <sinew/parallel.hpp>
#include <sinew/scope.hpp>

#include "row.hpp"

namespace bench {
namespace {

Count fib_by_scope(int n) {
  if (n < 2) return n;
  Count first = 0;
  sinew::Scope scope;
  scope.go([&first, n] { first = fib_by_scope(n - 1); });
  const Count second = fib_by_scope(n - 2);
  scope.join();
  return first + second;
}

Count fib_by_invoke(int n) {
  if (n < 2) return n;
  Count first = 0;
  Count second = 0;
  sinew::parallel_invoke([&] { first = fib_by_invoke(n - 1); },
                         [&] { second = fib_by_invoke(n - 2); });
  return first + second;
}

Count sum_by_reduce(Count first, Count size) {
  if (size == 1) return first;
  const Count part = size / 10;
  return sinew::parallel_reduce(0, 10, Count{0},
                                [=](int i) { return sum_by_reduce(first + i * part, part); });
}

Count queens_serially(const Board& board) {
  if (board.is_full()) return 1;
  Count solutions = 0;
  for (int column = 0; column < kQueens; ++column) {
    if (board.is_safe(column)) solutions += queens_serially(board.with(column));
  }
  return solutions;
}

Count queens_by_scope(const Board& board) {
  if (board.is_full()) return 1;
  std::array<Count, kQueens> solutions{};
  sinew::Scope scope;
  for (int column = 0; Count & found : solutions) {
    if (board.is_safe(column)) {
      scope.go([&found, next = board.with(column)] { found = queens_by_scope(next); });
    }
    ++column;
  }
  scope.join();
  return std::accumulate(solutions.begin(), solutions.end(), Count{0});
}

Count queens_by_reduce(const Board& board) {
  if (board.is_full()) return 1;
  return sinew::parallel_reduce(0, kQueens, Count{0}, [&](int column) {
    return board.is_safe(column) ? queens_by_reduce(board.with(column)) : 0;
  });
}

/// The `phases` row, with a parallel_for() in place of its Scope.
double parallel_phases(Count count) {
  const std::uint64_t expected = compute(10);
  const auto start = Clock::now();
  for (Count round = 0; round < count; ++round) {
    compute(30);
    std::array<std::uint64_t, 8> results{};
    sinew::parallel_for(results.begin(), results.end(),
                        [](std::uint64_t& result) { result = compute(10); });
    check(std::ranges::count(results, expected) == 8, "a job did not run");
  }
  return each(microseconds_since(start), count);
}

}  // namespace

std::vector<Row> fork_join_rows() {
  return {
      {"fib", {1, 2}, 10, "ms", in_task<fib<fib_by_scope>>},
      {"fib_parallel", {1, 2}, 10, "ms", in_task<fib<fib_by_invoke>>},
      {"skynet_parallel", {1, 2}, 1'000'000, "ms", in_task<skynet<sum_by_reduce>>},
      {"queens", {1, 2}, 10, "ms", in_task<queens<queens_by_scope>>},
      {"queens_parallel", {1, 2}, 10, "ms", in_task<queens<queens_by_reduce>>},
      {"queens_serial", {1}, 10, "ms", in_task<queens<queens_serially>>},
      {"phases_parallel", {2}, 2'000, "µs", in_task<parallel_phases>},
  };
}

}  // namespace bench
