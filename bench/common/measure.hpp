// What the C++ sides share, so that they do the same work. go/measure.go mirrors it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace bench {

using Count = std::int64_t;
using Clock = std::chrono::steady_clock;

inline constexpr std::size_t kStackSize = std::size_t{64} << 10;

/// A mutex and its counter in one cache line, as Go's struct has them.
template <class Mutex>
struct alignas(64) Guarded {
  Mutex mutex;
  Count total = 0;
};

/// Clean-up for a cancelled task to run, as Go's `defer` would.
class CountsExit {
 public:
  explicit CountsExit(std::atomic<Count>& exits) : exits_(&exits) {}
  CountsExit(const CountsExit&) = delete;
  CountsExit& operator=(const CountsExit&) = delete;
  ~CountsExit() { ++*exits_; }

 private:
  std::atomic<Count>* exits_;
};

/// Ends the program with `problem` unless the result is right.
void check(bool right, const char* problem);

/// About so much arithmetic. The result depends only on the argument, but the compiler cannot tell.
std::uint64_t compute_nanoseconds(int nanoseconds);
inline std::uint64_t compute(int microseconds) { return compute_nanoseconds(microseconds * 1000); }

/// The same numbers on every side, from Knuth's MMIX generator.
class Random {
 public:
  explicit Random(Count seed) : state_(static_cast<std::uint64_t>(seed) * 0x9e3779b97f4a7c15) {}

  /// From 0 to `limit` - 1.
  template <class Number>
  Number below(Number limit) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<Number>((state_ >> 32) * static_cast<std::uint64_t>(limit) >> 32);
  }

 private:
  std::uint64_t state_;
};

/// Keeps the thread busy until then.
void spin_until(Clock::time_point deadline);

/// From 1 to 10 ms, scattered.
std::chrono::microseconds sleep_length(Count task, Count round);

double nanoseconds_since(Clock::time_point start);
double microseconds_since(Clock::time_point start);
double milliseconds_since(Clock::time_point start);

/// Nanoseconds for each of `count` operations.
inline double each(double nanoseconds, Count count) {
  return nanoseconds / static_cast<double>(count);
}

/// A percentile of delays. None may be negative, as that would be a wait that ended early.
double percentile(std::vector<double> delays, std::size_t percent);

/// Raises the limit on descriptors as far as it goes, as Go does by itself.
void allow_many_descriptors();

double resident_bytes();
double peak_mib();

/// 0 + 1 + ... + (count - 1).
constexpr Count sum_below(Count count) { return count * (count - 1) / 2; }

/// A message that carries `i % 16`: the number itself, or a string of that length.
template <class T>
T message_of(Count i) {
  if constexpr (std::is_same_v<T, std::string>) {
    return std::string("fifteen letters", static_cast<std::size_t>(i % 16));
  } else {
    return i % 16;
  }
}
inline Count number_in(Count message) { return message; }
inline Count number_in(const std::string& message) { return std::ssize(message); }
/// What the first `count` such messages come to.
constexpr Count sum_of_messages(Count count) {
  return count / 16 * sum_below(16) + sum_below(count % 16);
}

/// Calls `Yield` from `Depth` calls down, through code that differs for each `Site`. Returns
/// `Depth * Site`.
template <void (*Yield)(), int Site, int Depth>
[[gnu::noinline]] Count yield_from() {
  Count below = 0;
  if constexpr (Depth == 1) {
    Yield();
  } else {
    below = yield_from<Yield, Site, Depth - 1>();
  }
  asm volatile("" : "+r"(below));  // so that no call becomes a tail call
  return below + Site;
}

}  // namespace bench
