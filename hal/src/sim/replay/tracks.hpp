// The lists that a replay is made of. Their entries are rows of JSON, and each list keeps within
// its budget of bytes however many it is given.
#pragma once

#include <deque>
#include <sinew/clock.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sinew::hal::sim {

/// The page counts time in these units. A bus call takes five.
using ReplayTime = std::chrono::duration<std::int64_t, std::ratio<1, 10'000>>;

/// Builds a JSON array.
class Row {
 public:
  Row() = default;
  /// One that begins with a time.
  explicit Row(Duration time) { raw(std::to_string(std::chrono::floor<ReplayTime>(time).count())); }

  /// Rounded to a whole one.
  Row& number(double value);
  /// Cut to `limit` bytes.
  Row& text(std::string_view value, std::size_t limit);
  Row& raw(std::string_view json);
  [[nodiscard]] std::string json() const { return json_ + ']'; }

 private:
  std::string json_ = "[";
};

/// Samples of something that changes, at most one to each *period* of time. When they outgrow the
/// budget, the period doubles. The first and the last are always kept.
class Track {
 public:
  /// Each sample counts `surcharge` bytes more than it has.
  Track(std::size_t budget, Duration period, std::size_t surcharge = 0)
      : budget_(budget), period_(period), surcharge_(surcharge) {}

  [[nodiscard]] Duration period() const { return period_; }
  [[nodiscard]] bool share_a_period(Duration a, Duration b) const {
    return a / period_ == b / period_;
  }
  /// It replaces the last sample if that is of the same period.
  void add(Duration time, std::string json);
  [[nodiscard]] std::string json() const;

 private:
  struct Sample {
    Duration time;
    std::string json;
  };

  void append(Sample sample);
  [[nodiscard]] std::size_t cost(const Sample& sample) const {
    return sample.json.size() + 1 + surcharge_;
  }

  const std::size_t budget_;
  Duration period_;
  const std::size_t surcharge_;
  std::vector<Sample> samples_;
  std::size_t bytes_ = 0;
};

/// Things that have happened. When they outgrow the budget, those in the middle are left out.
class Log {
 public:
  explicit Log(std::size_t budget) : half_budget_(budget / 2) {}

  void add(std::string json);
  /// An object: `rows`, and how many are `omitted` before the row at the index `gap`.
  [[nodiscard]] std::string json() const;

 private:
  const std::size_t half_budget_;
  std::vector<std::string> first_;
  std::deque<std::string> last_;
  std::size_t first_bytes_ = 0;
  std::size_t last_bytes_ = 0;
  std::uint64_t omitted_ = 0;
};

}  // namespace sinew::hal::sim
