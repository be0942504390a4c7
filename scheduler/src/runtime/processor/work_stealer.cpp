#include "runtime/processor/work_stealer.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// How long a victim is watched: longer than a task takes to park after waking its partner.
constexpr Duration kWatch = 2us;
/// A victim that makes a single switch may be just beginning to compute, as at the end of a join,
/// and is watched again. Without that, parallel loops of 40 µs, one after another, are a third
/// slower.
constexpr int kMostWatches = 2;
/// The victim waits while the stealer walks its queue, at one cache miss for each task.
constexpr std::size_t kLargestSteal = 256;
/// What a steal costs both sides in revoked locks, and each of its tasks in cache misses.
constexpr Duration kCostOfSteal = 100us;
constexpr Duration kCostOfTask = 1200ns;
constexpr Duration kShortestNap = 20us;
/// The most that a ready task waits for an idle processor.
constexpr Duration kLongestNap = 320us;
/// Processors that switch more often than this would spend much of their time waking a sleeper.
constexpr Duration kQuickSwitch = 10us;
/// Tasks whose turns are longer than this do more than talk, and are worth sharing again.
constexpr Duration kSlowSwitch = 50us;
/// Fewer switches than this, in less time than they would take, say nothing of the rate.
constexpr std::uint64_t kSwitchesToJudge = 4;

}  // namespace

WorkStealer::Finding WorkStealer::search(TimePoint time, TaskList& stolen) noexcept {
  const ProcessorSet& processors = processor_.scheduler.processors;
  const std::size_t count = processors.size();
  const std::size_t offset = random_below(static_cast<std::uint32_t>(count));
  Finding finding = Finding::quiet;
  std::uint64_t switches = 0;
  for (std::size_t step = 0; step < count; ++step) {
    Processor& victim = processors[(offset + step) % count];
    if (&victim == &processor_) continue;
    const std::optional<LoadSnapshot> published = victim.published_load.at(time);
    const LoadSnapshot load = published ? *published : victim.load();
    switches += load.switches;
    if ((!published && load.waiting == 0) || victim.flags.has(ProcessorFlags::kIdle)) continue;
    finding = published && is_keeping_up(load) ? Finding::busy : examine(victim, time, stolen);
    if (finding == Finding::tasks) return finding;
  }
  return others_are_quick(switches, time) ? Finding::busy : finding;
}

WorkStealer::Finding WorkStealer::examine(Processor& victim, TimePoint time,
                                          TaskList& stolen) noexcept {
  if (processor_.consolidation.spares(victim, time)) return Finding::busy;
  if (processor_.idle_loop.io_consolidation.spares(victim)) return Finding::busy;
  LoadSnapshot before{};
  LoadSnapshot after = victim.load();
  for (int watches = 0; watches < kMostWatches; ++watches) {
    for (const TimePoint until = steady_now() + kWatch; steady_now() < until; relax()) {
      if (processor_.flags.has(ProcessorFlags::kWork)) return Finding::quiet;
    }
    before = std::exchange(after, victim.load());
    if (after.switches - before.switches != 1) break;
  }
  const bool is_computing = after == before;
  if (!is_computing && is_keeping_up(after)) return Finding::busy;
  const std::size_t count =
      victim.give_up(std::min(kLargestSteal, (after.waiting + 1) / 2), stolen);
  if (count == 0) return Finding::busy;
  if (is_computing) {
    nap_ = {};
  } else {
    pays_at_ = steady_now() + kCostOfSteal + kCostOfTask * static_cast<int>(count);
  }
  return Finding::tasks;
}

bool WorkStealer::others_are_quick(std::uint64_t switches, TimePoint time) noexcept {
  const std::uint64_t made = switches - std::min(switches, counted_switches_);
  const auto fitting = static_cast<std::uint64_t>((time - counted_at_) / kQuickSwitch);
  if (made < kSwitchesToJudge && fitting < kSwitchesToJudge) return false;
  const bool are_slow = made * (kSlowSwitch / kQuickSwitch) < fitting;
  if (are_slow) processor_.consolidation.note_long_turns(counted_at_);
  counted_switches_ = switches;
  counted_at_ = time;
  return made > fitting;
}

Duration WorkStealer::next_nap() noexcept {
  must_nap_first_ = false;
  return nap_ = std::clamp(nap_ * 2, kShortestNap, kLongestNap);
}

void WorkStealer::note_idle(TimePoint time) noexcept {
  if (pays_at_ == TimePoint::min()) return;
  must_nap_first_ = time < std::exchange(pays_at_, TimePoint::min());
  if (!must_nap_first_) nap_ = {};
}

void WorkStealer::note_sleep() noexcept {
  must_nap_first_ = false;
  nap_ = {};
}

}  // namespace sinew::detail
