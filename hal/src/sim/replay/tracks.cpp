// Keeps a replay's lists within their budgets, and writes them as JSON.
#include "sim/replay/tracks.hpp"

#include <cmath>
#include <sinew/hal/text.hpp>
#include <utility>

#include "sim/json_text.hpp"

namespace sinew::hal::sim {

Row& Row::number(double value) { return raw(std::to_string(std::llround(value))); }

Row& Row::text(std::string_view value, std::size_t limit) {
  return raw(json_text(shortened(value, limit)));
}

Row& Row::raw(std::string_view json) {
  if (json_.size() > 1) json_ += ',';
  json_ += json;
  return *this;
}

void Track::add(Duration time, std::string json) {
  append({time, std::move(json)});
  while (bytes_ > budget_ && samples_.size() > 2) {
    period_ *= 2;
    bytes_ = 0;
    for (Sample& sample : std::exchange(samples_, {})) append(std::move(sample));
  }
}

void Track::append(Sample sample) {
  if (samples_.size() > 1 && share_a_period(samples_.back().time, sample.time)) {
    bytes_ -= cost(samples_.back());
    samples_.pop_back();
  }
  bytes_ += cost(sample);
  samples_.push_back(std::move(sample));
}

std::string Track::json() const {
  Row all;
  for (const Sample& sample : samples_) all.raw(sample.json);
  return all.json();
}

void Log::add(std::string json) {
  const std::size_t cost = json.size() + 1;
  if (last_.empty() && omitted_ == 0 && first_bytes_ + cost <= half_budget_) {
    first_bytes_ += cost;
    return first_.push_back(std::move(json));
  }
  last_.push_back(std::move(json));
  for (last_bytes_ += cost; last_bytes_ > half_budget_; last_.pop_front(), ++omitted_) {
    last_bytes_ -= last_.front().size() + 1;
  }
}

std::string Log::json() const {
  Row all;
  for (const std::string& row : first_) all.raw(row);
  for (const std::string& row : last_) all.raw(row);
  return R"({"rows":)" + all.json() + R"(,"gap":)" + std::to_string(first_.size()) +
         R"(,"omitted":)" + std::to_string(omitted_) + '}';
}

}  // namespace sinew::hal::sim
