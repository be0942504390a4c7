#include "platform/thread.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <string>
#include <system_error>

#include "platform/cpu_quota.hpp"

namespace sinew::detail {

std::vector<int> allowed_cpus() {
  cpu_set_t set;
  std::vector<int> cpus;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

std::size_t usable_cores() {
  std::size_t cores = allowed_cpus().size();
  if (cores == 0) cores = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::max<std::size_t>(std::min(cores, cpu_quota().value_or(cores)), 1);
}

bool has_several_cores() noexcept {
  // Not a guarded static: a task that had to wait for the guard would lose its errno.
  static constinit std::atomic<int> cores{0};
  if (cores.load(std::memory_order_relaxed) == 0) {
    // The main thread's set, since the caller may be bound to one core of many.
    cpu_set_t set;
    const bool known = sched_getaffinity(getpid(), sizeof set, &set) == 0;
    cores.store(known ? CPU_COUNT(&set) : CPU_SETSIZE, std::memory_order_relaxed);
  }
  return cores.load(std::memory_order_relaxed) > 1;
}

void Thread::use_precise_timers() noexcept { prctl(PR_SET_TIMERSLACK, 1UL); }

void Thread::start(const ThreadPlan& plan, void* (*entry)(void*), void* context) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (!plan.cpus.empty()) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int cpu : plan.cpus) CPU_SET(static_cast<unsigned>(cpu), &set);
    pthread_attr_setaffinity_np(&attributes, sizeof set, &set);
  }
  if (plan.realtime_priority) {
    sched_param parameters{};
    parameters.sched_priority = *plan.realtime_priority;
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes,
                                *plan.realtime_priority > 0 ? SCHED_FIFO : SCHED_OTHER);
    pthread_attr_setschedparam(&attributes, &parameters);
  }
  pthread_t handle{};
  const int error = pthread_create(&handle, &attributes, entry, context);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    std::string what = std::string("cannot start the thread ") + plan.name;
    if (error == EAGAIN) what += " (see ulimit -u, ulimit -v and vm.max_map_count)";
    if (error == EPERM) what += " at real-time priority (see CAP_SYS_NICE and ulimit -r)";
    if (error == EINVAL) what += " on the cores given in Options::cpus";
    throw std::system_error(error, std::generic_category(), what);
  }
  pthread_setname_np(handle, plan.name);
  handle_ = handle;
}

void Thread::join() noexcept {
  if (handle_ && pthread_equal(*handle_, pthread_self()) != 0) detach();  // it is in exit()
  if (handle_) pthread_join(*handle_, nullptr);
  handle_.reset();
}

void Thread::detach() noexcept {
  if (handle_) pthread_detach(*handle_);
  handle_.reset();
}

}  // namespace sinew::detail
