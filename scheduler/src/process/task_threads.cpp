// exit() destroys the calling thread's thread_local objects before it calls any handler or static
// destructor, whenever those were registered. So the destructor of one is where tasks are ended.
//
// A thread is halted by a signal whose handler never returns. That also takes it out of a system
// call, so the kernel no longer writes to the task's buffers.
#include "process/task_threads.hpp"

#include <cxxabi.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <sinew/coro/lasting.hpp>
#include <sinew/coro/thread_local.hpp>

#include "platform/blocking_mutex.hpp"
#include "platform/fatal.hpp"
#include "platform/signals.hpp"
#include "process/scheduler_registry.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

/// Dumps use this signal too. Programs seldom do, and by default it is ignored.
constexpr int kHaltSignal = SIGURG;
/// A thread that has not halted by then is in the kernel or waiting for a CPU, and will take the
/// signal before it runs any more of its task.
constexpr Duration kHaltTimeout = std::chrono::milliseconds(200);

struct InTaskThreads;

struct TaskThread : Link<InTaskThreads> {
  pid_t id = 0;
  SchedulerState* scheduler = nullptr;  // set while it is listed
  std::atomic<bool> must_halt{false};
  std::atomic<bool> has_halted{false};
  bool has_exit_hook = false;
};

SINEW_THREAD_LOCAL(this_task_thread, TaskThread);

struct TaskThreads {
  TaskThreads() noexcept;

  /// Guards the fields below, and the `id` and `scheduler` of each listed thread.
  BlockingMutex mutex;
  List<TaskThread, InTaskThreads> list;
  bool have_been_halted = false;
};

[[gnu::init_priority(coro::kLoadFirst)]] coro::NoDestructor<TaskThreads> task_threads;

TaskThreads::TaskThreads() noexcept {
  pthread_atfork(nullptr, nullptr, [] {
    std::construct_at(&task_threads->mutex);
    std::construct_at(&task_threads->list);
    this_task_thread.value.scheduler = nullptr;
  });
}

/// Runs among the destructors of thread-locals, when its thread ends or calls exit().
void run_exit_hook(void* /*unused*/) noexcept {
  if (TaskThread& self = this_task_thread.value; self.scheduler != nullptr) {
    const std::lock_guard lock(task_threads->mutex);
    self.unlink();
    self.scheduler = nullptr;
  }
  // Tells exit() from the mere end of a thread, which by then has no processor and no blocking()
  // call. On the main thread, glibc runs these destructors only for exit().
  if (this_processor() != nullptr || BlockingPool::client() != nullptr || gettid() == getpid()) {
    end_tasks_for_exit();
  }
}

/// Returns false if there is no memory. The atexit handler then ends the tasks, only later.
bool install_exit_hook() noexcept {
  // glibc aborts if it cannot record the destructor. Freeing a block too large for its per-thread
  // cache, which that record cannot come from, leaves it room.
  constexpr std::size_t kRoom = 2048;
  const ErrnoKeeper keeper;
  void* volatile const room = std::malloc(kRoom);
  if (room == nullptr) return false;
  // A thread that could get no arena has a page mapped for each block, and freeing keeps nothing.
  const bool is_mapped = malloc_usable_size(room) > kRoom + kRoom / 2;
  std::free(room);
  if (is_mapped) return false;
  // The last argument is any address in this module, which must stay loaded until then.
  abi::__cxa_thread_atexit(run_exit_hook, nullptr, &task_threads);
  return this_task_thread.value.has_exit_hook = true;
}

void halt_if_asked(int /*signal*/) noexcept {
  // By its id, since the thread may be running on a task's TLS block. Whoever sends the signal
  // keeps the list from changing.
  TaskThread* self = task_threads->list.first();
  while (self != nullptr && self->id != gettid()) self = task_threads->list.after(*self);
  if (self == nullptr || !self->must_halt) return;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  self->has_halted = true;
  halt_thread();
}

/// A task that was halted in the middle of reading or printing would never unlock its stream.
void disregard_lock_if_held(std::FILE* stream) noexcept {
  if (ftrylockfile(stream) == 0) return funlockfile(stream);
  __fsetlocking(stream, FSETLOCKING_BYCALLER);
}

}  // namespace

void note_main_thread() noexcept {
  if (gettid() == getpid()) install_exit_hook();
}

void observer::tls_block_made() noexcept { install_exit_hook(); }

void observer::thread_serves(SchedulerState& scheduler) noexcept {
  TaskThread& self = this_task_thread.value;
  if (self.has_exit_hook || !install_exit_hook() || scheduler.is_hosted()) return;
  const sigset_t halt_signal = only(kHaltSignal);
  pthread_sigmask(SIG_UNBLOCK, &halt_signal, nullptr);
  std::unique_lock lock(task_threads->mutex);
  if (task_threads->have_been_halted && scheduler.lifetime.left_to_exit) {
    lock.unlock();
    halt_thread();
  }
  self.id = gettid();
  self.scheduler = &scheduler;
  task_threads->list.push_back(self);
}

void halt_task_threads() noexcept {
  const std::lock_guard lock(task_threads->mutex);
  task_threads->have_been_halted = true;
  struct sigaction action{};
  action.sa_handler = halt_if_asked;
  action.sa_flags = SA_ONSTACK | restart_after_handlers();
  sigaction(kHaltSignal, &action, nullptr);
  const List<TaskThread, InTaskThreads>& list = task_threads->list;
  for (TaskThread* thread = list.first(); thread != nullptr; thread = list.after(*thread)) {
    if (thread->id == gettid() || !thread->scheduler->lifetime.left_to_exit) continue;
    thread->must_halt = true;
    tgkill(getpid(), thread->id, kHaltSignal);
  }
  const TimePoint limit = steady_now() + kHaltTimeout;
  for (TaskThread* thread = list.first(); thread != nullptr; thread = list.after(*thread)) {
    for (Backoff backoff; thread->must_halt && !thread->has_halted && steady_now() < limit;) {
      backoff.pause();
    }
  }
  for (std::FILE* const stream : {stdin, stdout, stderr}) disregard_lock_if_held(stream);
}

}  // namespace sinew::detail
