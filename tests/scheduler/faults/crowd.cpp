// Parks as many tasks as its second argument says, for exhaustion_test.cpp.
//
//   crowd return N      Has each task check its guard, and measures the process before, while they
//                       are parked and after they have ended, with the scheduler still running.
//   crowd overflow N    Has one in the middle of them overflow its stack.
//   crowd handles N     Measures likewise around ended tasks, whose handles go in a random order.
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <sinew/scheduler.hpp>
#include <sinew/scope.hpp>
#include <sinew/wait_group.hpp>
#include <string>

namespace {

long kibibytes_of(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  long value = 0;
  status >> value;
  return value;
}

void measure() {
  std::ifstream maps("/proc/self/maps");
  long mappings = 0;
  for (std::string line; std::getline(maps, line);) ++mappings;
  std::printf("%ld %ld\n", kibibytes_of("RssAnon:") + kibibytes_of("VmPTE:"), mappings);
}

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
  measure();
  std::printf("%ld\n", guarded.load());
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

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  dup2(STDOUT_FILENO, STDERR_FILENO);
  const std::string_view mode = argv[1];
  const long count = std::stol(argv[2]);
  sinew::run({.processors = 2}, [&] {
    mode == "handles" ? drop_handles_at_random(count) : gather_a_crowd(count, mode == "overflow");
  });
}
