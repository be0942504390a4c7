// Commits the fault that its argument names. If that is stopped inside the stack's own guard, and
// so before it reached other memory, this prints "guarded" and exits with 0.
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <map>
#include <sinew/coroutine.hpp>
#include <sinew/sinew.hpp>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using sinew::coro::Stack;

constexpr std::size_t kStackSize = 128 << 10;
#ifdef __aarch64__
constexpr std::size_t kPromisedGuard = 64 << 10;  // a large frame is probed only that often
#else
constexpr std::size_t kPromisedGuard = 16 << 10;
#endif
/// More than the stacks that get a permanent guard on kernels without guard markers.
constexpr std::size_t kManyStacks = 40'000;

std::atomic<std::uintptr_t> lowest;
std::atomic<std::uintptr_t> highest;

void on_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
  const std::string_view verdict = address >= lowest && address < highest ? "guarded" : "elsewhere";
  _exit(write(STDOUT_FILENO, verdict.data(), verdict.size()) > 0 ? 0 : 1);
}

void expect_fault_between(std::uintptr_t low, std::uintptr_t high) {
  lowest = low;
  highest = high;
  static std::array<std::byte, 256 << 10> memory;
  const stack_t alternate{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
}

void touch_below_a_stack(std::size_t distance) {
  const Stack stack(kStackSize);
  stack.raise_guard();
  std::byte* const target = stack.bottom() - distance;
  const auto address = reinterpret_cast<std::uintptr_t>(target);
  expect_fault_between(address, address + 1);
  *static_cast<volatile std::byte*>(target) = std::byte{1};
}

/// Not instrumented, so that the frames are on the stack itself.
template <std::size_t Bytes>
[[gnu::noinline, gnu::no_sanitize_address, gnu::no_sanitize_thread]] int descend(int levels) {
  volatile char frame[Bytes];  // NOLINT(modernize-avoid-c-arrays)
  frame[0] = 1;
  return (levels > 1 ? descend<Bytes>(levels - 1) : 0) + frame[0];
}

/// Call this near the top of a stack of kStackSize, which may have up to two pages to spare.
template <std::size_t FrameBytes = 256>
void overflow() {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const auto page = static_cast<std::size_t>(getpagesize());
  expect_fault_between(here - kStackSize - 2 * page - kPromisedGuard, here - kStackSize + page);
  static volatile int levels = 1'000'000;
  levels = descend<FrameBytes>(levels);
}

/// A missing guard must show as a fault far away, so the stack gets neighbours below it.
std::vector<Stack> take_stacks(std::size_t count) {
  std::vector<Stack> stacks(count);
  for (Stack& stack : stacks) stack = Stack(kStackSize);
  return stacks;
}

void in_coroutine(int suspensions, void (*fault)()) {
  sinew::Coroutine coroutine(
      [=](auto& suspend) {
        for (int i = 0; i < suspensions; ++i) suspend();
        fault();
      },
      kStackSize);
  while (coroutine.resume()) {
  }
}

void in_task(void (*body)()) { sinew::run({.processors = 1, .stack_size = kStackSize}, body); }

void overflow_after_switches() {
  sinew::spawn(sinew::yield).join();
  sinew::go(sinew::yield);
  sinew::yield();
  in_coroutine(1, [] {});
  overflow();
}

/// Where guards are scarce, the other tasks take this one's while it is parked.
void overflow_after_a_long_wait() {
  sinew::Scope others;
  for (int i = 0; i < 4; ++i) others.go(sinew::yield);
  others.join();
  overflow();
}

void overflow_on_a_used_stack() {
  sinew::go([] {});
  sinew::go(overflow<>);
}

void overflow_after_trimming() {
  static_cast<void>(take_stacks(3));
  sinew::trim();
  in_coroutine(0, overflow);
}

void overflow_among_many() {
  const std::vector<Stack> others = take_stacks(kManyStacks);
  in_task(overflow_after_switches);
}

void run_out_of_address_space() {
  const rlimit limit{sinew::coro::kMaxStackSize, sinew::coro::kMaxStackSize};
  setrlimit(RLIMIT_AS, &limit);
  try {
    sinew::spawn({.stack_size = sinew::coro::kMaxStackSize}, [] {}).join();
  } catch (const std::system_error& error) {
    std::puts(error.what());
  }
  std::puts(sinew::spawn([] { return "the next task runs"; }).join());
}

void overrun_a_local() {
  std::array<char, 8> local{};
  char* volatile const start = local.data();
  sinew::spawn(sinew::yield).join();
  start[local.size()] = 1;
}

void race() {
  static volatile int shared = 0;
  static std::atomic<int> arrived{0};
  const auto write = [] {
    arrived.fetch_add(1, std::memory_order_relaxed);
    while (arrived.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
    for (int i = 0; i < 1000; ++i) shared = shared + 1;
  };
  sinew::Scheduler scheduler({.processors = 2});
  scheduler.go({.processor = 0}, write);
  scheduler.go({.processor = 1}, write);
  scheduler.join();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> faults{
      {"first-byte", [] { touch_below_a_stack(1); }},
      {"last-byte", [] { touch_below_a_stack(kPromisedGuard); }},
      {"new-coroutine", [] { in_coroutine(0, overflow); }},
      {"resumed-coroutine", [] { in_coroutine(3, overflow); }},
      {"huge-frame", [] { in_coroutine(0, overflow<kStackSize + kStackSize / 2>); }},
      {"trimmed", overflow_after_trimming},
      {"new-task", [] { in_task(overflow); }},
      {"resumed-task", [] { in_task(overflow_after_switches); }},
      {"woken-task", [] { in_task(overflow_after_a_long_wait); }},
      {"used-stack", [] { in_task(overflow_on_a_used_stack); }},
      {"coroutine-in-task", [] { in_task([] { in_coroutine(1, overflow); }); }},
      {"many-stacks", overflow_among_many},
      {"no-room", [] { in_task(run_out_of_address_space); }},
      {"overrun", [] { in_task(overrun_a_local); }},
      {"race", race},
  };
  const std::vector<Stack> neighbours = take_stacks(8);
  faults.at(argc > 1 ? argv[1] : "")();
}
