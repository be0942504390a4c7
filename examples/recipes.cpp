// The three headers of recipes/ at work, in virtual time.
#include <cstdio>
#include <sinew/sinew.hpp>

#include "recipes/broadcast.hpp"
#include "recipes/rate_limiter.hpp"
#include "recipes/singleflight.hpp"

using namespace std::chrono_literals;

namespace {

void share_a_look_up() {
  int look_ups = 0;
  Singleflight<std::string, int> ages([&](const std::string& name) {
    ++look_ups;
    sinew::sleep_for(2s);
    if (name != "oak") throw std::runtime_error("no such tree");
    return 300;
  });
  if (!sinew::with_timeout(1s, [&] { return ages.get("oak"); })) std::puts("the first gave up");

  int sum = 0;
  sinew::Scope callers;
  for (int i = 0; i < 10; ++i) callers.go([&] { sum += ages.get("oak"); });
  callers.join();
  std::printf("ten more got %d from %d look-up\n", sum, look_ups);
  try {
    ages.get("elm");
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
  }
}

void limit_a_rate() {
  RateLimiter limiter(100ms, 3);
  const sinew::TimePoint start = sinew::now();
  std::printf("tokens at");
  for (int call = 1; call <= 6; ++call) {
    if (call == 5) sinew::with_timeout(10ms, [&] { limiter.acquire(); });  // takes none
    limiter.acquire();
    std::printf(" %d", static_cast<int>((sinew::now() - start) / 1ms));
  }
  std::puts(" ms");
}

void tell_everyone() {
  Broadcast<int> news;
  const Broadcast<int>::Subscription quick(news, 2);
  const Broadcast<int>::Subscription slow(news, 2);
  std::printf("quick heard");
  for (int item = 1; item <= 4; ++item) {
    news.publish(item);
    std::printf(" %d", quick.inbox().recv().value_or(0));
  }
  std::printf(", slow heard");
  for (const int item : slow.inbox()) std::printf(" %d", item);
  std::puts(" and was dropped");
}

}  // namespace

int main() {
  for (void (*recipe)() : {share_a_look_up, limit_a_rate, tell_everyone}) {
    sinew::run({.virtual_time = true}, recipe);
  }
}
