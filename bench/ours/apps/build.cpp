// A build system. Each target is a task that waits for those which it depends on, and then for one
// of a few job slots.

#include <algorithm>
#include <sinew/promise.hpp>
#include <sinew/scope.hpp>
#include <sinew/semaphore.hpp>

#include "apps.hpp"

namespace bench {
namespace {

constexpr std::size_t kTargets = 3000;

/// For each target, the earlier ones that it depends on.
using Graph = std::vector<std::vector<std::size_t>>;

Graph make_graph() {
  Graph graph(kTargets);
  Random random(1);
  for (std::size_t target = 1; target < kTargets; ++target) {
    for (int left = 1 + random.below(4); left > 0; --left) {
      graph[target].push_back(target - 1 - random.below(std::min<std::size_t>(target, 300)));
    }
  }
  return graph;
}

template <class DigestOf>
std::uint64_t digest(const Graph& graph, std::size_t target, DigestOf digest_of) {
  std::uint64_t mixed = target;
  for (const std::size_t input : graph[target]) mixed = mixed * 31 + digest_of(input);
  return mixed;
}

/// Returns the sum of the digests. As in `make`, the last target is asked for first. One in four is
/// out of date.
std::uint64_t build(const Graph& graph) {
  std::vector<sinew::Promise<std::uint64_t>> outputs(graph.size());
  sinew::Semaphore job_slots(8);
  sinew::Scope scope;
  for (std::size_t target = graph.size(); target-- > 0;) {
    scope.go([&, target] {
      const auto output = digest(graph, target, [&](auto input) { return outputs[input].get(); });
      job_slots.acquire();
      compute(target % 4 == 0 ? 10 : 1);
      job_slots.release();
      outputs[target].set_value(output);
    });
  }
  scope.join();
  std::uint64_t sum = 0;
  for (auto& output : outputs) sum += output.get();
  return sum;
}

}  // namespace

double app_build(Count targets) {
  const Graph graph = make_graph();
  std::vector<std::uint64_t> outputs(kTargets);
  std::uint64_t expected = 0;
  for (std::size_t target = 0; target < kTargets; ++target) {
    outputs[target] = digest(graph, target, [&](auto input) { return outputs[input]; });
    expected += outputs[target];
  }
  const auto start = Clock::now();
  for (Count built = 0; built < targets; built += Count{kTargets}) {
    check(build(graph) == expected, "wrong output");
  }
  return each(nanoseconds_since(start), targets);
}

}  // namespace bench
