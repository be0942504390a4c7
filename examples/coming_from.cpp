// Familiar programs of Go, libgo and libtask, as they are written for Sinew.

#include <atomic>
#include <cstdio>
#include <memory>
#include <sinew/sinew.hpp>
#include <string>

using namespace std::chrono_literals;

namespace {

// Go's worker pool, with an errgroup and a context that times out.
int sum_of_squares(int last) {
  sinew::Channel<int> jobs;
  std::atomic<int> sum = 0;
  sinew::Scope workers;  // after what they use, so that they end first
  for (int i = 0; i < 3; ++i) {
    workers.go([&] {
      for (const int job : jobs) sum += job * job;
    });
  }
  for (int job = 1; job <= last; ++job) jobs.send(job);
  jobs.close();
  workers.join();
  return sum;
}

void from_go() {
  const std::optional<int> sum = sinew::with_timeout(1min, [] { return sum_of_squares(4); });
  if (sum) std::printf("the sum is %d\n", *sum);
}

// A co_chan that is captured by value, and TimedPop.
void from_libgo() {
  const auto replies = std::make_shared<sinew::Channel<std::string>>(1);
  sinew::go({.stack_size = 1 << 20}, [replies] { replies->send("pong"); });
  std::printf("%s\n", replies->recv().value_or("closed").c_str());
  if (!sinew::with_timeout(10ms, [&] { replies->recv(); })) std::puts("no second reply");
}

// The sieve of libtask/primes.c.
void sieve(sinew::Channel<int>& candidates) {
  const std::optional<int> prime = candidates.recv();
  if (!prime) return;
  std::printf("%d\n", *prime);
  sinew::Channel<int> survivors;
  sinew::Scope rest;
  rest.go(sieve, std::ref(survivors));
  for (const int number : candidates) {
    if (number % *prime != 0) survivors.send(number);
  }
  survivors.close();
}

void from_libtask() {
  sinew::Channel<int> numbers;
  sinew::Scope scope;
  scope.go(sieve, std::ref(numbers));
  for (int number = 2; number < 10; ++number) numbers.send(number);
  numbers.close();
}

}  // namespace

int main() {
  sinew::run(from_go);
  sinew::run({.processors = 2, .max_processors = 8}, from_libgo);
  sinew::run({.processors = 1}, from_libtask);
}
