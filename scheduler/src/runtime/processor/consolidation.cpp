#include "runtime/processor/consolidation.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// Contention is judged over this long, which outlasts the unbiased spell that follows any steal.
constexpr Duration kSample = 400us;
/// What a handover, an unbiased acquisition and a pause in a spin are taken to cost the tasks that
/// share the lock. They are consolidated if these add up to the whole sample. Each is at least
/// twice the real cost, since a second core gains nothing once half of its time goes on sharing.
/// Tasks with 200 ns of work between locks (`rwlocks`, `app_cache`) still gain, and stay apart.
constexpr Duration kCostOfHandover = 150ns;
constexpr Duration kCostOfUnbiased = 25ns;
constexpr Duration kCostOfPause = 100ns;
/// A steal alone makes many acquisitions unbiased, but few locks change hands: up to 32 in
/// `skynet`.
constexpr std::uint32_t kFewestHandovers = 40;
/// Long enough that the sample between two such spells is a small part of the time.
constexpr Duration kSpareFor = 20ms;

}  // namespace

void Consolidation::consider(TimePoint time) noexcept {
  if (time - sample_began_ < kSample) return;
  const Duration sample = time - std::exchange(sample_began_, time);
  const Contention contention = std::exchange(this_thread().contention, {});
  const Duration cost = contention.handovers * kCostOfHandover +
                        contention.unbiased_acquisitions * kCostOfUnbiased +
                        contention.pauses * kCostOfPause;
  // Many processors that share a lock still beat one until nearly all their time goes on that, so
  // the limit doubles if the rival keeps changing. Without this, `fan_out` is twice as slow on 64.
  const bool is_contended =
      contention.handovers >= kFewestHandovers &&
      cost >= sample + sample * contention.rival_changes / contention.handovers;
  // One sample is not enough: tasks that have just been released by one gate also contend briefly.
  if (!std::exchange(was_contended_, is_contended) || !is_contended) return;

  const std::uint8_t priority = processor_.loop.recent_priority();
  for (Processor& rival : processor_.scheduler.processors.permanent()) {
    if (!may_be_rival(rival) || rival.thread.bias.index() != contention.last_rival) continue;
    if (rival.stuck || rival.loop.recent_priority() != priority) return;
    spares_until_ = time + kSpareFor;
    TaskList tasks;
    processor_.give_up_chosen(tasks, [&](const TaskRecord& task) {
      if (task.priority < priority) return Choice::stop;
      return task.priority == priority ? Choice::take : Choice::leave;
    });
    drain(tasks, [&](TaskRecord& task) { rival.inbox.send(task); });
  }
}

bool Consolidation::spares(const Processor& victim, TimePoint time) const noexcept {
  return time < spares_until_ && may_be_rival(victim);
}

void Consolidation::note_long_turns(TimePoint since) noexcept {
  // At first the turns are long only because the locks are not biased yet.
  const TimePoint consolidated_at = spares_until_ - kSpareFor;
  if (since >= consolidated_at + kSample) spares_until_ = {};
}

bool Consolidation::may_be_rival(const Processor& other) const noexcept {
  return other.index < std::min(processor_.index, processor_.scheduler.options.processors);
}

}  // namespace sinew::detail
