// The scheduler's rows of `./dev board count`. Arguments: `yield` or `round_trip`, and how many.
#include <cstdlib>
#include <sinew/channel.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/task.hpp>
#include <string>

namespace {

void yield_in_turns(int count) {
  const auto half = [count] {
    for (int i = 0; i < count / 2; ++i) sinew::yield();
  };
  const sinew::Task<void> partner = sinew::spawn(half);
  half();
  partner.join();
}

void make_round_trips(int count) {
  sinew::Channel<int> ping;
  sinew::Channel<int> pong;
  const sinew::Task<void> partner = sinew::spawn([&] {
    for (int i = 0; i < count; ++i) pong.send(ping.recv().value_or(0) + 1);
  });
  int ball = 0;
  for (int i = 0; i < count; ++i) {
    ping.send(ball);
    ball = pong.recv().value_or(0);
  }
  partner.join();
  if (ball != count) std::abort();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  const auto work = std::string(argv[1]) == "yield" ? yield_in_turns : make_round_trips;
  const int count = std::stoi(argv[2]);
  sinew::Scheduler scheduler({.processors = 1});
  scheduler.spawn([&] { work(count); }).join();
}
