#include "runtime/reclaim/sweep.hpp"

#include "runtime/reclaim/large_rings.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// How long a slice may keep a processor from its tasks and timers, and the gap between two.
constexpr Duration kSlice = 50us;
constexpr Duration kGap = 50us;
/// Long rounds are further apart, by this factor, which bounds their share of CPU time.
constexpr int kPausePerWork = 30;
/// One round to mark what is unused, and one to free it.
constexpr int kRoundsAfterActivity = 2;

/// The stack pool and the channels are shared by all schedulers, so only one round in each period
/// may visit them. Otherwise the rounds of several schedulers could follow each other so closely
/// that memory in regular use would seem idle.
constinit std::atomic<TimePoint> next_shared_round{};

bool claim_shared_round() noexcept {
  const TimePoint time = steady_now();
  TimePoint due = next_shared_round;
  return time >= due && next_shared_round.compare_exchange_strong(due, time + kSweepPeriod);
}

}  // namespace

TimePoint Sweep::advance() noexcept {
  if (is_claimed_.exchange(true)) return steady_now() + kSweepPeriod;
  const TimePoint next = run_slice();
  is_claimed_ = false;
  return next;
}

TimePoint Sweep::run_slice() noexcept {
  const TimePoint start = steady_now();
  if (stage_ == Stage::between_rounds && start >= next_round_) begin_round();
  while (stage_ != Stage::between_rounds) {
    step();
    if (const TimePoint time = steady_now(); time - start >= kSlice) {
      pause_ += kPausePerWork * std::min(time - start, 2 * kSlice);  // more is a preemption
      return time + kGap;
    }
  }
  return rounds_left_ > 0 || has_activity_ ? next_round_ : TimePoint::max();
}

void Sweep::begin_round() noexcept {
  if (has_activity_.exchange(false)) rounds_left_ = kRoundsAfterActivity;
  if (rounds_left_ == 0) return;
  --rounds_left_;
  stage_ = Stage::parked_stacks;
  next_processor_ = 0;
  tls_blocks_ = coro::Ageing::in_progress;
  pause_ = {};
}

void Sweep::step() noexcept {
  if (stage_ == Stage::pooled_stacks) {
    const coro::Ageing stacks = coro::age_stacks();
    if (stacks == coro::Ageing::in_progress) return;
    end_round(shrink_large_rings(/*at_once=*/false) || stacks == coro::Ageing::needs_another_round);
  } else if (next_processor_ < scheduler_.processors.size()) {
    const auto visit = [this](TaskRecord& task) { shrinker_.shrink_if_idle(task); };
    if (!scheduler_.processors[next_processor_].tasks.visit_next(visit)) ++next_processor_;
  } else if (tls_blocks_ == coro::Ageing::in_progress) {
    tls_blocks_ = scheduler_.tls_pool.age();
  } else if (claim_shared_round()) {
    stage_ = Stage::pooled_stacks;
  } else {
    // Another scheduler has visited them, but perhaps before these tasks freed their stacks.
    end_round(true);
  }
}

void Sweep::end_round(bool needs_another) noexcept {
  stage_ = Stage::between_rounds;
  needs_another = needs_another || tls_blocks_ == coro::Ageing::needs_another_round;
  if (needs_another) rounds_left_ = std::max(rounds_left_, 1);
  next_round_ = steady_now() + std::max(kSweepPeriod, pause_);
}

}  // namespace sinew::detail
