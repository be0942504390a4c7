// A high-priority loop that hands samples to a low-priority logger, and calls no allocator.
#include <array>
#include <chrono>
#include <cstdio>
#include <sinew/sinew.hpp>

namespace {

using namespace std::chrono_literals;

struct Sample {
  int turn;
  std::uint64_t missed_ticks;
};

void control() {
  std::array<std::byte, sinew::Slab::buffer_size(sizeof(Sample), 8)> memory{};
  sinew::Slab samples(memory, sizeof(Sample));
  sinew::Channel<Sample*> log(8);

  sinew::Event alarm([] { std::puts("the loop has gone quiet"); }, 255);
  sinew::Timer watchdog(alarm);

  sinew::Scope scope;
  scope.go({.name = "logger", .priority = 10}, [&] {
    for (Sample* const sample : log) {
      std::printf("turn %d%s\n", sample->turn, sample->missed_ticks > 0 ? ", late" : "");
      samples.deallocate(sample);
    }
  });
  scope.go({.name = "control", .priority = 200}, [&] {
    sinew::Ticker ticker(1ms);
    for (int turn = 1; turn <= 3; ++turn) {
      watchdog.start(5ms);
      const std::uint64_t missed = ticker.tick();
      log.send(new (samples.allocate()) Sample{turn, missed});
    }
    log.close();
  });
  alarm.wait();
}

}  // namespace

int main() { sinew::run({.virtual_time = true}, control); }
