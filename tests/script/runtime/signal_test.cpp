// Signals, timers and event mode, with bodies in C++.
#include <sinew/sinew.hpp>

#include "bodies.hpp"
#include "support/probes.hpp"

namespace sinew::script {
namespace {

using namespace std::chrono_literals;

/// Has `self` print `text` at each tick of a timer, which it starts.
std::shared_ptr<Timer> print_every(Duration interval, Thread& self, const char* text) {
  std::shared_ptr<Timer> timer = self.timer(interval);
  self.connect(timer->timeout(), [&self, text](const Data&) { self.print(text); });
  timer->start();
  return timer;
}

RULE_TEST(Signals, RunHandlersOnTheThreadThatConnectedThemInOrder) {
  const auto signal = std::make_shared<Signal>();
  EXPECT_EQ(output_of([&](Thread& main) {
              main.connect(signal, [&](const Data& data) { main.print(data.at(0).text()); });
              const auto second = main.connect(signal, [&](const Data&) { main.print(","); });
              main.start("emitter", [&](Thread& /*self*/) {
                signal->emit({"a"});
                signal->emit({"b"});
              });
              main.join("emitter");
              main.print("joined:");
              main.wait(0s);
              signal->emit({"c"});
              EXPECT_TRUE(main.disconnect(second));
              EXPECT_FALSE(main.disconnect(second));
              main.run_handlers();
            }),
            "joined:a,b,c");
}

RULE_TEST(Signals, ASourceRunsWhileItIsConnectedAndMissesNothing) {
  EXPECT_EQ(output_of([](Thread& main) {
              Channel<int> events;
              WaitGroup sources;
              const auto signal = std::make_shared<Signal>([&](Signal& self) {
                sources.add();
                const test::Finally end([&] { sources.done(); });
                for (const int event : events) self.emit({event});
              });
              Channel<double> heard(1);
              const auto id =
                  main.connect(signal, [&](const Data& data) { heard.send(data.at(0).number()); });
              EXPECT_TRUE(events.try_send(7));
              EXPECT_EQ(main.serve_until([&] { return heard.receiving(); }), 7);
              main.disconnect(id);
              sources.wait();
            }),
            "");
}

RULE_TEST(Signals, AnErrorInASourceFailsTheProgram) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.connect(std::make_shared<Signal>([](Signal&) { throw Error("unplugged"); }), {});
              main.wait(1h);
            }),
            "unplugged");
}

VIRTUAL_TEST(Signals, AThreadThatFallsFarBehindLosesTheOldestAndIsTold) {
  hal::Robot robot;
  std::string said;
  Program program(robot,
                  {.limits = {.queued_signals = 3}, .notice = [&](auto line) { said += line; }});
  program.run([&](Thread& main) {
    const auto signal = std::make_shared<Signal>();
    main.connect(signal, [&](const Data& data) { said += data.at(0).text(); });
    for (const char* const text : {"1", "2", "3", "4", "5"}) signal->emit({text});
    main.run_handlers();
  });
  EXPECT_EQ(said, "a thread is more than 3 signals behind, so its oldest are dropped345");
}

SEEDED_TEST(Timers, TickWithoutDriftAndEndWithTheProgram) {
  EXPECT_EQ(output_of([](Thread& main) {
              print_every(10ms, main, ".");
              main.wait(100ms);
              main.print("end");
            }),
            "..........end");
}

SEEDED_TEST(EventMode, AJoinReturnsWhenTheBodyHasAndHandlersGoOnUntilAKill) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.enter_event_mode();
              main.start("a", [](Thread& self) { print_every(10ms, self, "1"); });
              main.join("a");
              main.start("a", [](Thread& self) { print_every(24ms, self, "2"); });
              main.join("a");
              main.wait(35ms);
              main.kill("a");
              main.wait(1s);
              main.quit();
            }),
            "1121");
}

RULE_TEST(EventMode, AThreadThatLingersCanEndWhatWouldBeADeadlock) {
  EXPECT_EQ(output_of([](Thread& main) {
              main.enter_event_mode();
              main.start("clock", [](Thread& self) {
                const std::shared_ptr<Timer> timer = self.timer(1ms);
                timer->set_single_shot(true);
                timer->start();
                const auto id = std::make_shared<std::uint64_t>();
                *id = self.connect(timer->timeout(), [&self, id](const Data&) {
                  self.send("main", "rang");
                  self.disconnect(*id);
                });
              });
              print_next_message(main);
              main.receive();
            }),
            "rangdeadlock: every thread waits for something that can no longer happen\n"
            "  thread \"main\" waits for a message");
}

PLAIN_TEST(Datum, SaysWhatItHoldsInsteadOfWhatWasAskedFor) {
  EXPECT_EQ(Datum(5).number(), 5);
  EXPECT_TRUE(Datum(true).flag());
  EXPECT_EQ(test::error_of([] { return Datum("5").number(); }),
            "expected a number, but got a string");
}

}  // namespace
}  // namespace sinew::script
