#include "runtime/processor/io_consolidation.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// The utilisation is measured over this long, which holds dozens of requests.
constexpr Duration kSampleLength = 1ms;
constexpr int kFullyUtilised = 100;
/// Wake-ups that are further apart than this cost too little to be worth saving.
constexpr Duration kLongestWakeUpGap = 200us;
/// I/O is quick if a task waits for a descriptor this often. Behind slower requests, a task would
/// lose more by queueing than by waking a processor of its own.
constexpr Duration kQuickIo = 20us;
/// The partner is judged over at least this long, which holds several quick turns.
constexpr Duration kShortestCheck = 100us;
constexpr Duration kLongestBacklog = 1ms;
/// A term that closely follows another is twice as long, because sharing the tasks again is slow
/// for some milliseconds. With only the shortest term, `https/2` is 12% slower.
constexpr Duration kShortestTerm = 20ms;
constexpr Duration kLongestTerm = 320ms;

bool has_tasks_of_several_priorities(RunQueue& queue) noexcept {
  const RunQueue::Guard guard(queue);
  bool has_lower = false;
  queue.for_each([&](const TaskRecord& task) {
    has_lower = has_lower || task.priority.load(std::memory_order_relaxed) < queue.top_priority();
  });
  return has_lower;
}

}  // namespace

void IoConsolidation::note_idle_spell(TimePoint start, TimePoint end,
                                      bool ended_by_descriptor) noexcept {
  sample_.idle_time += end - start;
  if (ended_by_descriptor) ++sample_.wake_ups;
  const Duration length = end - sample_.began;
  if (length < kSampleLength) return;

  const std::uint32_t waits = processor_.poller.descriptor_waits();
  const Sample sample = std::exchange(sample_, {.began = end, .waits_before = waits});
  const Duration busy_time = length - sample.idle_time;
  if (length > sample.wake_ups * kLongestWakeUpGap) return;
  if (busy_time > (waits - sample.waits_before) * kQuickIo) return;
  if (!term_goes_on()) look_for_partner(static_cast<int>(kFullyUtilised * busy_time / length), end);
}

void IoConsolidation::look_for_partner(int utilisation, TimePoint time) noexcept {
  const SchedulerState& scheduler = processor_.scheduler;
  if (processor_.index >= scheduler.options.processors) return;  // the monitor added it for a need
  utilisation_ = utilisation;
  utilisation_expires_ = time + 2 * kSampleLength;
  for (Processor& other : scheduler.processors.permanent()) {
    const IoConsolidation& theirs = other.idle_loop.io_consolidation;
    const int used = theirs.utilisation_;
    if (used <= utilisation || used + utilisation > kFullyUtilised) continue;
    if (theirs.utilisation_expires_.load() < time) continue;
    utilisation_expires_ = TimePoint();  // so that nobody passes tasks to this one
    partner_ = &other;
    const bool follows_closely = time < term_ends_ + kShortestTerm;
    term_ = std::clamp(follows_closely ? 2 * term_ : Duration(), kShortestTerm, kLongestTerm);
    term_ends_ = time + term_;
    checked_at_ = time;
    partner_waits_ = other.poller.descriptor_waits();
    return;
  }
}

bool IoConsolidation::term_goes_on() noexcept {
  if (partner_ == nullptr) return false;
  const TimePoint time = steady_now();
  if (time >= term_ends_ || !partner_keeps_up(time)) partner_ = nullptr;
  return partner_ != nullptr;
}

bool IoConsolidation::partner_keeps_up(TimePoint time) noexcept {
  if (time - checked_at_ < kShortestCheck) return true;
  const Duration elapsed = time - std::exchange(checked_at_, time);
  const std::uint32_t count = partner_->poller.descriptor_waits();
  const std::uint32_t waits = count - std::exchange(partner_waits_, count);
  const auto waiting = static_cast<Duration::rep>(partner_->load().waiting);
  if (waiting == 0) return true;
  if (elapsed > waits * kQuickIo || waiting * elapsed > waits * kLongestBacklog) return false;
  if (time < next_look_at_priorities_) return true;
  next_look_at_priorities_ = time + kLongestBacklog;
  return !has_tasks_of_several_priorities(partner_->queue);
}

void IoConsolidation::pass_on_tasks() noexcept {
  if (!term_goes_on()) return;
  // Tasks of different priorities would starve one another on one processor.
  const std::uint8_t priority = partner_->loop.recent_priority();
  TaskList tasks;
  processor_.give_up_chosen(tasks, [&](const TaskRecord& task) {
    return task.priority == priority ? Choice::take : Choice::leave;
  });
  drain(tasks, [&](TaskRecord& task) { partner_->inbox.send(task); });
}

}  // namespace sinew::detail
