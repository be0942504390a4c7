#include <poll.h>

#include "helpers.hpp"

namespace sinew::test {
namespace {

bool readable(const HostedScheduler& scheduler, int milliseconds = 0) {
  pollfd entry{.fd = scheduler.descriptor(), .events = POLLIN, .revents = 0};
  return poll(&entry, 1, milliseconds) == 1;
}

void run_while_readable(HostedScheduler& scheduler) {
  while (readable(scheduler)) scheduler.run_ready();
}

PLAIN_TEST(Hosted, RunsTasksOnlyWhenAskedAndOnTheHostsThread) {
  Channel<int> channel(1);
  HostedScheduler scheduler;
  EXPECT_FALSE(readable(scheduler));
  scheduler.run_ready();
  const Task<pid_t> task = scheduler.spawn([&] { return channel.recv(), gettid(); });
  EXPECT_TRUE(readable(scheduler));
  run_while_readable(scheduler);
  EXPECT_FALSE(current_processor());
  channel.send(1);
  EXPECT_FALSE(task.done());
  EXPECT_TRUE(readable(scheduler));
  scheduler.run_ready();
  ASSERT_TRUE(task.done());
  EXPECT_EQ(task.join(), gettid());
  EXPECT_FALSE(readable(scheduler));
}

PLAIN_TEST(Hosted, ReportsDeadlinesByTheHostsClock) {
  TimePoint clock(100s);
  std::string trace;
  HostedScheduler scheduler({.clock = [&] { return clock; }});
  EXPECT_FALSE(scheduler.next_deadline());
  Timer timer(scheduler, [&] { trace += "timer "; });
  timer.start(2s);
  scheduler.go([&] { sleep_for(1s), trace += "sleep "; });
  scheduler.go([&] { with_timeout(3s, hang), trace += "timeout "; });
  run_while_readable(scheduler);
  for (const auto& [due, name] :
       {std::pair(101s, "sleep "), {102s, "timer "}, {103s, "timeout "}}) {
    EXPECT_EQ(scheduler.next_deadline(), TimePoint(due));
    clock = TimePoint(due - 1ns);
    scheduler.run_ready();
    EXPECT_EQ(trace, "");
    clock += 1ns;
    scheduler.run_ready();
    run_while_readable(scheduler);
    EXPECT_EQ(std::exchange(trace, ""), name);
  }
  EXPECT_FALSE(scheduler.next_deadline());
}

PLAIN_TEST(Hosted, ReturnsToTheHostFromEndlessWorkEvenIfItsClockStands) {
  Channel<int> ball;
  const std::initializer_list<std::function<void()>> endless{
      [] { yield_until([] { return false; }); },
      [] {
        for (;;) spawn([] {}).join();
      },
      [&] {
        go([&] {
          for (;;) ball.recv();
        });
        for (;;) ball.send(0);
      },
  };
  for (const std::function<void()>& work : endless) {
    HostedScheduler scheduler({.clock = [] { return TimePoint(); }});
    scheduler.go(work);
    for (int i = 0; i < 3; ++i) {
      scheduler.run_ready();
      EXPECT_TRUE(readable(scheduler));
    }
  }
}

PLAIN_TEST(Hosted, WakesAPollingHostForOtherThreads) {
  HostedScheduler scheduler;
  Channel<int> channel;
  const std::jthread sender([&] {
    for (int i = 0; i < scaled(2000); ++i) channel.send(1);
    channel.close();
  });
  const Task<int> sum = scheduler.spawn([&] {
    int total = 0;
    for (const int value : channel) total += blocking([=] { return value; });
    return total;
  });
  while (!sum.done() && readable(scheduler, -1)) scheduler.run_ready();
  EXPECT_EQ(sum.join(), scaled(2000));
}

PLAIN_TEST(Hosted, MayBeDrivenByOneThreadAfterAnother) {
  HostedScheduler scheduler;
  Semaphore turns;
  pid_t last = 0;
  scheduler.go([&] {
    for (;;) turns.acquire(), last = gettid();
  });
  const auto drive = [&] {
    turns.release();
    run_while_readable(scheduler);
    EXPECT_EQ(last, gettid());
  };
  for (int i = 0; i < 3; ++i) drive(), std::thread(drive).join();
  scheduler.stop();
}

PLAIN_TEST(Hosted, RunsItsTasksWhileItIsJoinedOrStopped) {
  std::string trace;
  HostedScheduler scheduler;
  scheduler.go([&] { sleep_for(1ms), trace += "joined "; });
  scheduler.go({.daemon = true}, [&] {
    const Finally guard([&] { sleep_for(1ms), trace += "stopped"; });
    hang();
  });
  scheduler.join();
  EXPECT_EQ(trace, "joined ");
  scheduler.stop();
  EXPECT_EQ(trace, "joined stopped");
}

TASK_TEST(Hosted, LetsTheProcessorOfATaskThatJoinsOrStopsItGoOn) {
  Channel<int> channel;
  int received = 0;
  const auto receive = [&] { received += channel.recv().value_or(0); };
  HostedScheduler scheduler;
  Scope scope;
  scheduler.go(receive);
  scope.go({.priority = 0}, [&] { channel.send(1); });
  scheduler.join();
  scheduler.go([&] {
    const Shield shield;
    receive();
  });
  scope.go({.priority = 0}, [&] { channel.send(2); });
  scheduler.stop();
  EXPECT_EQ(received, 3);
}

PLAIN_TEST(Hosted, CallsAnUrgentEventThatIsPostedBehindAStarvedOne) {
  HostedScheduler scheduler;
  bool called = false;
  Event starved(scheduler, kNothing, 10);
  Event urgent(scheduler, [&called] { called = true; }, 200);
  scheduler.go([] { yield_until([] { return false; }); });
  starved.post();
  scheduler.run_ready();
  urgent.post();
  scheduler.run_ready();
  EXPECT_TRUE(called);
}

PLAIN_TEST(Hosted, LeavesItsThreadsExceptionsAsTheyWere) {
  const auto host_in_a_handler = [] {
    try {
      fail_with("the host's");
    } catch (...) {
      HostedScheduler scheduler;
      scheduler.go([] {
        EXPECT_FALSE(std::current_exception());
        const Finally guard([] {
          yield();
          EXPECT_EQ(std::uncaught_exceptions(), 1);
        });
        hang();
      });
      scheduler.run_ready();
      scheduler.stop();
      EXPECT_EQ(std::uncaught_exceptions(), 0);
      throw;
    }
  };
  EXPECT_EQ(error_of(host_in_a_handler), "the host's");
}

}  // namespace
}  // namespace sinew::test
