// The public class Scheduler, and the waiting and stopping behind run().
#include <sinew/scheduler.hpp>
#include <sinew/select.hpp>
#include <sinew/sleep.hpp>

#include "diagnostics/deadlock.hpp"
#include "diagnostics/stragglers.hpp"
#include "process/scheduler_registry.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew {
namespace {

std::vector<ProcessorStatistics> statistics_of(const detail::SchedulerState& scheduler) {
  std::vector<ProcessorStatistics> all;
  for (const detail::Processor& processor : scheduler.processors)
    all.push_back(processor.statistics());
  return all;
}

/// Step 4 of the shutdown (see runtime/scheduler/state.hpp): waits for the cancelled tasks to end.
/// Returns false if daemons outlast the grace period. After a signal, that limit holds for all
/// tasks.
bool wait_for_unwinding(detail::SchedulerState& state) {
  // A host drives its tasks itself, and a virtual second would be over at once.
  if (state.is_hosted() || time_is_virtual()) {
    state.wait_for_tasks(true);
    return true;
  }
  if (!detail::was_signalled()) state.wait_for_tasks(false);
  return select(on(detail::TaskCounter::Emptying(state.task_counter, true), [] { return true; }),
                on(after(detail::kShutdownGracePeriod), [] { return false; }));
}

}  // namespace

Scheduler::Scheduler(const Options& options) : state_(detail::SchedulerState::start(options)) {}

Scheduler::~Scheduler() {
  stop();
  // One of the scheduler's own tasks gets here by calling exit(), and cannot wait for itself. So
  // the state must outlive this handle. The scheduler registry sees to that, except for a hosted
  // scheduler, which is not listed there.
  if (state_->is_current() && state_->is_hosted()) state_.leak();
}

Scheduler& Scheduler::create(const Options& options) {
  return detail::keep_until_exit(std::make_unique<Scheduler>(options));
}

void Scheduler::join() {
  if (state_->is_current()) detail::misuse("a task cannot join its own scheduler");
  const detail::SchedulerReference state(*state_);  // exit may free this Scheduler meanwhile
  if (!state->is_from_parent_process()) state->wait_for_tasks(false);
}

void Scheduler::stop() {
  const detail::SchedulerReference state(*state_);
  if (state->is_from_parent_process()) return;
  state->begin_stop();
  if (state->is_current() || state->lifetime.left_to_exit) return;
  const Shield shield;
  if (!wait_for_unwinding(*state)) {
    if (state->lifetime.left_to_exit) return;
    detail::report_stragglers(*state, nullptr, "still waiting for them");
    state->wait_for_tasks(true);
  }
  state->finish_stop();
}

std::vector<ProcessorStatistics> Scheduler::statistics() const { return statistics_of(*state_); }

std::vector<ProcessorStatistics> statistics() {
  return statistics_of(*detail::current_or_default_scheduler());
}

Resources resources() noexcept {
  return {.task_blocks = detail::blocks_allocated(), .stacks = coro::stacks_in_use()};
}

void trim() noexcept {
  detail::reclaim_now();
  detail::trim_blocks();
  coro::trim_stacks();
}

void detail::lead() noexcept {
  auto& self = static_cast<TaskRecord&>(*this_waiter());
  self.scheduler->lifetime.leader = self.id;
  self.scheduler->lifetime.stops_when_done = true;
}

void detail::supervise(Scheduler& scheduler) {
  const Supervision supervision(scheduler);
  try {
    scheduler.join();
  } catch (...) {
    scheduler.stop();
    block_if_another_thread_exits();
    throw;
  }
  scheduler.stop();
  block_if_another_thread_exits();
}

void detail::supervise_until_exit(Scheduler& scheduler) {
  const SchedulerReference state(scheduler);
  std::exception_ptr cancellation;
  try {
    const Supervision supervision(scheduler);
    scheduler.join();
  } catch (...) {
    cancellation = std::current_exception();
  }
  state->begin_stop();
  if (const Shield shield; !state->lifetime.left_to_exit && !wait_for_unwinding(*state)) {
    state->lifetime.is_overdue = state->lifetime.left_to_exit = true;
  }
  scheduler.stop();
  block_if_another_thread_exits();
  if (cancellation) std::rethrow_exception(cancellation);
}

}  // namespace sinew
