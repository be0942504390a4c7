// Each thread has a *lane* of spans. A control loop adds 200 of them a second, so in a long run the
// short ones are mixed into longer ones, and only waits that would be visible stay as they were.
#include "sim/replay/thread_recorder.hpp"

#include <algorithm>
#include <array>
#include <sinew/hal/text.hpp>
#include <utility>

#include "sim/json_text.hpp"

namespace sinew::hal::sim {
namespace {

/// More would not fit on several screens.
constexpr std::size_t kMostLanes = 64;
/// Of a name, a detail or a message, and of one print.
constexpr std::size_t kLongestWord = 60;
constexpr std::size_t kLongestPrint = 2000;
/// What a span takes besides its detail, at the end of a run of 100 years.
constexpr std::size_t kSpanBytes = 20;
constexpr std::size_t kStates = static_cast<std::size_t>(Timeline::State::ended) + 1;

}  // namespace

void ThreadRecorder::set_state(std::string_view thread, State state, std::string_view detail) {
  const std::lock_guard lock(mutex_);
  const int lane = lane_of(thread);
  if (lane < 0) return;
  append(lanes_[static_cast<std::size_t>(lane)].spans,
         {now() - start_, state, json_text(shortened(detail, kLongestWord))});
  if (span_bytes_ <= budget::kThreadStates) return;
  // Half of the budget is freed, so that this is seldom needed.
  for (;; resolution_ *= 2) {
    span_bytes_ = 0;
    for (Lane& one : lanes_) mix_short_spans(one.spans);
    if (span_bytes_ <= budget::kThreadStates / 2) return;
  }
}

void ThreadRecorder::add_message(std::string_view from, std::string_view to,
                                 std::string_view text) {
  const std::lock_guard lock(mutex_);
  Row row(now() - start_);
  messages_.add(row.number(lane_of(from)).number(lane_of(to)).text(text, kLongestWord).json());
}

void ThreadRecorder::add_output(std::string_view thread, std::string_view text) {
  const std::lock_guard lock(mutex_);
  output_.add(Row(now() - start_).number(lane_of(thread)).text(text, kLongestPrint).json());
}

int ThreadRecorder::lane_of(std::string_view thread) {
  auto found = std::ranges::find(lanes_, thread, &Lane::thread);
  if (found == lanes_.end() && lanes_.size() == kMostLanes) {
    has_more_threads_ = true;
    return -1;
  }
  if (found == lanes_.end()) found = lanes_.insert(found, {std::string(thread)});
  return static_cast<int>(found - lanes_.begin());
}

// In virtual time a state may last no time at all, and is then left out.
void ThreadRecorder::append(std::vector<Span>& spans, Span span) {
  if (!spans.empty() && spans.back().start == span.start) {
    span_bytes_ -= kSpanBytes + spans.back().detail.size();
    spans.pop_back();
  }
  if (!spans.empty() && spans.back().state == span.state && spans.back().detail == span.detail)
    return;
  span_bytes_ += kSpanBytes + span.detail.size();
  spans.push_back(std::move(span));
}

void ThreadRecorder::mix_short_spans(std::vector<Span>& spans) {
  std::vector<Span> old = std::exchange(spans, {});
  const auto is_short = [&](std::size_t from, std::size_t to) {
    return to < old.size() && old[to].start - old[from].start < resolution_;
  };
  for (std::size_t first = 0, end = 0; first < old.size(); first = end) {
    end = first + 1;
    while (is_short(first, end) && is_short(end, end + 1)) ++end;
    Span span = std::move(old[first]);
    if (end > first + 1) {
      std::array<Duration, kStates> times{};
      for (std::size_t i = first; i < end; ++i) {
        times.at(static_cast<std::size_t>(old[i].state)) += old[i + 1].start - old[i].start;
      }
      span = {span.start, static_cast<State>(std::ranges::max_element(times) - times.begin()),
              "null"};
    }
    append(spans, std::move(span));
  }
}

std::string ThreadRecorder::json_members() const {
  const std::lock_guard lock(mutex_);
  Row lanes;
  for (const Lane& lane : lanes_) {
    Row spans;
    for (const auto& [start, state, detail] : lane.spans) {
      spans.raw(Row(start).number(static_cast<int>(state)).raw(detail).json());
    }
    lanes.raw(Row().text(lane.thread, kLongestWord).raw(spans.json()).json());
  }
  return R"("lanes":)" + lanes.json() + R"(,"hasMoreThreads":)" +
         (has_more_threads_ ? "true" : "false") + R"(,"messages":)" + messages_.json() +
         R"(,"output":)" + output_.json() + ',';
}

}  // namespace sinew::hal::sim
