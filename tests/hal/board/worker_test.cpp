#include <sinew/hal/bus/worker.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

using hal::BusWorker;

/// Keeps a worker busy until it is opened.
class Gate {
 public:
  explicit Gate(BusWorker& worker)
      : job_(worker, [this] {
          entered_.set_value();
          opened_.get();
        }) {
    job_.post(0);
    entered_.get();
  }
  void open() { opened_.set_value(); }

 private:
  Promise<> entered_;
  Promise<> opened_;
  BusWorker::Job job_;
};

/// On one processor, every other task has then run up to its wait.
void let_others_queue() {
  spawn({.priority = 0}, [] {}).join();
}

TASK_TEST(BusWorker, PassesOnResultsAndErrors) {
  BusWorker worker;
  EXPECT_EQ(*worker.call([] { return std::make_unique<int>(7); }), 7);
  EXPECT_THROW(worker.call([] { throw std::out_of_range("x"); }), std::out_of_range);
}

PLAIN_TEST(BusWorker, RisesAboveARealTimeThreadThatPostsAStop) {
  BusWorker worker;
  BusWorker::Job stop(worker, [] {});
  sched_param rank{};
  int refusal = 0;
  std::thread([&] {
    for (const int priority : {2, 1}) {  // the first shows that there is room above
      rank.sched_priority = priority;
      refusal |= pthread_setschedparam(pthread_self(), SCHED_FIFO, &rank);
    }
    stop.post(BusWorker::kUrgent);
  }).join();
  if (refusal != 0) GTEST_SKIP() << "real-time priorities are not allowed here";
  worker.call([&] {
    stop.post(BusWorker::kUrgent);  // as a retry does, which must not raise it further
    sched_getparam(0, &rank);
  });
  EXPECT_EQ(rank.sched_priority, 2);
}

PLAIN_TEST(BusWorker, ServesByPriorityThenArrivalWithStopsFirst) {
  run({.processors = 1}, [] {
    BusWorker worker;
    std::string order;
    BusWorker::Job stop(worker, [&] { order += '!'; });
    Gate gate(worker);
    Scope scope;
    for (const auto& [name, rank] : {std::pair{'a', 100}, {'b', 255}, {'c', 100}, {'d', 128}}) {
      scope.go({.priority = rank}, [&, letter = name] { worker.call([&] { order += letter; }); });
      let_others_queue();
    }
    stop.post(BusWorker::kUrgent);
    gate.open();
    scope.join();
    EXPECT_EQ(order, "!bdac");
  });
}

TASK_TEST(BusWorker, ACallThatLosesOrTimesOutIsNeverMade) {
  BusWorker worker;
  int callbacks = 0;
  Gate gate(worker);
  EXPECT_FALSE(with_timeout(1ms, [&] { worker.call([&] { ++callbacks; }); }));
  EXPECT_TRUE(select(on(worker.calling([&] { ++callbacks; }), [] { return false; }),
                     on(after(1ms), [] { return true; })));
  gate.open();
  EXPECT_EQ(worker.call([&] { return callbacks; }), 0);
}

TASK_TEST(BusWorker, ACallThatHasBegunGivesItsResultDespiteCancellation) {
  BusWorker worker;
  Promise<> begun;
  Promise<int> answer;
  int got = 0;
  const Task<> task = spawn([&] {
    got = worker.call([&] {
      begun.set_value();
      return answer.get();
    });
    EXPECT_THROW(yield(), Cancelled);
  });
  begun.get();
  task.cancel();
  answer.set_value(5);
  task.join();
  EXPECT_EQ(got, 5);
}

TASK_TEST(BusWorker, EveryCallThatIsMadeWinsItsSelect) {
  BusWorker worker;
  int made = 0;
  std::atomic<int> won = 0;
  Scope scope;
  for (int task = 0; task < 8; ++task) {
    scope.go([&] {
      for (int turn = 0; turn < scaled(200); ++turn) {
        select(on(worker.calling([&] { ++made; }), [&] { ++won; }),
               on(after(std::chrono::microseconds(turn % 50)), [] {}));
      }
    });
  }
  scope.join();
  EXPECT_EQ(worker.call([&] { return made; }), won);
}

PLAIN_TEST(BusWorker, AJobRunsOnceForSeveralPostsAtTheEarliestOfTheirTimes) {
  BusWorker worker;
  int callbacks = 0;
  BusWorker::Job job(worker, [&] { ++callbacks; });
  job.post(255, 1h);
  EXPECT_EQ(worker.call([&] { return callbacks; }), 0);
  Gate gate(worker);
  job.post(0);
  job.post(0, 1h);
  gate.open();
  EXPECT_EQ(worker.call([&] { return callbacks; }), 1);

  const TimePoint start = now();
  job.post(0, 5ms);
  eventually([&] { return worker.call([&] { return callbacks; }) == 2; });
  EXPECT_GE(now() - start, 5ms);
}

}  // namespace
}  // namespace sinew::test
