#include <sinew/scheduler.hpp>

#include "core/core.hpp"
#include "dump/deadlock.hpp"
#include "dump/stragglers.hpp"
#include "program/registry.hpp"

namespace sinew {
namespace {

std::vector<ProcessorStatistics> statistics_of(const detail::Core& core) {
  std::vector<ProcessorStatistics> all;
  for (const detail::Processor& processor : core.processors())
    all.push_back(processor.statistics());
  return all;
}

}  // namespace

Scheduler::Scheduler(const Options& options) : core_(detail::Core::start(options)) {}

Scheduler::~Scheduler() {
  stop();
  // Its own task gets here by calling exit(), and cannot be waited for. The exit handler has a
  // reference of its own with which to finish, except to a hosted scheduler.
  if (core_->is_current() && core_->is_hosted()) core_.leak();
}

Scheduler& Scheduler::create(const Options& options) {
  return detail::keep_until_exit(std::make_unique<Scheduler>(options));
}

void Scheduler::join() {
  if (core_->is_current()) detail::misuse("a task cannot join its own scheduler");
  const detail::CoreReference core(*core_);  // exit may free this Scheduler meanwhile
  if (!core->is_from_parent_process()) core->wait_for_tasks(false);
}

void Scheduler::stop() {
  const detail::CoreReference core(*core_);
  if (core->is_from_parent_process()) return;
  core->begin_stop();
  if (core->is_current() || core->left_to_exit) return;
  const Shield shield;
  if (!core->wait_for_unwinding()) {
    if (core->left_to_exit) return;
    detail::report_stragglers(*core, nullptr, "still waiting for them");
    core->wait_for_tasks(true);
  }
  core->finish_stop();
}

std::vector<ProcessorStatistics> Scheduler::statistics() const { return statistics_of(*core_); }

std::vector<ProcessorStatistics> statistics() {
  return statistics_of(*detail::current_or_default_core());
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
  self.core->leader = self.id;
  self.core->stops_when_done = true;
}

void detail::supervise(Scheduler& scheduler) {
  const Supervision supervision(scheduler);
  try {
    scheduler.join();
  } catch (...) {
    scheduler.stop();
    stand_aside_for_exit();
    throw;
  }
  scheduler.stop();
  stand_aside_for_exit();
}

void detail::supervise_until_exit(Scheduler& scheduler) {
  const CoreReference core(scheduler);
  std::exception_ptr cancellation;
  try {
    const Supervision supervision(scheduler);
    scheduler.join();
  } catch (...) {
    cancellation = std::current_exception();
  }
  core->begin_stop();
  if (const Shield shield; !core->left_to_exit && !core->wait_for_unwinding()) {
    core->is_overdue = core->left_to_exit = true;
  }
  scheduler.stop();
  stand_aside_for_exit();
  if (cancellation) std::rethrow_exception(cancellation);
}

}  // namespace sinew
