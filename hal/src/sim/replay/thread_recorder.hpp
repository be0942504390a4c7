// Records a program's threads for a replay: their states, their messages and what they print.
#pragma once

#include <mutex>

#include "sim/replay/budgets.hpp"
#include "sim/replay/tracks.hpp"

namespace sinew::hal::sim {

class ThreadRecorder final : public Timeline {
 public:
  /// Times count from `start`.
  explicit ThreadRecorder(TimePoint start) : start_(start) {}

  void set_state(std::string_view thread, State state, std::string_view detail) override;
  void add_message(std::string_view from, std::string_view to, std::string_view text) override;
  void add_output(std::string_view thread, std::string_view text) override;

  /// Members of a JSON object, each with a comma after it.
  [[nodiscard]] std::string json_members() const;

 private:
  /// A state, which lasts until the thread's next span begins.
  struct Span {
    Duration start;
    State state;
    /// As JSON. It is `null` for a *mixed* span, which stands for several short ones and has the
    /// state that took most of their time.
    std::string detail;
  };
  struct Lane {
    std::string thread;
    std::vector<Span> spans{};
  };

  /// Its index, or -1 if there are too many threads to show this one.
  int lane_of(std::string_view thread);
  void append(std::vector<Span>& spans, Span span);
  void mix_short_spans(std::vector<Span>& spans);

  const TimePoint start_;
  mutable std::mutex mutex_;  // guards the rest
  std::vector<Lane> lanes_;
  bool has_more_threads_ = false;
  std::size_t span_bytes_ = 0;
  /// Spans shorter than this are mixed when the budget is used up.
  Duration resolution_ = std::chrono::milliseconds(20);
  Log messages_{budget::kMessages};
  Log output_{budget::kOutput};
};

}  // namespace sinew::hal::sim
