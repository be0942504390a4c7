#include "processor/thief.hpp"

#include "core/core.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// Longer than a task takes to park after waking its partner.
constexpr Duration kWatch = 2us;
/// The victim waits while the thief walks its queue, at a cache miss a task.
constexpr std::size_t kLargestTheft = 256;
/// What a theft costs both sides in lost bias, and each of its tasks in cache misses.
constexpr Duration kCostOfTheft = 100us;
constexpr Duration kCostOfTask = 1200ns;
constexpr Duration kShortestNap = 20us;
/// The most that a ready task waits for an idle processor.
constexpr Duration kLongestNap = 320us;
/// Others who switch more often than this would spend much of their time waking a sleeper.
constexpr Duration kBustlingSwitch = 10us;
/// Time to fill a large channel while its lock is still unbiased.
constexpr Duration kBustlingSwitchInTruce = 50us;
constexpr std::uint64_t kSwitchesToJudge = 4;

}  // namespace

Thief::Thief(Processor& self) : self_(self), possible_rivals_(truce_.possible_rivals()) {}

Thief::Finding Thief::search(TimePoint time, TaskList& stolen) noexcept {
  const bool in_truce = truce_.holds(time);
  const Core& core = self_.core();
  const std::size_t count = core.processor_count();
  const std::size_t offset = random_below(static_cast<std::uint32_t>(count));
  Finding finding = Finding::quiet;
  bool has_spared = false;
  std::uint64_t switches = 0;
  for (std::size_t step = 0; step < count; ++step) {
    Processor& victim = core.processor((offset + step) % count);
    if (&victim == &self_) continue;
    switches += victim.switches();
    // Asked outside a truce too, so that the next one does not go by the distant past.
    if (deserves_truce(victim, time) && in_truce) {
      has_spared = true;
      continue;
    }
    const Glance glance = victim.glance();
    if (glance.waiting == 0 || victim.attention().has(Attention::kIdle)) continue;
    finding = examine(victim, glance, stolen);
    if (finding == Finding::tasks) return finding;
  }
  const bool is_bustling = all_others_.is_quick(switches, time, kBustlingSwitch).value_or(false);
  return is_bustling || has_spared ? Finding::bustle : finding;
}

Thief::Finding Thief::examine(Processor& victim, Glance before, TaskList& stolen) noexcept {
  const TimePoint until = steady_now() + kWatch;
  while (steady_now() < until) {
    if (self_.attention().has(Attention::kWork)) return Finding::quiet;
    relax();
  }
  const Glance after = victim.glance();
  const bool computing = after == before;
  if (!computing && (after.waiting < 2 || owes_nap_)) return Finding::bustle;
  const std::size_t count = victim.surrender(kLargestTheft, true, stolen);
  if (count == 0) return Finding::bustle;
  if (computing) {
    nap_ = {};
  } else {
    pays_at_ = steady_now() + kCostOfTheft + kCostOfTask * static_cast<int>(count);
  }
  return Finding::tasks;
}

bool Thief::deserves_truce(const Processor& victim, TimePoint time) noexcept {
  if (victim.index() >= possible_rivals_.size()) return false;
  Tally& tally = possible_rivals_[victim.index()];
  return tally.is_quick(victim.switches(), time, kBustlingSwitchInTruce).value_or(true);
}

std::optional<bool> Thief::Tally::is_quick(std::uint64_t switches, TimePoint time,
                                           Duration slowest) noexcept {
  const std::uint64_t count = switches - counted_switches_;
  const auto elapsed = static_cast<std::uint64_t>((time - counted_at_) / slowest);
  if (count < kSwitchesToJudge && elapsed < kSwitchesToJudge) return std::nullopt;
  counted_switches_ = switches;
  counted_at_ = time;
  return count > elapsed;
}

Duration Thief::next_nap() noexcept {
  owes_nap_ = false;
  return nap_ = std::clamp(nap_ * 2, kShortestNap, kLongestNap);
}

void Thief::note_idle(TimePoint time) noexcept {
  if (pays_at_ == TimePoint::min()) return;
  owes_nap_ = time < std::exchange(pays_at_, TimePoint::min());
  if (!owes_nap_) nap_ = {};
}

void Thief::note_sleep() noexcept {
  owes_nap_ = false;
  nap_ = {};
}

}  // namespace sinew::detail
