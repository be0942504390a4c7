#include "cores.hpp"

#include <asm/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <span>
#include <utility>

#include "measure.hpp"

namespace bench::machine {

namespace context = boost::context::detail;

struct Core {
  /// While it waits, the deadline.
  Time time{};
  const void* awaited = nullptr;
  /// In glibc on x86-64 this is also the thread pointer.
  pthread_t thread{};
  context::fcontext_t suspended = nullptr;
  void* (*routine)(void*) = nullptr;
  void* argument = nullptr;
};

namespace {

using namespace std::chrono_literals;

constexpr std::size_t kCoreStackSize = std::size_t{1} << 20;
/// How far a core may run ahead of the others while it meets none.
constexpr Time kLead = 1us;
/// From a futex's wake-up until the thread runs.
constexpr Time kWakeUp = 10us;

constinit std::array<Core, kMostCores> cores{};
constinit std::array<std::array<std::byte, kCoreStackSize>, kMostCores> stacks{};
constinit std::size_t core_count = 1;
constinit Core* running = cores.data();
/// The time of the earliest core that is not running.
constinit Time next_due = Time::max();
constinit Time lead = kLead;

std::span<Core> all() { return {cores.data(), core_count}; }

/// Not through syscall(), which system.cpp replaces.
void set_thread_pointer(pthread_t thread) {
  long number = SYS_arch_prctl;
  asm volatile("syscall" : "+a"(number) : "D"(ARCH_SET_FS), "S"(thread) : "rcx", "r11", "memory");
}

void note_suspended(context::transfer_t from) {
  static_cast<Core*>(from.data)->suspended = from.fctx;
}

void run_core(context::transfer_t from) {
  note_suspended(from);
  running->routine(running->argument);
  wait(running);
}

[[gnu::noinline]] void run_earliest() {
  Core& caller = *running;
  running = &*std::ranges::min_element(all(), {}, &Core::time);
  check(running->time != Time::max(), "every thread waits for ever");
  next_due = Time::max();
  for (const Core& core : all()) {
    if (&core != running) next_due = std::min(next_due, core.time);
  }
  lead = kLead;
  if (running == &caller) return;
  set_thread_pointer(running->thread);
  note_suspended(context::jump_fcontext(running->suspended, &caller));
}

void make_due(Core& core, Time time) {
  core.time = time;
  next_due = std::min(next_due, time);
}

}  // namespace

const Core* running_core() { return running; }
std::size_t this_core() { return static_cast<std::size_t>(running - cores.data()); }
Time now() { return running->time; }

void spend(Time time) {
  running->time += time;
  if (running->time - lead > next_due) run_earliest();
}

void keep_in_step() { lead = {}; }

bool wait(const void* address, Time deadline) {
  Core& caller = *running;
  caller.awaited = address;
  caller.time = std::max(caller.time, deadline);
  run_earliest();
  return std::exchange(caller.awaited, nullptr) == nullptr;
}

int wake(const void* address, int most) {
  int woken = 0;
  // From the next core on, so that none is always the last to get a mutex.
  for (std::size_t step = 1; step < core_count && woken < most; ++step) {
    Core& core = cores[(this_core() + step) % core_count];
    if (core.awaited != address) continue;
    core.awaited = nullptr;
    make_due(core, std::min(core.time, now() + kWakeUp));
    ++woken;
  }
  return woken;
}

void add_core(pthread_t thread, void* (*routine)(void*), void* argument) {
  check(core_count < kMostCores, "too many threads");
  running->thread = pthread_self();
  std::byte* const top = stacks[core_count].data() + kCoreStackSize;
  Core& core = cores[core_count++];
  core = {.thread = thread,
          .suspended = context::make_fcontext(top, kCoreStackSize, run_core),
          .routine = routine,
          .argument = argument};
  make_due(core, now() + kWakeUp);
}

}  // namespace bench::machine
