// What the code of a `hook_` row costs on OS threads, in a program without the hooks.
#include <latch>
#include <thread>

#include "condition.hpp"
#include "peer.hpp"

namespace bench {
namespace {

struct Threads {
  Threads(int /*processors*/, const char* /*configuration*/) {}

  template <class Body>
  static double race(Count count, const Body& body) {
    std::latch gate(static_cast<std::ptrdiff_t>(count) + 1);
    std::vector<std::jthread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (Count index = 0; index < count; ++index) {
      threads.emplace_back([&, index] {
        gate.arrive_and_wait();
        body(index);
      });
    }
    gate.arrive_and_wait();
    const auto start = Clock::now();
    threads.clear();
    return nanoseconds_since(start);
  }
};

/// A tenth of the turns, which already takes longer than all of them do in tasks.
double condition(Count count) { return standard_condition<Threads>(count / 10); }

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  return peer_main<Threads>({argv, argv + argc}, {{"hook_condition", condition}});
}
