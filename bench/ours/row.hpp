// What a workload of ours looks like.
#pragma once

#include <sinew/scheduler.hpp>
#include <sinew/wait_group.hpp>
#include <vector>

#include "measure.hpp"

namespace bench {

struct Row {
  const char* name;
  std::vector<std::size_t> processors;
  /// Operations or rounds. The peers are given the same number.
  Count count;
  const char* unit;
  /// Is called on a plain thread, and returns the figure.
  double (*workload)(sinew::Scheduler& scheduler, Count count);
  bool warms_up = true;
  /// For SINEW_DISABLE, to measure a fallback.
  const char* without = nullptr;
  /// Each processor is bound to a core, so that the kernel cannot run two on one.
  bool bound = false;
};

std::vector<Row> all_rows();

std::vector<Row> task_rows();
std::vector<Row> fork_join_rows();
std::vector<Row> crowd_rows();
std::vector<Row> message_rows();
std::vector<Row> ordinary_rows();
std::vector<Row> pattern_rows();
std::vector<Row> service_rows();
std::vector<Row> app_rows();
std::vector<Row> latency_rows();
std::vector<Row> feature_rows();
std::vector<Row> io_rows();
std::vector<Row> stackless_rows();

template <double (*Workload)(Count)>
double in_task(sinew::Scheduler& scheduler, Count count) {
  return scheduler.spawn(Workload, count).join();
}

/// Visits all 256 priorities, in no order.
constexpr int scattered_priority(Count task) { return static_cast<int>(task * 37 % 256); }

/// Whether the scheduler places tasks, or they are pinned to the processors in turn.
enum class Placement : std::uint8_t { free, apart };

/// Starts the tasks and holds them at a barrier. Returns the nanoseconds from their release until
/// `body(index)` has returned in all.
template <Placement Where = Placement::free, class Body>
double race(Count tasks, const Body& body) {
  sinew::WaitGroup ready(tasks);
  sinew::WaitGroup gate(1);
  sinew::WaitGroup finished(tasks);
  for (Count index = 0; index < tasks; ++index) {
    const auto task = [&, index] {
      ready.done();
      gate.wait();
      body(index);
      finished.done();
    };
    if constexpr (Where == Placement::apart) {
      sinew::go({.pinned = true}, task);
    } else {
      sinew::go(task);
    }
  }
  ready.wait();
  const auto start = Clock::now();
  gate.done();
  finished.wait();
  return nanoseconds_since(start);
}

}  // namespace bench
