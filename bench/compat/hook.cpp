// The rows that blocking calls of the C library can express, each doing what its namesake in
// ../ours does.
#include <optional>
#include <sinew/sleep.hpp>

#include "../ours/row.hpp"
#include "condition.hpp"
#include "echo.hpp"
#include "peer.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

std::optional<sinew::Scheduler> scheduler;

struct Hooked {
  Hooked(int processors, const char* /*configuration*/) {
    scheduler.emplace(sinew::Options{.processors = static_cast<std::size_t>(processors),
                                     .stack_size = kStackSize});
  }
  Hooked(const Hooked&) = delete;
  Hooked& operator=(const Hooked&) = delete;
  ~Hooked() { scheduler.reset(); }

  template <class Body>
  static double race(Count tasks, const Body& body) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): workloads run while a Hooked exists
    return scheduler->spawn([&] { return bench::race(tasks, body); }).join();
  }

  static void prepare(int /*fd*/) {}
  static int read(int fd, void* bytes, int size) {
    return static_cast<int>(::read(fd, bytes, static_cast<std::size_t>(size)));
  }
  static void write(int fd, void* bytes, int size) {
    check(::write(fd, bytes, static_cast<std::size_t>(size)) == size, "a write was short");
  }
};

double period(Count rounds) {
  std::vector<double> delays(static_cast<std::size_t>(rounds));
  Hooked::race(1, [&](Count) {
    auto due = Clock::now();
    for (double& delay : delays) {
      due += 1ms;
      const timespec time{.tv_sec = due.time_since_epoch() / 1s,
                          .tv_nsec = static_cast<long>(due.time_since_epoch() % 1s / 1ns)};
      clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr);
      delay = microseconds_since(due);
    }
  });
  return percentile(std::move(delays), 50);
}

double naps(Count count) {
  constexpr Count kTasks = 1000;
  const double elapsed = Hooked::race(kTasks, [&](Count) {
    for (Count left = count / kTasks; left > 0; --left) check(usleep(10) == 0, "a sleep failed");
  });
  return each(elapsed, count);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  return peer_main<Hooked>({argv, argv + argc}, {{"echo", raw_echo<Hooked, 64>},
                                                 {"echo_single", raw_echo<Hooked, 1>},
                                                 {"condition", standard_condition<Hooked>},
                                                 {"period", period},
                                                 {"naps", naps}});
}
