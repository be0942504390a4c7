// The rules for script threads, with bodies in C++.
#include <sinew/sinew.hpp>
#include <thread>

#include "bodies.hpp"
#include "support/probes.hpp"

namespace sinew::script {
namespace {

using namespace std::chrono_literals;
using test::Finally;
using test::Rig;

/// Returns once `body` has begun.
void start_and_await(Thread& main, const char* name, const Body& body) {
  main.start(name, [body](Thread& self) {
    self.send("main", {});
    body(self);
  });
  main.receive();
}

RULE_TEST(Threads, TheProgramOutlastsMain) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.start("late", [](Thread& self) {
                self.join("main");
                self.print(self.name());
              });
              main.print("main ");
            }),
            "main late");
}

RULE_TEST(Threads, StartingARunningNameEndsTheProgram) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.start("a", sleep_for_ever);
              try {
                main.start("a", printing("second"), {"p.js", 7});
              } catch (...) {
                main.print("caught");
              }
            }),
            "p.js:7: in thread \"main\": cannot start thread \"a\": "
            "a thread of that name is running");
}

RULE_TEST(Threads, AKilledNameIsFreeAtOnce) {
  EXPECT_EQ(output_of([](Thread& main) {
              start_and_await(main, "a", [](Thread& self) {
                const Finally slow{[&] {
                  for (int i = 0; i < 5; ++i) yield();
                  self.print("the dead speak");
                  self.kill("a");
                }};
                spin(self);
              });
              main.kill("a");
              main.start("a", print_next_message);
              for (int i = 0; i < 20; ++i) yield();
              main.send("a", "second");
              main.join("a");
              main.print(" joined");
            }),
            "second joined");
}

RULE_TEST(Threads, AKillEndsEveryKindOfWait) {
  const std::vector<Body> waits{
      sleep_for_ever,
      spin,
      [](Thread& self) { self.receive(); },
      [](Thread& self) { static_cast<void>(self.receive(1h)); },
      [](Thread& self) { self.join("nobody"); },
      [](Thread& self) { static_cast<void>(self.join("nobody", 1h)); },
      [](Thread& self) { self.robot().encoder("E1").reaches(1); },
  };
  for (const Body& body : waits) {
    bool went_on = false;
    EXPECT_EQ(output_of([&](Thread& main) {
                start_and_await(main, "victim", [&](Thread& self) {
                  body(self);
                  went_on = true;
                });
                main.kill("victim");
                main.join("victim");
                main.print("done");
              }),
              "done");
    EXPECT_FALSE(went_on);
  }
}

RULE_TEST(Threads, AThreadMayKillItselfOrMain) {
  bool went_on = false;
  EXPECT_EQ(output_of([&](Thread& main) {
              main.start("a", [&](Thread& self) {
                self.kill("main");
                self.print("a");
                self.kill("a");
                went_on = true;
              });
              spin(main);
            }),
            "a");
  EXPECT_FALSE(went_on);
}

RULE_TEST(Threads, AThreadKilledBeforeItsFirstTurnNeverRuns) {
  bool ran = false;
  EXPECT_EQ(output_of([&](Thread& main) {
              main.start("a", [&](Thread&) { ran = true; });
              main.kill("a");
            }),
            "");
  EXPECT_FALSE(ran);
}

RULE_TEST(Threads, KillingAFinishedThreadDoesNothing) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.start("a", printing("1"));
              main.join("a");
              main.kill("a");
              main.join("a");
              main.start("a", printing("2"));
            }),
            "12");
}

RULE_TEST(Threads, AnEarlyKillDropsOneStartWhichCountsAsFinished) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.kill("a");
              main.kill("a");
              EXPECT_FALSE(main.join("a", 0s));
              start_and_await(main, "joiner", [](Thread& self) { self.join("a"); });
              main.start("a", printing("dropped"));
              main.join("joiner");
              main.start("a", printing("second"));
            }),
            "second");
}

RULE_TEST(Threads, AJoinWaitsForTheStartAndThenTheEnd) {
  EXPECT_EQ(output_of([](Thread& main) {
              start_and_await(main, "joiner", [](Thread& self) {
                self.join("a");
                self.print("joined");
              });
              start_and_await(main, "a", print_next_message);
              main.send("a", "ended ");
            }),
            "ended joined");
}

RULE_TEST(Threads, AJoinReturnsEvenIfTheNameIsStartedAgainAtOnce) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.start("a", sleep_for_ever);
              start_and_await(main, "joiner", [](Thread& self) { self.join("a"); });
              main.kill("a");
              main.start("a", print_next_message);
              main.join("joiner");
              main.send("a", "done");
            }),
            "done");
}

RULE_TEST(Mailboxes, BelongToTheName) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.send("a", "before any, ");
              main.start("a", print_next_message);
              main.join("a");
              main.send("a", "between two, ");
              main.start("a", print_next_message);
              main.join("a");
              start_and_await(main, "a", print_next_message);
              main.send("a", "despite a kill");
              main.kill("a");
              main.start("a", print_next_message);
            }),
            "before any, between two, despite a kill");
}

RULE_TEST(Mailboxes, KeepTheOrderOfSendingAcrossSenders) {
  int sent = 0;
  EXPECT_EQ(output_of([&](Thread& main) {
              for (const char* const name : {"a", "b", "c"}) {
                main.start(name, [&](Thread& self) {
                  for (int i = 0; i < 20; ++i, yield()) self.send("main", sent++);
                });
              }
              for (int i = 0; i < 60; ++i) EXPECT_EQ(std::any_cast<int>(main.receive()), i);
              EXPECT_FALSE(main.try_receive());
            }),
            "");
}

VIRTUAL_TEST(Mailboxes, WaitsWithATimeoutOrInASelectAreNoDeadlock) {
  EXPECT_EQ(output_of([](Thread& main) {
              const TimePoint start = now();
              EXPECT_FALSE(main.receive(2s));
              EXPECT_FALSE(main.join("nobody", 3s));
              select(on(main.receiving(), [] { FAIL(); }), on(main.joining("a"), [] { FAIL(); }),
                     on(after(1s), [] {}));
              EXPECT_FALSE(with_timeout(1s, [&] { main.receive(); }));
              EXPECT_EQ(now() - start, 7s);
              main.start("a", [](Thread& self) {
                sleep_for(1s);
                self.send("main", 5);
              });
              EXPECT_EQ(std::any_cast<int>(main.receive(1h).value_or(0)), 5);
              EXPECT_TRUE(main.join("a", 1h));
            }),
            "");
}

VIRTUAL_TEST(Limits, PassingOneIsAnErrorThatNamesIt) {
  const auto report_of = [](const Body& main) {
    hal::Simulator simulator;
    Program program(simulator.robot(),
                    {.stack_size = Rig::kSmallStack,
                     .limits = {.threads = 3, .messages = 2, .names = 5, .name_length = 4}});
    return program.run(main).message;
  };
  EXPECT_EQ(report_of([](Thread& main) {
              for (const char* const name : {"a", "b", "c"}) main.start(name, sleep_for_ever);
            }),
            "too many threads at once; the limit is 3");
  EXPECT_EQ(report_of([](Thread& main) {
              for (const char* const name : {"a", "b", "a"}) main.send(name, 0);
            }),
            "too many unread messages, 1 of them for \"a\"; the limit is 2");
  EXPECT_EQ(report_of([](Thread& main) {
              for (const char* const name : {"a", "b", "c", "d", "e"}) main.kill(name);
            }),
            "too many different thread names; the limit is 5");
  EXPECT_EQ(report_of([](Thread& main) { main.kill("12345"); }),
            "too long a thread name; the limit is 4");
  // Each can be reached, again and again.
  EXPECT_EQ(report_of([](Thread& main) {
              for (const char* const name : {"a", "b", "c", "a"}) {
                for (const char* const each : {name, "1234"}) {
                  main.start(each, [](Thread& self) { self.receive(); });
                  main.send(each, 0);
                }
                main.join(name);
                main.join("1234");
              }
            }),
            "");
}

RULE_TEST(Errors, TheFirstStopsEveryThreadAndIsTheResult) {
  EXPECT_EQ(output_of([](Thread& main) {
              start_and_await(main, "second", [](Thread& self) {
                try {
                  spin(self);
                } catch (const Cancelled&) {
                  throw std::runtime_error("a consequence");
                }
              });
              main.start("first", [](Thread&) { throw Error("boom", {"p.js", 3}, {"why"}); });
              main.join("first");
              ADD_FAILURE() << "ran on after the error";
            }),
            "p.js:3: in thread \"first\": boom\n  why");
  EXPECT_EQ(output_of([](Thread&) { throw 1; }),
            "in thread \"main\": an exception that is no std::exception");
}

RULE_TEST(Deadlock, IsReportedWithWhoWaitsForWhat) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.start("a", [](Thread& self) { self.join("b"); });
              main.start("b", [](Thread& self) { self.receive(); });
              main.join("typo");
            }),
            "deadlock: every thread waits for something that can no longer happen\n"
            "  thread \"a\" waits for the end of \"b\"\n"
            "  thread \"b\" waits for a message\n"
            "  thread \"main\" waits for the end of \"typo\", which was never started");
}

RULE_TEST(Deadlock, IsFoundWhenTheLastFreeThreadGoes) {
  const std::vector<Body> exits{[](Thread&) {}, [](Thread& self) { self.kill("main"); },
                                [](Thread& self) { self.join("main"); }};
  for (const Body& leave : exits) {
    const auto main = [&](Thread& self) {
      start_and_await(self, "a", print_next_message);
      leave(self);
    };
    EXPECT_EQ(Rig().program.run(main).ending, Ending::deadlocked);
  }
}

RULE_TEST(Endings, EachStopsTheMotorsAndReleasesTheRobot) {
  const std::vector<std::pair<Ending, Body>> endings{
      {Ending::finished, [](Thread&) {}},
      {Ending::finished,
       [](Thread& self) {
         self.start("a", spin);
         self.quit();
       }},
      {Ending::failed, [](Thread&) { throw std::runtime_error("boom"); }},
      {Ending::deadlocked, [](Thread& self) { self.receive(); }},
  };
  for (const auto& ending : endings) {
    Rig rig;
    const auto main = [&](Thread& self) {
      rig.motor().set_power(100);
      ending.second(self);
    };
    EXPECT_EQ(rig.program.run(main).ending, ending.first);
    EXPECT_EQ(rig.motor().power(), 0);
    rig.motor().set_power(5);
    EXPECT_EQ(rig.motor().power(), 5);
  }
}

RULE_TEST(Stop, TurnsTheMotorsOffFirstAndReturnsAfterTheThreads) {
  Rig rig;
  WaitGroup driving(1);
  bool unwound = false;
  const Task<Outcome> run = spawn([&] {
    return rig.program.run([&](Thread& main) {
      const Finally last{[&] {
        EXPECT_EQ(rig.motor().power(), 0);
        rig.motor().set_power(100);
        EXPECT_EQ(rig.motor().power(), 0);
        main.start("late", [](Thread&) { FAIL(); });
        unwound = true;
      }};
      rig.motor().set_power(100);
      driving.done();
      spin(main);
    });
  });
  driving.wait();
  rig.program.stop();
  EXPECT_TRUE(unwound);
  rig.program.stop();
  EXPECT_EQ(run.join().ending, Ending::stopped);
}

TASK_TEST(Stop, ARequestTurnsTheMotorsOffUnderAThreadThatNeverGivesWay) {
  Rig rig;
  std::atomic<bool> driving = false;
  std::atomic<bool> checked = false;
  const std::jthread outside([&] {
    driving.wait(false);
    rig.program.request_stop();
    EXPECT_EQ(rig.motor().power(), 0);
    checked = true;
    checked.notify_one();
  });
  const auto main = [&](Thread& /*self*/) {
    rig.motor().set_power(100);
    driving = true;
    driving.notify_one();
    checked.wait(false);
  };
  EXPECT_EQ(rig.program.run(main).ending, Ending::stopped);
}

RULE_TEST(Stop, IsValidBeforeDuringAndAfterTheRun) {
  Rig early;
  early.program.stop();
  EXPECT_EQ(early.program.run([](Thread&) { FAIL(); }).ending, Ending::stopped);

  Rig inside;
  EXPECT_EQ(inside.program.run([&](Thread&) { inside.program.stop(); }).ending, Ending::stopped);

  Rig late;
  EXPECT_EQ(late.program.run([](Thread&) {}).ending, Ending::finished);
  late.motor().set_power(5);
  late.program.stop();
  EXPECT_EQ(late.motor().power(), 5);
  EXPECT_THROW(late.program.run([](Thread&) {}), UsageError);
}

RULE_TEST(Stop, FollowsFromCancellingTheCaller) {
  Rig rig;
  WaitGroup driving(1);
  const auto main = [&](Thread& self) {
    const Finally check{[&] { EXPECT_EQ(rig.motor().power(), 0); }};
    rig.motor().set_power(100);
    driving.done();
    sleep_for_ever(self);
  };
  const Task<Outcome> caller = spawn([&] { return rig.program.run(main); });
  driving.wait();
  caller.cancel();
  EXPECT_TRUE(test::throws<TaskCancelled>([&] { return caller.join(); }));
}

// Threads start, kill and join each other without pause while two plain threads stop them.
TASK_TEST(Stop, FromPlainThreadsIsAtomicWithTheThreadCalls) {
  for (int round = 0; round < test::scaled(200); ++round) {
    Rig rig;
    std::atomic<int> inside = 0;
    WaitGroup turns(round % 7);
    const auto stop = [&] {
      turns.wait();
      rig.program.stop();
      EXPECT_EQ(inside, 0);
      EXPECT_EQ(rig.motor().power(), 0);
    };
    const Body worker = [&](Thread& self) {
      ++inside;
      const Finally leave{[&] { --inside; }};
      self.send("main", {});
      rig.motor().run_for(100, 1h);
    };
    const std::jthread first(stop);
    const std::jthread second(stop);
    const Outcome outcome = rig.program.run([&](Thread& main) {
      for (int turn = 0;; ++turn) {
        main.start("worker", worker);
        if (turn < round % 7) turns.done();
        main.receive();
        main.kill("worker");
        main.join("worker");
      }
    });
    EXPECT_EQ(outcome.ending, Ending::stopped) << outcome.report();
  }
}

}  // namespace
}  // namespace sinew::script
