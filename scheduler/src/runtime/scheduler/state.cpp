#include "core/core.hpp"

#include <sinew/coro/shadow_stack.hpp>
#include <sinew/select.hpp>
#include <sinew/sleep.hpp>
#include <system_error>

#include "core/host.hpp"
#include "core/options.hpp"
#include "dump/dump.hpp"
#include "dump/stragglers.hpp"
#include "program/registry.hpp"
#include "wait/waiter.hpp"

namespace sinew::detail {

struct NoMemory : std::bad_alloc {
  const char* what() const noexcept override { return "cannot get a stack: out of memory"; }
};

CoreReference::CoreReference() : CoreReference(current_or_default_core()) {}

CoreReference::CoreReference(Core& core) noexcept : core_(&core) { ++core.references_; }

CoreReference::CoreReference(const Scheduler& scheduler) noexcept
    : CoreReference(*scheduler.core_) {}

CoreReference::~CoreReference() {
  // In the child of a fork its threads are gone, perhaps with locks held, so it is left alone.
  if (core_ != nullptr && --core_->references_ == 0 && !core_->is_from_parent_process()) {
    delete core_;
  }
}

Core::Core(const Options& given, const HostOptions* hosting)
    : options(resolve(given)),
      clock(options.virtual_time, hosting != nullptr ? hosting->clock : nullptr),
      helpers(plan_for_helpers(options), options.max_helpers),
      no_memory_for_a_stack(std::make_exception_ptr(NoMemory())),
      fork_generation_(fork_generation()),
      host_(hosting != nullptr ? std::make_unique<Host>(*this) : nullptr),
      processors_(options.max_processors) {
  coro::refuse_shadow_stack();
  for (std::size_t index = 0; index < options.processors; ++index) {
    processors_[index] = std::make_unique<Processor>(*this, index);
  }
  processor_count_ = options.processors;
  if (!host_ && !must_repeat()) monitor_.emplace(*this);
}

Core::~Core() = default;

CoreReference Core::start(const Options& options) {
  current_waiter();  // now, so that waiting for the scheduler later cannot fail or allocate
  CoreReference core(*new Core(options, nullptr));
  try {
    core->start_threads();
    enlist_for_exit(*core);
  } catch (...) {
    core->finish_stop();
    throw;
  }
  return core;
}

CoreReference Core::start(const HostOptions& options) {
  CoreReference core(*new Core({.processors = 1, .stack_size = options.stack_size}, &options));
  core->processor(0).attention().set(Attention::kIdle | Attention::kAsleep);
  return core;
}

void Core::start_threads() {
  for (Processor& processor : processors()) start_thread(processor);
  if (monitor_) monitor_->start(plan_for_monitor(options));
}

void Core::start_thread(Processor& processor) {
  processor.thread().start<&Processor::run>(plan_for_processor(options, processor.index()),
                                            processor);
}

std::size_t Core::place_for_added_processor() const noexcept {
  std::size_t index = options.processors;
  while (index < processor_count() &&
         (processor(index).stuck || !processor(index).attention().has(Attention::kDismissed))) {
    ++index;
  }
  return index;
}

Processor* Core::add_processor(bool reserved) noexcept {
  const std::lock_guard lock(threads_mutex_);
  constexpr std::uint32_t kGone = Attention::kDismissed | Attention::kRetired | Attention::kIdle;
  const std::size_t index = place_for_added_processor();
  if (index == options.max_processors) return nullptr;
  try {
    if (index == processor_count()) {
      processors_[index] = std::make_unique<Processor>(*this, index);
      processor(index).attention().set(kGone);
      ++processor_count_;
    }
    Processor& added = processor(index);
    reserved ? added.attention().set(Attention::kReserved)
             : added.attention().clear(Attention::kReserved);
    if ((added.attention().clear(Attention::kDismissed) & Attention::kRetired) == 0) {
      added.attention().raise(Attention::kTick);  // it had not gone yet
      return &added;
    }
    added.thread().join();
    added.attention().clear(kGone | Attention::kWatched);
    start_thread(added);
    return &added;
  } catch (const std::exception& error) {
    if (index < processor_count()) processor(index).attention().set(kGone);
    if (std::exchange(refusal_reported_, true)) return nullptr;
    for (const char* part : {"sinew: cannot add a processor for a stuck one: ", error.what(), "\n"})
      print(part);
    return nullptr;
  }
}

Processor& Core::processor_for_pinning(std::optional<std::size_t> index) {
  if (!index) return processor(next_pinned_++ % options.processors);
  if (*index >= options.processors) {
    throw UsageError("cannot pin a task to processor " + std::to_string(*index) +
                     ": the scheduler has " + std::to_string(options.processors) +
                     ", counted from 0");
  }
  return processor(*index);
}

void Core::deliver(TaskRecord& task) noexcept {
  // The task may run, and its scheduler be destroyed, before send() has returned.
  const CoreReference keep_alive(*this);
  if (!task.movable) return task.pinned_to->send(task);

  // Only to permanent processors, which cannot retire meanwhile. Best is one that is idle but still
  // awake, and worst a stuck one.
  const auto rank = [](Processor& candidate) {
    const std::uint32_t attention = candidate.attention().peek();
    if ((attention & Attention::kIdle) != 0) return (attention & Attention::kAsleep) == 0 ? 3 : 2;
    return candidate.stuck ? 0 : 1;
  };
  Processor* target = &processor(0);
  int best = rank(*target);
  if (best < 2 && options.processors > 1) {
    target = &processor(next_delivery_++ % options.processors);
    best = rank(*target);
  }
  for (std::size_t index = 0; index < options.processors && best < 3; ++index) {
    if (const int candidate = rank(processor(index)); candidate > best) {
      best = candidate;
      target = &processor(index);
    }
  }
  target->send(task);
  if (best < 2) idlers.offer_work();
}

void Core::requeue(TaskRecord& task) noexcept {
  for (Processor& candidate : processors()) candidate.requeue(task);
}

void Core::note_roaming_guards() noexcept {
  if (roaming_announced_) return;
  roaming_guards_ = true;
  for (Processor& each : processors()) each.attention().raise(Attention::kTick);
  roaming_announced_ = true;
}

bool Core::is_current() const noexcept {
  const Processor* const current = this_processor();
  if (current != nullptr) return &current->core() == this;
  return Helpers::client() != nullptr && Helpers::client()->core == this;
}

bool Core::predates_fork() const noexcept { return fork_generation_ != fork_generation(); }

bool Core::is_from_parent_process() const noexcept { return !host_ && predates_fork(); }

void Core::wait_for_tasks(bool with_daemons) {
  if (host_) return host_->drive_until_empty(with_daemons);
  wait(Census::Emptying(census, with_daemons));
}

bool Core::wait_for_unwinding() {
  const Processor* const caller = this_processor();
  // A host drives its tasks itself, and a virtual second would be over at once.
  if (host_ || (caller != nullptr && caller->core().clock.is_virtual())) {
    wait_for_tasks(true);
    return true;
  }
  if (!was_signalled()) wait_for_tasks(false);
  return select(on(Census::Emptying(census, true), [] { return true; }),
                on(after(kShutdownPatience), [] { return false; }));
}

void Core::begin_stop() noexcept {
  events.close();
  if (!census.close()) return;
  Wakeups wakeups;
  const auto cancel_task = [&](TaskRecord& task) { cancel(task, CancelReason::shutdown, wakeups); };
  for (Processor& each : processors()) {
    each.attention().raise(Attention::kTick);
    each.visit_current(cancel_task);
  }
  for (Processor& each : processors()) each.roster().for_each(cancel_task);
}

void Core::finish_stop() noexcept {
  std::call_once(finished_, [this] {
    if (monitor_) monitor_->stop();
    const std::lock_guard lock(threads_mutex_);
    if (!host_) {
      for (Processor& each : processors()) each.attention().raise(Attention::kQuit);
    }
    for (Processor& each : processors()) each.thread().join();
    helpers.stop();
    const std::unique_lock driving = host_ ? host_->exclude() : std::unique_lock<std::mutex>();
    for (Processor& each : processors()) {
      each.clean_up();
      if (!host_) each.attention().set(Attention::kRetired);
    }
    events.release_carrier();
    note_stopped(*this);
  });
}

void Core::replace_calling_thread() {
  Processor& current = *this_processor();
  current.abandon();
  const std::lock_guard lock(threads_mutex_);
  current.thread().detach();
  start_thread(current);
}

}  // namespace sinew::detail
