// Waiting for the first of several things.
#include <array>
#include <chrono>
#include <cstdio>
#include <sinew/sinew.hpp>
#include <string>

namespace {

using namespace std::chrono_literals;

void fixed_cases() {
  sinew::Channel<std::string> orders(1);
  sinew::Promise<> quit;
  orders.send("forward");
  for (bool going = true; going;) {
    going = sinew::select(sinew::on(orders.receiving(),
                                    [](const std::optional<std::string>& order) {
                                      if (order) std::puts(order->c_str());
                                      return order.has_value();
                                    }),
                          sinew::on(quit.getting(), [] { return false; }),
                          sinew::on(sinew::after(50ms), [] { return false; }));
  }
}

void cases_made_at_run_time() {
  std::array<sinew::Channel<int>, 3> sensors;
  sinew::Scope scope;
  scope.go([&] { sensors[2].send(42); });

  sinew::Selector selector;
  int reading = 0;
  for (sinew::Channel<int>& sensor : sensors) {
    selector.on(sensor.receiving(), [&](std::optional<int> value) { reading = value.value_or(0); });
  }
  const std::size_t which = selector.wait();
  std::printf("sensor %zu reads %d\n", which, reading);
}

}  // namespace

int main() {
  sinew::run([] {
    fixed_cases();
    cases_made_at_run_time();
  });
}
