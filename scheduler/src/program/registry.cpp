#include "program/registry.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <mutex>
#include <sinew/coro/lasting.hpp>

#include "core/core.hpp"
#include "program/report.hpp"
#include "task/scope_access.hpp"

namespace sinew::detail {
namespace {

constexpr Duration kExitPatience = std::chrono::seconds(1);
constexpr Duration kExitPoll = std::chrono::microseconds(200);
constexpr std::size_t kMostNamed = 20;

struct Schedulers {
  std::list<CoreReference> running;
  std::list<std::unique_ptr<Scheduler>> kept;
  Scheduler* default_scheduler = nullptr;
};

struct Registry {
  Registry() noexcept;

  /// For schedulers that can be neither stopped nor freed. They stay reachable.
  void set_aside(Schedulers& schedulers) noexcept {
    left.running.splice(left.running.end(), schedulers.running);
    left.kept.splice(left.kept.end(), schedulers.kept);
    schedulers.default_scheduler = nullptr;
  }

  std::mutex mutex;
  Schedulers current;
  Schedulers left;
  bool handler_is_next = false;  // it is registered, and has not run since
  std::atomic<unsigned> forks{0};
  std::atomic<pid_t> exiting_thread{0};
};

[[gnu::init_priority(coro::kLoadSecond)]] coro::Lasting<Registry> registry;

void start_afresh_in_child() noexcept {
  ++registry->forks;
  Thread::note_fork();
  registry->set_aside(registry->current);
  registry->handler_is_next = false;
  registry->exiting_thread = 0;
  // Or its next wait would run copies of the parent's other tasks.
  if (this_processor() != nullptr && !this_processor()->core().is_hosted()) {
    this_thread() = kPlainThread;
  }
  registry->mutex.unlock();
}

Registry::Registry() noexcept {
  pthread_atfork([] { registry->mutex.lock(); }, [] { registry->mutex.unlock(); },
                 start_afresh_in_child);
}

void name_tasks_left(Core& core, const TaskRecord* exiting) noexcept try {
  std::size_t count = 0;
  std::string names;
  const auto name = [&](const TaskRecord& task) {
    if (&task != exiting && ++count <= kMostNamed) names += "\n  " + label(task);
  };
  std::vector<const TaskRecord*> running;
  for (Processor& processor : core.processors()) {
    processor.visit_current([&](const TaskRecord& task) {
      name(task);
      running.push_back(&task);
    });
  }
  for (Processor& processor : core.processors()) {
    processor.roster().for_each([&](const TaskRecord& task) {
      if (std::ranges::find(running, &task) == running.end()) name(task);
    });
  }
  if (count > kMostNamed) names += "\n  and " + std::to_string(count - kMostNamed) + " more";
  report("exiting, though tasks have not ended a second after they were cancelled:" + names);
} catch (const std::bad_alloc&) {
  report("exiting, though tasks have not ended, and there is no memory with which to name them");
}

/// The task that called exit(), itself or through blocking(). Its processor goes on without it.
TaskRecord* detach_calling_task() {
  Processor* const processor = this_processor();
  if (processor == nullptr) return Helpers::client();
  if (processor->core().is_hosted()) return nullptr;
  auto* const task = static_cast<TaskRecord*>(this_waiter());
  try {
    processor->core().replace_calling_thread();
  } catch (const std::exception& error) {
    report(error.what());
  }
  return task;
}

void stop_all_at_exit() {
  Schedulers schedulers;
  {
    const std::lock_guard lock(registry->mutex);
    registry->handler_is_next = false;
    registry->exiting_thread = gettid();
    schedulers.running.swap(registry->current.running);  // not a copy: memory may be out
    if (schedulers.running.empty() && registry->current.kept.empty()) return;
  }

  TaskRecord* const exiting = detach_calling_task();
  for (const CoreReference& core : schedulers.running) {
    core->left_to_exit = true;
    core->begin_stop();
  }
  if (exiting != nullptr) {
    exiting->core->events.abandon_call_of(*exiting);
    if (exiting->scope != nullptr) ScopeAccess::leave(*exiting->scope, *exiting);
  }

  const TimePoint limit = steady_now() + kExitPatience;
  bool all_ended = true;
  for (const CoreReference& core : schedulers.running) {
    const std::uint64_t spared = exiting != nullptr && exiting->core == &*core ? 1 : 0;
    while (core->census.count(true) > spared && steady_now() < limit) {
      FutexWord never_woken{0};  // not nanosleep(), which sinew::hook would turn into a switch
      futex_wait(never_woken, 0, steady_now() + kExitPoll);
    }
    if (core->census.count(true) > spared) {
      name_tasks_left(*core, exiting);
      all_ended = false;
    }
  }

  // A task that is left can reach any scheduler, so then nothing is freed.
  if (all_ended) {
    for (const CoreReference& core : schedulers.running) core->finish_stop();
  }
  {
    const std::lock_guard lock(registry->mutex);
    if (all_ended) {
      schedulers.kept.swap(registry->current.kept);
      registry->current.default_scheduler = nullptr;
    } else {
      registry->set_aside(registry->current);
      registry->set_aside(schedulers);
    }
  }
  schedulers.kept.clear();
}

}  // namespace

CoreReference current_or_default_core() {
  if (const Processor* const processor = this_processor()) return CoreReference(processor->core());
  std::unique_ptr<Scheduler> made;  // stopped on the way out, if another thread was quicker
  std::unique_lock lock(registry->mutex);
  if (registry->current.default_scheduler == nullptr) {
    const pid_t exiting = registry->exiting_thread;
    if (exiting != 0 && exiting != gettid()) throw Stopped("the process is exiting");
    lock.unlock();
    made = std::make_unique<Scheduler>();
    lock.lock();
  }
  if (registry->current.default_scheduler == nullptr) {
    registry->current.default_scheduler =
        registry->current.kept.emplace_back(std::move(made)).get();
    std::atexit(stop_all_at_exit);
  }
  return CoreReference(*registry->current.default_scheduler);
}

void enlist_for_exit(Core& core) {
  const std::lock_guard lock(registry->mutex);
  registry->current.running.emplace_back(core);
  if (!std::exchange(registry->handler_is_next, true)) std::atexit(stop_all_at_exit);
}

void note_stopped(Core& core) noexcept {
  {
    const std::lock_guard lock(registry->mutex);
    registry->current.running.remove_if([&](const CoreReference& each) { return &*each == &core; });
    if (!registry->current.running.empty()) return;
  }
  trim();
}

Scheduler& keep_until_exit(std::unique_ptr<Scheduler> scheduler) {
  const std::lock_guard lock(registry->mutex);
  // Once more for each, so that it stops before any static object that is older than it.
  std::atexit(stop_all_at_exit);
  return *registry->current.kept.emplace_back(std::move(scheduler));
}

void stand_aside_for_exit() noexcept {
  const pid_t exiting = registry->exiting_thread;
  if (exiting == 0 || exiting == gettid() || gettid() != getpid()) return;
  while (true) pause();
}

unsigned fork_generation() noexcept { return registry->forks; }

}  // namespace sinew::detail
