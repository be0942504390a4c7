// 100,000 traffic lights, each a stackless task, beside a control loop that has a stack.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <sinew/async.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/sleep.hpp>

namespace {

using namespace std::chrono_literals;

constexpr int kLights = 100'000;

/// Virtual time runs on one processor, so these need no lock.
struct City {
  int working = kLights;
  int green = 0;
  int changes = 0;
};

enum Colour : std::uint8_t { kRed, kGreen, kAmber };

/// Each `co_await` in a function adds its operation to the frame, so this has only one.
sinew::Async<> traffic_light(City& city, sinew::Duration wait) {
  Colour colour = kRed;
  for (int change = 0; change < 6; ++change, ++city.changes) {
    co_await sinew::after(wait);
    switch (colour) {
      case kRed:
        colour = kGreen, wait = 45s, ++city.green;
        break;
      case kGreen:
        colour = kAmber, wait = 5s, --city.green;
        break;
      case kAmber:
        colour = kRed, wait = 40s;
        break;
    }
  }
  --city.working;
}

void control(const City& city) {
  int ticks = 0;
  int most_green = 0;
  for (sinew::Ticker ticker(1s); city.working > 0; ++ticks) {
    ticker.tick();
    most_green = std::max(most_green, city.green);
  }
  std::printf("%d lights changed %d times in %d ticks\n", kLights, city.changes, ticks);
  std::printf("at most %d were green\n", most_green);
}

}  // namespace

int main() {
  City city;
  sinew::run({.virtual_time = true}, [&] {
    for (int light = 0; light < kLights; ++light) {
      sinew::go(traffic_light, std::ref(city), light % 600 * 100ms);
    }
    sinew::go({.name = "control", .priority = 200}, control, std::cref(city));
  });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("peak memory: %ld MB\n", usage.ru_maxrss * 1024 / 1'000'000);
}
