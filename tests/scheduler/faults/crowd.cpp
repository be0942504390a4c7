// Parks as many tasks as its second argument says, for exhaustion_test.cpp.
//
//   crowd return N      Has each task check its guard, and measures the process before, while they
//                       are parked and once they have ended, with the scheduler still running.
//   crowd yield N       Has each yield a few times instead, and counts the turns that were guarded.
//   crowd descend N     The same, but each first lowers its priority.
//   crowd large N       Counts the mappings while they are parked on stacks of 8 MiB.
//   crowd beside N      Counts the calls of mprotect() that busy tasks and a generator cause beside
//                       the parked ones, on their scheduler and on another.
//   crowd overflow N    Has one in the middle of them overflow its stack.
//   crowd handles N     Measures likewise around ended tasks, whose handles go in a random order.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <sinew/cancel.hpp>
#include <sinew/channel.hpp>
#include <sinew/generator.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>
#include <sinew/wait_group.hpp>
#include <string>

namespace {

std::atomic<long> protections{0};

long kibibytes_of(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  long value = 0;
  status >> value;
  return value;
}

long count_mappings() {
  std::ifstream maps("/proc/self/maps");
  long mappings = 0;
  for (std::string line; std::getline(maps, line);) ++mappings;
  return mappings;
}

long kibibytes_in_use() { return kibibytes_of("RssAnon:") + kibibytes_of("VmPTE:"); }

void measure() { std::printf("%ld %ld\n", kibibytes_in_use(), count_mappings()); }

/// The kernel refuses a path that lies in a guard. A stack has a page or two more than its size.
[[gnu::noinline]] bool is_guarded() {
  const auto* const here = static_cast<const char*>(__builtin_frame_address(0));
  const std::ptrdiff_t page = getpagesize();
  for (const std::ptrdiff_t spare : {2 * page, page}) {
    const char* const below = here - sinew::coro::kDefaultStackSize - spare;
    if (access(below, F_OK) != 0 && errno == EFAULT) return true;
  }
  return false;
}

[[gnu::noinline]] int descend(int depth) {
  volatile int room[64] = {depth};  // NOLINT(modernize-avoid-c-arrays)
  return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

void gather_a_crowd(long count, bool overflows) {
  sinew::WaitGroup parked(count);
  sinew::WaitGroup released(1);
  sinew::WaitGroup culprit_released(1);
  std::atomic<long> guarded{0};
  sinew::Scope scope;
  measure();
  for (long i = 0; i < count; ++i) {
    if (overflows && i == count / 2) {
      scope.go({.name = "culprit"}, [&] { parked.done(), culprit_released.wait(), descend(0); });
      continue;
    }
    scope.go([&] {
      parked.done();
      released.wait();
      if (is_guarded()) ++guarded;
    });
  }
  parked.wait();
  measure();
  (overflows ? culprit_released : released).done();
  scope.join();
  // The pool keeps their stacks for a few seconds, and then all but some thousands are unmapped.
  sinew::with_timeout(std::chrono::seconds(90), [] {
    while (kibibytes_in_use() > 64L * 1024 * (getpagesize() / 4096) || count_mappings() > 5000) {
      sinew::sleep_for(std::chrono::milliseconds(100));
    }
  });
  measure();
  std::printf("%ld\n", guarded.load());
}

void yield_in_a_crowd(long count, bool descends) {
  std::atomic<long> guarded{0};
  sinew::Scope scope;
  for (long i = 0; i < count; ++i) {
    scope.go([&] {
      if (descends) sinew::set_priority(sinew::priority() - 1);
      for (int turn = 0; turn < 3; ++turn, sinew::yield()) guarded += is_guarded() ? 1 : 0;
    });
  }
  scope.join();
  std::printf("%ld\n", guarded.load());
}

void park_on_large_stacks(long count) {
  sinew::WaitGroup parked(count);
  sinew::WaitGroup released(1);
  sinew::Scope scope;
  for (long i = 0; i < count; ++i) {
    scope.go({.stack_size = 8 << 20}, [&] { parked.done(), released.wait(); });
  }
  parked.wait();
  std::printf("%ld\n", count_mappings());
  released.done();
}

void be_busy() {
  constexpr int kRounds = 10'000;
  sinew::Generator<int> numbers([](auto& yield) {
    for (int i = 0; i < kRounds; ++i) yield(i);
  });
  sinew::Channel<int> channel;
  sinew::Scope scope;
  scope.go([&] {
    while (channel.recv()) sinew::spawn(sinew::yield).join();
  });
  for (const int number : numbers) channel.send(number);
  channel.close();
}

void work_beside_a_crowd(long count) {
  sinew::WaitGroup parked(count);
  sinew::WaitGroup released(1);
  sinew::Scope scope;
  for (long i = 0; i < count; ++i) scope.go([&] { parked.done(), released.wait(); });
  parked.wait();
  const long before = protections;
  be_busy();
  sinew::Scheduler({.processors = 1}).spawn(be_busy).join();
  std::printf("%ld %ld\n", before, protections - before);
  released.done();
}

void drop_handles_at_random(long count) {
  std::vector<sinew::Task<>> tasks(static_cast<std::size_t>(count));
  measure();
  for (sinew::Task<>& task : tasks) (task = sinew::spawn([] {})).join();
  measure();
  std::minstd_rand random(1);
  for (std::size_t left = tasks.size(); left > 0; --left) {
    tasks[random() % left] = std::exchange(tasks[left - 1], {});
    tasks[left - 1] = {};
  }
  measure();
}

}  // namespace

extern "C" int mprotect(void* start, std::size_t length, int protection) noexcept {
  ++protections;
  return static_cast<int>(syscall(SYS_mprotect, start, length, protection));
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  dup2(STDOUT_FILENO, STDERR_FILENO);
  const std::string_view mode = argv[1];
  const long count = std::stol(argv[2]);
  sinew::run({.processors = 2}, [&] {
    if (mode == "yield" || mode == "descend") return yield_in_a_crowd(count, mode == "descend");
    if (mode == "large") return park_on_large_stacks(count);
    if (mode == "beside") return work_beside_a_crowd(count);
    mode == "handles" ? drop_handles_at_random(count) : gather_a_crowd(count, mode == "overflow");
  });
}
