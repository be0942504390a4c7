// What the sides share of the fork-join rows: the problems, their answers and their timing.
#pragma once

#include <array>

#include "measure.hpp"

namespace bench {

inline constexpr int kQueens = 11;

/// Has a queen in each of its first rows.
struct Board {
  [[nodiscard]] bool is_full() const { return rows == kQueens; }

  /// Whether a queen in this column of the next row would attack none.
  [[nodiscard]] bool is_safe(int column) const {
    for (int row = 0; row < rows; ++row) {
      const int across = columns[static_cast<std::size_t>(row)] - column;
      if (across == 0 || across == rows - row || across == row - rows) return false;
    }
    return true;
  }

  [[nodiscard]] Board with(int column) const {
    Board next = *this;
    next.columns[static_cast<std::size_t>(next.rows++)] = static_cast<std::int8_t>(column);
    return next;
  }

  std::array<std::int8_t, kQueens> columns{};
  int rows = 0;
};

/// Each of these two gives the milliseconds for one of `count` solutions.
template <Count (*Solutions)(const Board&)>
double queens(Count count) {
  const auto start = Clock::now();
  for (Count run = 0; run < count; ++run) check(Solutions({}) == 2680, "wrong count");
  return each(milliseconds_since(start), count);
}

template <Count (*Fibonacci)(int)>
double fib(Count count) {
  const auto start = Clock::now();
  for (Count run = 0; run < count; ++run) check(Fibonacci(31) == 1'346'269, "wrong number");
  return each(milliseconds_since(start), count);
}

/// `Sum(first, size)` adds up so many integers, as a tree with ten branches at each node.
template <Count (*Sum)(Count, Count)>
double skynet(Count count) {
  const auto start = Clock::now();
  check(Sum(0, count) == sum_below(count), "wrong sum");
  return milliseconds_since(start);
}

}  // namespace bench
