#include "processor/truce.hpp"

#include "core/core.hpp"
#include "lock/tussle.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// Long enough to outlast the unbiased spell that follows any theft.
constexpr Duration kTrial = 400us;
/// The rival needs about half of it to get the tasks into its cache.
constexpr Duration kExperiment = 2 * kTrial;
constexpr Duration kShortestTruce = 2 * kTrial;
/// Several trials may pass before the same work is under suspicion again.
constexpr Duration kRelapse = 12 * kTrial;
/// These make the trials between truces, and experiments that fail, a small part of the time.
constexpr Duration kLongestTruce = 64 * kTrial;
constexpr Duration kBetweenExperiments = 64 * kTrial;
/// Handovers from several processors in turn give no lead like this.
constexpr int kClearLead = 16;
/// Slower tasks do enough work to pay for moving, and their switches are no measure of it.
constexpr Duration kQuickSwitch = 1us;
/// Beyond the noise in so short a measurement.
constexpr float kClearGain = 0.8F;

}  // namespace

Processor* Truce::consider(TimePoint time) noexcept {
  if (time - trial_began_ < kTrial) return nullptr;
  const Duration trial = time - std::exchange(trial_began_, time);
  const Tussle::Losses losses = take_tussle_losses();
  if (holds(time) && to_beat_) return nullptr;

  const bool is_suspect = losses.lead >= kClearLead && 32 * losses.time >= trial;
  const Processor* const before =
      std::exchange(rival_, is_suspect ? find_rival(losses.rival) : nullptr);
  if (rival_ == nullptr) return nullptr;
  const Pace shared = measure_pace(time);
  if (3 * losses.time >= trial) {
    if (time >= until_) begin(time);
  } else if (rival_ == before && shared < kQuickSwitch && time >= next_experiment_) {
    to_beat_ = kClearGain * shared;
    experiment_until_ = time + kExperiment;
  } else {
    return nullptr;
  }
  return rival_;
}

bool Truce::holds(TimePoint time) noexcept {
  if (to_beat_ && time >= experiment_until_) {
    if (const auto to_beat = *to_beat_; measure_pace(time) < to_beat) {
      begin(time);
    } else {
      next_experiment_ = time + kBetweenExperiments;
    }
    to_beat_.reset();
    rival_ = nullptr;
  }
  return to_beat_ || time < until_;
}

void Truce::begin(TimePoint time) noexcept {
  length_ = time - until_ < kRelapse ? std::clamp(4 * length_, kShortestTruce, kLongestTruce)
                                     : kShortestTruce;
  until_ = time + length_;
}

/// Only an earlier one, so that two cannot swap their tasks, and never one that could retire.
std::size_t Truce::possible_rivals() const noexcept {
  return std::min(self_.index(), self_.core().options.processors);
}

Processor* Truce::find_rival(std::uint16_t bias_index) const noexcept {
  for (std::size_t index = 0; index < possible_rivals(); ++index) {
    Processor& other = self_.core().processor(index);
    if (other.bias_index() != bias_index) continue;
    if (!other.stuck && other.recent_priority() == self_.recent_priority()) return &other;
  }
  return nullptr;
}

Truce::Pace Truce::measure_pace(TimePoint time) noexcept {
  const std::uint64_t switches = self_.switches() + rival_->switches();
  const std::uint64_t count = switches - std::exchange(counted_switches_, switches);
  return Pace(time - std::exchange(counted_at_, time)) / static_cast<float>(count + 1);
}

}  // namespace sinew::detail
