// Stackless tasks: waits, timeouts, selects and scopes with co_await, and stop tokens.
#include <chrono>
#include <cstdio>
#include <sinew/async.hpp>
#include <sinew/sinew.hpp>
#include <sinew/stop_token.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

sinew::Async<int> add_up(sinew::Channel<int>& numbers) {
  int sum = 0;
  while (const std::optional<int> number = co_await numbers.receiving()) sum += *number;
  co_return sum;
}

void mix_both_kinds() {
  sinew::Channel<int> numbers;
  const sinew::Task<int> adder = sinew::spawn(add_up, std::ref(numbers));
  for (const int number : {1, 2, 3}) numbers.send(number);
  numbers.close();
  std::printf("the sum is %d\n", adder.join());
}

sinew::Async<> time_out_and_select() {
  sinew::Channel<int> replies;
  const auto reply = co_await sinew::within(1s, replies.receiving());
  if (!reply) std::puts("no reply");

  co_await sinew::selecting(sinew::on(replies.receiving(), [] { std::puts("a late reply"); }),
                            sinew::on(sinew::after(1s), [] { std::puts("stopped"); }));
}

sinew::Async<> fan_out() {
  std::atomic<int> answered = 0;
  co_await sinew::scoped([&](sinew::Scope& scope) -> sinew::Async<> {
    for (int request = 0; request < 3; ++request) {
      scope.go([&]() -> sinew::Async<> {
        co_await sinew::after(10ms);
        ++answered;
      });
    }
    co_return;
  });
  std::printf("%d requests\n", answered.load());
}

void serve(const std::stop_token& token) {
  sinew::Scope scope;
  const sinew::CancelOnStop link(token, scope);
  scope.go([] { sinew::sleep_for(24h); });
  scope.join();
  std::puts("cancelled by a stop request");
}

/// As in a library that knows only the standard's cancellation.
void search(const std::stop_token& token) {
  while (!token.stop_requested()) std::this_thread::sleep_for(1ms);
  std::puts("gave up searching");
}

void search_for_a_while() {
  sinew::with_timeout(50ms, [] {
    const sinew::StopOnCancel link;
    search(link.token());
  });
}

}  // namespace

int main() {
  sinew::run(mix_both_kinds);
  sinew::run({.virtual_time = true}, time_out_and_select);
  sinew::run(fan_out);
  const std::stop_source source;
  sinew::run([&] {
    sinew::go([&] { source.request_stop(); });
    serve(source.get_token());
  });
  sinew::run(search_for_a_while);
}
