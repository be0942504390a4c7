#include "runtime/fork_join/thief.hpp"

#include <sinew/cancel.hpp>

#include "runtime/fork_join/region.hpp"
#include "runtime/processor/switch.hpp"
#include "runtime/wait/deadline.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {

/// What a dump shows as a thief's callable.
struct StolenBodies {};

constinit const TaskType Thief::kType{
    .call = [](TaskRecord& task) { return static_cast<Thief&>(task).run(), true; },
    // One that could not be given a stack fails the call, whose bodies may be waiting for it.
    .destroy_callable =
        [](TaskRecord& task) noexcept {
          auto& thief = static_cast<Thief&>(task);
          if (thief.has_begun || !thief.region.steal(thief)) return;
          thief.region.finish(thief, std::current_exception());
        },
    .destroy_result = nullptr,
    .signature = Snapshot<std::tuple<StolenBodies>>::kSignature,
    .record_size = sizeof(Thief)};

Thief::Thief(Region& robbed) noexcept
    : TaskRecord(kType, size_class_for(sizeof(Thief))), region(robbed) {}

Thief& Thief::make(Region& region, const TaskRecord& model, std::uint8_t priority) {
  Thief& thief = *new (allocate_block(size_class_for(sizeof(Thief)), sizeof(Thief))) Thief(region);
  thief.scheduler = model.scheduler;
  thief.is_task = thief.movable = true;
  thief.daemon = model.daemon;
  thief.stack_size = model.stack_size;
  thief.origin = model.origin;
  thief.base_priority.store(priority, std::memory_order_relaxed);
  thief.priority.store(priority, std::memory_order_relaxed);
  return thief;
}

bool Thief::is_on_standby(const TaskRecord& task) noexcept {
  return task.type == &kType && !static_cast<const Thief&>(task).has_begun;
}

// Unlike other tasks it is admitted during a shutdown too, since its bodies are the caller's work.
void Thief::launch() noexcept {
  daemon = daemon && scheduler->task_counter.admit(/*daemon=*/true);
  if (!daemon) return launch_here(*this_processor(), *this);
  id = reserve_task_ids(1);
  make_ready(*this, Place::back);
}

bool Thief::take_back() noexcept {
  Processor& processor = *this_processor();
  {
    const RunQueue::Guard guard(processor.queue);
    if (!processor.queue.holds(*this) || has_begun) return false;
    processor.queue.dismiss(*this);
    processor.slots.take_over(*this);
  }
  if (daemon) scheduler->task_counter.release_daemon();
  // A dump may have found it in the queue, and taken a reference.
  outcome.store(TaskOutcome::cancelled, std::memory_order_relaxed);
  release(*this);
  return true;
}

void Thief::stop(CancelReason reason, Wakeups& wakeups) noexcept {
  frame_.reason.store(reason, std::memory_order_relaxed);
  frame_.expired.store(true, std::memory_order_relaxed);
  cancel(*this, reason, wakeups);  // as a whole too, for what follows the task's cancellation
}

void Thief::run() noexcept {
  has_begun = true;
  if (!region.steal(*this)) return;
  std::exception_ptr failure;
  try {
    run_share();
  } catch (...) {
    failure = std::current_exception();
  }
  destroy_locals(*this);  // before the call returns
  region.finish(*this, std::move(failure));
}

void Thief::run_share() {
  const ForkContext& given = region.context();
  std::optional<Shield> shield;
  if (given.is_shielded) shield.emplace();
  std::optional<Deadline> deadline;
  if (given.deadline) deadline.emplace(*given.deadline);
  frame_.outer = std::exchange(frames, &frame_);
  const auto leave = [](Thief* self) { self->frames = self->frame_.outer; };
  const std::unique_ptr<Thief, decltype(leave)> leaver(this);
  try {
    if (given.locals != nullptr) inherit_locals(*given.locals, *this);
    given.float_mode.restore();
    check_alert(*this);
    result = Region::run(*this, victim->job, share, given.float_mode);
  } catch (...) {
    // As in a task of its own, an exception that follows from a cancellation is no failure.
    const bool was_interrupted = call_failed || (deadline && deadline->interrupted);
    if (was_interrupted && may_follow_from_cancellation()) throw Cancelled{};
    throw;
  }
}

}  // namespace sinew::detail
