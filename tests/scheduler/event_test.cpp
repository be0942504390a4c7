// Events and the timers that post them.
#include <deque>

#include "helpers.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(Event, IsCalledOnceHoweverOftenItIsPostedUnlessCancelled) {
  int calls = 0;
  Event event([&] { ++calls; });
  EXPECT_FALSE(event.cancel());
  EXPECT_TRUE(event.post());
  EXPECT_FALSE(event.post());
  EXPECT_TRUE(event.posted());
  EXPECT_EQ(calls, 0);
  event.wait();
  EXPECT_FALSE(event.posted() || event.running());
  EXPECT_TRUE(event.post());
  EXPECT_TRUE(event.cancel());
  Event([&] { ++calls; }).post();
  settle();
  EXPECT_EQ(calls, 1);
}

VIRTUAL_TEST(Event, TakesItsTurnAmongEventsAndTasksByPriority) {
  std::string trace;
  std::deque<std::function<void()>> callbacks;
  std::deque<Event> events;
  for (const auto& [name, level] : {std::pair('e', 10), {'c', 30}, {'f', 10}, {'a', 0}}) {
    callbacks.emplace_back([&, letter = name] { trace += letter; });
    events.emplace_back(std::ref(callbacks.back()), level).post();
  }
  events.back().set_priority(50);
  EXPECT_EQ(events.back().priority(), 50);
  go({.priority = 5}, [&] { trace += 'g'; });
  go({.priority = 20}, [&] { trace += 'd'; });
  go({.priority = 40}, [&] { trace += 'b'; });
  settle();
  EXPECT_EQ(trace, "abcdefg");
}

VIRTUAL_TEST(Event, PostedDuringItsCallIsCalledAfterwardsAndLetsOthersPass) {
  std::string trace;
  const auto slow_call = [&] { trace += '(', sleep_for(1s), trace += ')'; };
  Event slow(std::ref(slow_call));
  Event other([&] { trace += 'o'; });
  slow.post();
  settle();
  EXPECT_TRUE(slow.running());
  EXPECT_FALSE(slow.cancel());
  other.post();
  EXPECT_TRUE(slow.post());
  sleep_for(5s);
  EXPECT_EQ(trace, "(o)()");
}

VIRTUAL_TEST(Event, IsDestroyedOnlyOnceItsCallHasEndedOrByThatCall) {
  bool ended = false;
  {
    Event event([&] { sleep_for(1s), ended = true; });
    event.post();
    settle();
  }
  EXPECT_TRUE(ended);

  std::unique_ptr<Event> event;
  event = std::make_unique<Event>([&] { event->post(), event.reset(); });
  event->post();
  settle();
  EXPECT_EQ(event, nullptr);
}

TASK_TEST(Event, IsCalledOnceForEachPostThatStandsAndNeverReentered) {
  Crowd callers;
  int calls = 0;
  const auto callback = [&] { callers.enter(), ++calls, yield(), callers.leave(); };
  Event first(std::ref(callback));
  Event second(std::ref(callback), 200);
  std::atomic<int> standing{0};
  in_tasks_and_threads(4, [&](int i) {
    for (int round = 0; round < scaled(3000); ++round, yield()) {
      Event& event = (i + round) % 2 == 0 ? first : second;
      if (event.post()) ++standing;
      if (round % 3 == 0 && event.cancel()) --standing;
    }
  });
  Event last([] {});
  Event::Waiting drained = last.waiting();
  last.post();
  wait(drained);
  EXPECT_EQ(calls, standing);
  EXPECT_EQ(callers.most(), 1);
}

SEEDED_TEST(Timer, IsOnTimeHoweverManyCallbacksAreWaiting) {
  constexpr int kCount = 50;
  int ended = 0;
  std::deque<Timer> timers;
  for (int i = 1; i <= kCount; ++i) {
    const auto callback = [&, i] {
      EXPECT_LT(now(), TimePoint(i / 2 * 1s + 1ms));
      EXPECT_EQ(priority(), i);
      sleep_for(1h);
      EXPECT_EQ(priority(), i);
      ++ended;
    };
    timers.emplace_back(callback, i).start_at(TimePoint(i / 2 * 1s));
  }
  sleep_for(1min);
  timers.clear();
  EXPECT_EQ(ended, kCount);
}

VIRTUAL_TEST(Event, WhoseCallbackWaitsCanBeCancelledReorderedAndDestroyedByIt) {
  int calls = 0;
  std::unique_ptr<Event> event;
  const auto callback = [&] {
    event->post();
    sleep_for(1s);
    if (++calls == 2) event.reset(), sleep_for(1s);
  };
  event = std::make_unique<Event>(std::ref(callback));
  event->post();
  settle();
  event->set_priority(7);
  EXPECT_TRUE(event->posted() && event->running() && event->cancel());
  sleep_for(5s);
  EXPECT_EQ(calls, 1);
  event->post();
  sleep_for(5s);
  EXPECT_EQ(calls, 2);
}

TASK_TEST(Event, WhoseCallbackWaitsNeverOverlapsItselfAndLosesNoPost) {
  struct Counted {
    void operator()() {
      callers.enter();
      if (++calls % 2 == 0) sleep_for(1us);
      callers.leave();
    }
    Crowd callers;
    int calls = 0;
    std::atomic<int> standing{0};
    Event event{std::ref(*this)};
  };
  std::array<Counted, 3> all;
  in_tasks_and_threads(4, [&](int i) {
    for (int round = 0; round < scaled(3000); ++round, yield()) {
      Counted& each = all.at(static_cast<std::size_t>(i + round) % all.size());
      if (each.event.post()) ++each.standing;
      if (round % 5 == 0 && each.event.cancel()) --each.standing;
    }
  });
  for (Counted& each : all) {
    while (each.event.posted() || each.event.running()) sleep_for(10us);
    EXPECT_EQ(each.calls, each.standing);
    EXPECT_LE(each.callers.most(), 1);
  }
}

THREAD_TEST(Event, WhoseCallbackIsWaitingIsUnwoundByShutdown) {
  std::atomic<int> unwound{0};
  WaitGroup waiting(2);
  const auto callback = [&] {
    const Finally guard([&] { ++unwound; });
    waiting.done(), hang();
  };
  Scheduler scheduler(options);
  Event first(scheduler, std::ref(callback));
  Event second(scheduler, std::ref(callback));
  first.post(), second.post();
  waiting.wait();
  first.post();
  scheduler.stop();
  EXPECT_EQ(unwound, 2);
  EXPECT_FALSE(first.posted() || first.running());
}

THREAD_TEST(Event, KeepsNoSchedulerGoingAndOutlivesIt) {
  std::unique_ptr<Event> event;
  std::optional<Timer> timer;
  run(options, [&] {
    event = std::make_unique<Event>([&] { event->post(); });
    event->post();
    timer.emplace([] { ADD_FAILURE(); }).start(1h);
  });
  EXPECT_FALSE(event->post());
  EXPECT_FALSE(event->running());
}

VIRTUAL_TEST(Timer, RingsOnceAtItsLatestStart) {
  std::vector<Duration> rings;
  Timer timer([&] { rings.push_back(now().time_since_epoch()); });
  EXPECT_FALSE(timer.deadline());
  timer.start(1s);
  timer.start(3s);
  EXPECT_EQ(timer.deadline(), TimePoint(3s));
  sleep_for(10s);
  EXPECT_FALSE(timer.deadline());
  EXPECT_FALSE(timer.cancel());
  timer.start(5s);
  timer.start_at(TimePoint(1s));
  sleep_for(10s);
  timer.start(1s);
  EXPECT_TRUE(timer.cancel());
  Timer([] { ADD_FAILURE(); }).start(1s);
  sleep_for(10s);
  EXPECT_EQ(rings, (std::vector<Duration>{3s, 10s}));
}

VIRTUAL_TEST(Timer, PostsAUsersEventAndTakesThePostBackIfCancelled) {
  int calls = 0;
  Event event([&] { ++calls; }, kMinPriority);
  Timer timer(event);
  timer.start(1s);
  event.wait();
  EXPECT_EQ(now(), TimePoint(1s));
  timer.start(5us);
  yield_until([&] { return event.posted(); });
  EXPECT_TRUE(timer.cancel());
  settle();
  EXPECT_EQ(calls, 1);
}

VIRTUAL_TEST(Timer, LeavesALaterPostOfItsEventAlone) {
  Event event([] {});
  Timer timer(event);
  timer.start(1s);
  event.wait();
  event.post();
  EXPECT_FALSE(timer.cancel());
  EXPECT_TRUE(event.posted());
}

VIRTUAL_TEST(Timer, MayBeRestartedAndDestroyedByItsCallback) {
  std::unique_ptr<Timer> timer;
  timer =
      std::make_unique<Timer>([&] { now() < TimePoint(3s) ? timer->start(1s) : timer.reset(); });
  timer->start(1s);
  sleep_for(2500ms);
  EXPECT_NE(timer, nullptr);
  sleep_for(1s);
  EXPECT_EQ(timer, nullptr);
}

THREAD_TEST(Timer, IsEitherCancelledOrCalledAndNeverEarly) {
  Scheduler scheduler(options);
  for (int round = 0; round < scaled(500); ++round) {
    const TimePoint deadline = now() + round % 100 * 1us;
    std::atomic<int> calls{0};
    bool cancelled = false;
    {
      Timer timer(scheduler, [&] {
        EXPECT_GE(now(), deadline);
        ++calls;
      });
      timer.start_at(deadline);
      sleep_until(deadline - 40us);
      cancelled = timer.cancel();
    }
    ASSERT_EQ(calls, cancelled ? 0 : 1);
  }
}

TASK_TEST(Timer, ThatRestartsItselfCanBeDestroyedAtAnyMoment) {
  for (int round = 0; round < scaled(200); ++round) {
    bool gone = false;
    {
      Timer timer([&] {
        EXPECT_FALSE(gone);
        timer.start(1us);
      });
      timer.start(0s);
      sleep_for(round % 20 * 1us);
    }
    gone = true;
    yield();
  }
}

VIRTUAL_TEST(Event, GivesItsOwnPriorityToTheTasksThatItStarts) {
  int inherited = 0;
  Event urgent(kNothing, 250);
  const auto callback = [&] {
    urgent.post();
    go([&] { inherited = priority(); });
  };
  Event event(std::ref(callback), 10);
  event.post();
  settle();
  EXPECT_EQ(inherited, 10);
}

}  // namespace
}  // namespace sinew::test
