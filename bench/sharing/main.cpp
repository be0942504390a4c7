// Runs one row on the simulated machine, once to warm up and once to count:
//
//     bench_sharing WORKLOAD PROCESSORS COPIES WARM_UP COUNT

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>

#include "../ours/row.hpp"
#include "machine.hpp"

/// Takes the place of compute_nanoseconds(), whose arithmetic the instrumentation cannot see.
std::uint64_t simulated_compute(int nanoseconds) asm("__wrap__ZN5bench19compute_nanosecondsEi");
std::uint64_t simulated_compute(int nanoseconds) {
  bench::machine::compute_for(nanoseconds);
  return static_cast<std::uint64_t>(nanoseconds);
}

namespace bench {
namespace {

/// A planted fault, which count_sharing.py must find: each operation takes one lock that all share.
/// It lies in mapped memory, and so passes for the scheduler's.
double control(Count count) {
  static auto* const mutex = new (mmap(nullptr, sizeof(std::mutex), PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) std::mutex;
  for (Count i = 0; i < count; ++i) {
    compute(50);
    const std::lock_guard lock(*mutex);
  }
  return 0;
}

/// Each copy starts on a processor of its own, and the scheduler places their tasks from there on.
void run_copies(sinew::Scheduler& scheduler, const Row& row, std::size_t copies, Count count) {
  if (copies == 1) {
    row.workload(scheduler, count);
    return;
  }
  const std::size_t apart = scheduler.statistics().size() / copies;
  std::vector<sinew::Task<double>> tasks;
  tasks.reserve(copies);
  for (std::size_t copy = 0; copy < copies; ++copy) {
    tasks.push_back(scheduler.spawn({.processor = copy * apart},
                                    [&] { return row.workload(scheduler, count); }));
  }
  for (const auto& task : tasks) task.join();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  check(argc == 6, "arguments: WORKLOAD PROCESSORS COPIES WARM_UP COUNT");
  std::vector<Row> rows = all_rows();
  rows.push_back({"control", {}, 0, "", in_task<control>});
  const auto row = std::ranges::find(rows, std::string_view(argv[1]), &Row::name);
  check(row != rows.end(), "no such workload");
  const std::size_t processors = std::stoul(argv[2]);
  const std::size_t copies = std::stoul(argv[3]);
  const Count warm_up = std::stoll(argv[4]);
  const Count count = std::stoll(argv[5]);

  machine::set_cores(processors);
  sinew::Scheduler scheduler({.processors = processors, .stack_size = kStackSize});
  run_copies(scheduler, *row, copies, warm_up);
  machine::start_counting();
  run_copies(scheduler, *row, copies, count);
  machine::print_counts(processors / 2 + 1);
  std::fflush(stdout);
  std::_Exit(0);  // the machine's threads cannot be joined
}
