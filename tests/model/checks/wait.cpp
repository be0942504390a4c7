// The one-winner wait, of tasks and of plain threads.
#include <sinew/channel.hpp>
#include <sinew/mutex.hpp>
#include <sinew/select.hpp>
#include <sinew/semaphore.hpp>
#include <sinew/sleep.hpp>

#include "checks/props.hpp"

namespace model {
namespace {

using namespace std::chrono_literals;

/// Two semaphores, of which a waiter takes one permit at most.
struct Offers {
  void take_either() {
    sinew::select(sinew::on(first.acquiring(), [this] { ++taken; }),
                  sinew::on(second.acquiring(), [this] { ++taken; }));
  }
  void take_either_in_time() {
    const bool in_time = sinew::with_timeout(20us, [this] { take_either(); });
    require(in_time == (taken == 1), "a wait both timed out and took a permit");
  }
  /// For when each has been released once.
  void count() {
    const int left = (first.try_acquire() ? 1 : 0) + (second.try_acquire() ? 1 : 0);
    require(taken <= 1 && taken + left == 2, "a permit was lost or taken twice");
  }

  sinew::Semaphore first;
  sinew::Semaphore second;
  int taken = 0;
};

MODEL_CHECK(wait_of_a_thread_has_one_winner, .bound = 1, .runs = 2000) {
  Offers offers;
  {
    const Plain waiter([&] {
      perhaps_sleep_in_reactor();
      either() ? offers.take_either() : offers.take_either_in_time();
    });
    const Plain other([&] { offers.second.release(); });
    offers.first.release();
  }
  offers.count();
}

MODEL_CHECK(wait_of_a_thread_ends_for_its_only_waker, .bound = 2, .runs = 1000) {
  auto* const semaphore = new sinew::Semaphore;
  const Plain waiter([semaphore] {
    perhaps_sleep_in_reactor();
    semaphore->acquire();
    delete semaphore;  // and its waiter goes too, while the waker may still be waking it
  });
  semaphore->release();
}

MODEL_CHECK(wait_of_a_thread_ends_for_a_signal, .bound = 2, .runs = 1000) {
  auto& self = static_cast<sinew::detail::ThreadWaiter&>(sinew::detail::current_waiter());
  // This leaves an alert that has no cause any more, which the next wait clears.
  if (either()) sinew::with_timeout(0us, [] {});
  try {
    {
      const Plain handler([&] { self.cancel_from_signal(); });
      either() ? sinew::Semaphore().acquire() : sinew::throw_if_cancelled();
    }
    sinew::throw_if_cancelled();
  } catch (const sinew::Cancelled&) {
    return;
  }
  fail("a signal was lost");
}

MODEL_CHECK(wait_of_a_task_has_one_winner, .runs = 1000) {
  sinew::Scheduler scheduler({.processors = 2});
  Offers offers;
  const sinew::Task<> waiter = scheduler.spawn([&] { offers.take_either_in_time(); });
  const sinew::Task<> waker = scheduler.spawn([&] { offers.first.release(); });
  {
    const Plain canceller([&] {
      if (either()) waiter.cancel();
    });
    offers.second.release();
  }
  waiter.join();
  waker.join();
  offers.count();
}

MODEL_CHECK(wait_of_a_task_ends_for_its_only_waker, .runs = 1000) {
  enum Cause : std::uint8_t { permit, cancellation, timeout, causes };
  const auto cause = static_cast<Cause>(choose(causes));
  sinew::Scheduler scheduler({.processors = 2});
  sinew::Semaphore semaphore;
  Gate running;
  const sinew::Task<> waiter = scheduler.spawn([&] {
    sinew::sleep_for(5us);  // only a later wait takes the quick path
    running.open();
    if (cause != timeout) return semaphore.acquire();
    sinew::with_timeout(5us, [&] { semaphore.acquire(); });
  });
  scheduler.go({.processor = 1}, [&] {
    running.pass();
    if (cause == permit) semaphore.release();
    if (cause == cancellation) waiter.cancel();
  });
  scheduler.join();
}

MODEL_CHECK(wait_takes_no_end_that_follows_its_cancellation, .runs = 1000) {
  sinew::Scheduler scheduler({.processors = 1});
  sinew::Channel<int> channel;
  Gate running;
  const sinew::Task<> receiver = scheduler.spawn([&] {
    const bool is_plain_call = either();
    running.open();
    is_plain_call ? channel.recv() : sinew::wait(channel.receiving());
    fail("a false end of data");
  });
  running.pass();
  receiver.cancel();
  channel.close();
  scheduler.join();
}

MODEL_CHECK(wait_for_a_mutex_lends_its_priority, .runs = 600) {
  sinew::Scheduler scheduler({.processors = 2});
  sinew::Mutex mutex;
  int count = 0;
  const auto add = [&] {
    const std::lock_guard lock(mutex);
    const int before = count;
    sinew::yield();
    count = before + 1;
  };
  scheduler.go({.priority = 10}, add);
  scheduler.go({.priority = 200}, add);
  add();
  scheduler.join();
  require(count == 3, "an addition was lost");
}

}  // namespace
}  // namespace model
