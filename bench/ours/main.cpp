// Registers each row with Google Benchmark as NAME/PROCESSORS. Its figure is the counter `value`.

#include <benchmark/benchmark.h>
#include <sched.h>

#include <cstdlib>
#include <string>

#include "row.hpp"

namespace bench {
namespace {

using Statistics = std::vector<sinew::ProcessorStatistics>;

void report_turns(benchmark::State& state, const Statistics& before, const Statistics& after) {
  for (std::size_t i = 0; i < before.size(); ++i) {
    state.counters["turns" + std::to_string(i)] =
        static_cast<double>(after[i].switches - before[i].switches);
  }
}

std::vector<int> usable_cores() {
  cpu_set_t usable{};
  check(sched_getaffinity(0, sizeof usable, &usable) == 0, "cannot read the usable cores");
  std::vector<int> cores;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &usable)) cores.push_back(static_cast<int>(core));
  }
  return cores;
}

void measure(benchmark::State& state, const Row& row, std::size_t processors) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started
  if (row.without != nullptr) setenv("SINEW_DISABLE", row.without, 1);
  sinew::Scheduler scheduler({.processors = processors,
                              .stack_size = kStackSize,
                              .cpus = row.bound ? usable_cores() : std::vector<int>()});
  const Count warm_up = row.warms_up ? row.count / 10 : 0;
  if (warm_up > 0) row.workload(scheduler, warm_up);
  const Statistics before = scheduler.statistics();
  while (state.KeepRunning()) state.counters["value"] = row.workload(scheduler, row.count);
  if (processors > 1) report_turns(state, before, scheduler.statistics());
  state.counters["count"] = static_cast<double>(row.count);
  state.counters["warm_up"] = static_cast<double>(warm_up);
  state.counters["peak_mib"] = peak_mib();
  state.SetLabel(row.unit);
}

void add(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    for (const std::size_t processors : row.processors) {
      const std::string name = std::string(row.name) + "/" + std::to_string(processors);
      benchmark::RegisterBenchmark(name.c_str(), measure, row, processors)
          ->Iterations(1)
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::add(bench::all_rows());
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
