// A stackless task that gives its stack away as it parks, while a waker on another processor may
// already have queued it. Its record, its frames and the stack are plain memory, so the race
// detector sees any use of them that the pause has not published.
#include <sinew/async.hpp>
#include <sinew/channel.hpp>
#include <sinew/semaphore.hpp>
#include <sinew/sleep.hpp>

#include "checks/props.hpp"

namespace model {
namespace {

using namespace std::chrono_literals;

constexpr int kValues = 3;

sinew::Async<> send_all(sinew::Channel<int>& channel) {
  for (int value = 0; value < kValues; ++value) co_await channel.sending(value);
  channel.close();
}

sinew::Async<> receive_all(sinew::Channel<int>& channel, int& received) {
  while (true) {
    const std::optional<int> value = co_await channel.receiving();
    if (!value) co_return;
    require(*value == received++, "a value is out of order");
  }
}

/// The third task is there to take the stack over, or to be switched to.
MODEL_CHECK(pause_hands_a_task_to_its_waker, .runs = 800) {
  sinew::Scheduler scheduler({.processors = 2});
  sinew::Channel<int> channel(choose(2));
  int received = 0;
  int turns = 0;
  scheduler.go([&]() -> sinew::Async<> {
    if (either()) {
      sinew::go([&]() -> sinew::Async<> {
        while (++turns < kValues) co_await sinew::yielding();
      });
    } else {
      sinew::go([&] {
        while (++turns < kValues) sinew::yield();
      });
    }
    co_await receive_all(channel, received);
  });
  if (either()) {
    scheduler.go({.processor = 1}, [&] { return send_all(channel); });
  } else {
    scheduler.go({.processor = 1}, [&] { sinew::wait(send_all(channel)); });
  }
  scheduler.join();
  require(received == kValues && turns == kValues, "a task was lost or run twice");
}

MODEL_CHECK(pause_ends_once_for_a_permit_a_timeout_or_a_cancellation, .runs = 600) {
  sinew::Scheduler scheduler({.processors = 2});
  sinew::Semaphore semaphore;
  bool is_taken = false;
  const sinew::Task<> waiter = scheduler.spawn(
      [&]() -> sinew::Async<> { is_taken = co_await sinew::within(20us, semaphore.acquiring()); });
  scheduler.go([&] { semaphore.release(); });
  if (either()) waiter.cancel();
  scheduler.join();
  require(is_taken != semaphore.try_acquire(), "a permit was lost or taken twice");
}

}  // namespace
}  // namespace model
