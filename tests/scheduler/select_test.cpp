// select(), Selector, and the protocol that an operation of a user's own can rely on.
#include <array>

#include "helpers.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(Select, ReturnsWhatTheWinnersHandlerMakesOfItsResult) {
  Channel<std::string> words;
  const Task<int> number = spawn([&] { return words.send("word"), sleep_for(3s), 7; });
  const auto next = [&] {
    return select(on(words.receiving(), [](const auto& word) { return word.value_or("closed"); }),
                  on(number.joining(), [](int value) { return std::to_string(value); }),
                  on(after(2s), [] { return std::string("late"); }));
  };
  EXPECT_EQ(next(), "word");
  EXPECT_EQ(next(), "late");
  EXPECT_EQ(next(), "7");
}

VIRTUAL_TEST(Select, RethrowsAResultsErrorAfterWithdrawingTheLosers) {
  Channel<int> channel;
  const Task<> failing = spawn(fail_with, "joined");
  const auto either = [&] {
    select(on(channel.receiving(), kNothing), on(failing.joining(), kNothing));
  };
  EXPECT_EQ(error_of(either), "joined");
  EXPECT_FALSE(channel.try_send(1));
}

VIRTUAL_TEST(Select, WithoutWaitingTakesOnlyWhatIsReady) {
  Channel<int> channel(1);
  const auto value = [](std::optional<int> received) { return received.value_or(-1); };
  const TimePoint start = now();
  EXPECT_EQ(try_select(on(channel.receiving(), value)), std::nullopt);
  EXPECT_TRUE(try_select(on(channel.sending(5), kNothing), on(after(1s), kNothing)));
  EXPECT_FALSE(try_select(on(channel.sending(6), kNothing), on(after(1s), kNothing)));
  EXPECT_EQ(try_select(on(channel.receiving(), value)), 5);
  EXPECT_EQ(now(), start);
}

// Cases 0, 1 and 7 are ready, so starting a scan at a random place would favour 7 six to one. The
// bounds are eight standard deviations wide.
VIRTUAL_TEST(Select, ChoosesEvenlyAmongReadyCasesAndTheOthersConsumeNothing) {
  constexpr int kRounds = 6000;
  for (const bool waiting : {true, false}) {
    std::array<Semaphore, 8> permits{Semaphore(), Semaphore(), Semaphore(), Semaphore(),
                                     Semaphore(), Semaphore(), Semaphore(), Semaphore()};
    std::array<int, 8> wins{};
    for (const std::size_t ready : {0U, 1U, 7U}) permits[ready].release(kRounds);
    Selector selector;
    for (int round = 0; round < kRounds; ++round) {
      for (Semaphore& semaphore : permits) selector.on(semaphore.acquiring(), kNothing);
      ++wins.at(waiting ? selector.wait() : selector.try_now().value_or(wins.size()));
    }
    for (const std::size_t ready : {0U, 1U, 7U}) {
      EXPECT_NEAR(wins[ready], kRounds / 3.0, 300) << "case " << ready;
      int left = 0;
      while (permits[ready].try_acquire()) ++left;
      EXPECT_EQ(left, kRounds - wins[ready]);
    }
  }
}

VIRTUAL_TEST(Select, OfTwoFixedCasesFavoursNeither) {
  int firsts = 0;
  for (int round = 0; round < 4000; ++round) {
    firsts += select(on(after(0s), [] { return 1; }), on(after(0s), [] { return 0; }));
  }
  EXPECT_NEAR(firsts, 2000, 250);
}

VIRTUAL_TEST(Select, WhileParkedIsWonOnlyOnce) {
  Channel<int> first;
  Channel<int> second;
  const Task<int> chooser = spawn([&] {
    return select(on(first.receiving(), [] { return 1; }), on(second.receiving(), [] { return 2; }),
                  on(first.receiving(), [] { return 1; }));
  });
  settle();
  EXPECT_TRUE(second.try_send(0));
  EXPECT_FALSE(first.try_send(0));
  EXPECT_EQ(chooser.join(), 2);
}

SEEDED_TEST(Select, OnBothSidesOfAChannelPairsWithAnotherButNeverItself) {
  Channel<int> channel;
  const auto exchange = [&] {
    return select(on(channel.sending(1), [] { return 1; }),
                  on(channel.receiving(), [] { return -1; }));
  };
  EXPECT_FALSE(with_timeout(1s, exchange));
  const Task<int> other = spawn(exchange);
  const int own = exchange();
  EXPECT_EQ(other.join(), -own);
}

VIRTUAL_TEST(Selector, WaitsOnAnyNumberOfCasesAndIsUsedUp) {
  std::vector<Channel<int>> channels(300);
  const auto handled = std::make_shared<std::size_t>(0);
  Selector selector;
  const auto fill = [&] {
    for (std::size_t i = 0; i < channels.size(); ++i) {
      selector.on(channels[i].receiving(), [handled, i] { *handled = i; });
    }
  };
  for (const std::size_t chosen : {299U, 0U, 150U}) {
    fill();
    go([&, chosen] { channels[chosen].send(1); });
    EXPECT_EQ(selector.wait(), chosen);
    EXPECT_EQ(*handled, chosen);
    EXPECT_TRUE(selector.empty());
  }
  fill();
  EXPECT_FALSE(with_timeout(1s, [&] { selector.wait(); }));
  EXPECT_EQ(handled.use_count(), 1);
  fill();
  EXPECT_FALSE(selector.try_now());
  EXPECT_EQ(handled.use_count(), 1);
}

/// Writes the first letter of each call that it gets, but `x` for abandon().
struct Traced final : Operation {
  bool attempt() override { return trace += 'a', ready; }
  bool enlist() noexcept override {
    trace += 'e';
    ready = ready_at_enlisting;
    return !ready;
  }
  void withdraw() noexcept override { trace += 'w'; }
  void abandon() noexcept override { trace += 'x'; }
  int result() { return trace += 'r', 7; }

  std::string trace;
  bool ready = false;
  bool ready_at_enlisting = false;
};

VIRTUAL_TEST(Operation, GetsTheCallsThatItsHeaderPromises) {
  struct Row {
    const char* calls;
    void (*before)(Traced&);
    void (*while_parked)(Traced&, Wakeups&);
  };
  const auto as_it_is = [](Traced& /*operation*/) {};
  const auto nothing = [](Traced& /*operation*/, Wakeups& /*wakeups*/) {};
  const std::initializer_list<Row> rows{
      {"ar", [](Traced& op) { op.ready = true; }, nothing},
      {"aear", [](Traced& op) { op.ready_at_enlisting = true; }, nothing},
      {"aer", as_it_is,
       [](Traced& op, Wakeups& wakeups) {
         EXPECT_TRUE(op.complete(wakeups));
         EXPECT_FALSE(op.complete(wakeups));
         EXPECT_FALSE(op.retry(wakeups));
       }},
      {"aewar", as_it_is, [](Traced& op, Wakeups& wakeups) { op.ready = op.retry(wakeups); }},
      {"aewar", as_it_is,
       [](Traced& op, Wakeups& wakeups) { op.ready = op.complete(wakeups), op.revoke(); }},
      {"aewx", as_it_is, nothing},
  };
  const std::initializer_list<int (*)(Traced&)> ways_to_wait{
      [](Traced& op) { return wait(op); },
      [](Traced& op) {
        return select(on(op, [](int value) { return value; }), on(after(1h), [] { return 0; }));
      },
  };
  for (const auto wait_for : ways_to_wait) {
    for (const Row& row : rows) {
      Traced operation;
      row.before(operation);
      const auto waiter =
          spawn([&] { return with_timeout(1s, [&] { return wait_for(operation); }); });
      settle();
      {
        Wakeups wakeups;
        row.while_parked(operation, wakeups);
      }
      EXPECT_EQ(waiter.join().value_or(7), 7);
      EXPECT_EQ(operation.trace, row.calls);
    }
  }
}

VIRTUAL_TEST(Operation, ThatLosesIsWithdrawnAndAbandonedBeforeTheHandlerRuns) {
  Traced loser;
  select(on(loser, kNothing), on(after(1s), [&] { EXPECT_EQ(loser.trace, "aewx"); }));
  loser.trace.clear();
  EXPECT_FALSE(try_select(on(loser, kNothing)));
  EXPECT_EQ(loser.trace, "ax");
  loser.trace.clear();
  run_cancelled([&] { wait(loser); });
  EXPECT_EQ(loser.trace, "x");
}

// Another thread fills one channel and only then empties the other, so one is ready at every
// instant.
PLAIN_TEST(Select, ThatDoesNotWaitMissesNoReadyCase) {
  /// Has that happen just after the first channel was found empty.
  struct Receiving final : QueuedOperation {
    Receiving(Lock& lock, WaitQueue& queue, int& holder, int own, int& moves_left)
        : QueuedOperation(lock, queue), holder_(holder), own_(own), moves_left_(moves_left) {}
    bool attempt() override {
      if (holder_ == own_) return true;
      if (moves_left_-- > 0) holder_ = own_;
      return false;
    }
    bool enlist() noexcept override {
      return enlist_unless([this] { return holder_ == own_; });
    }
    void result() const {}

   private:
    int& holder_;
    int own_;
    int& moves_left_;
  };
  Lock lock;
  WaitQueue queue;
  for (int round = 0; round < 100; ++round) {
    int holder = round % 2;
    int moves_left = round / 2;
    EXPECT_TRUE(try_select(on(Receiving(lock, queue, holder, 0, moves_left), kNothing),
                           on(Receiving(lock, queue, holder, 1, moves_left), kNothing)));
  }
}

TASK_TEST(Select, ThatDoesNotWaitLosesNoValueThatArrivesMeanwhile) {
  std::array<Channel<int>, 2> channels;
  const int values = scaled(2000);
  const PlainThread sender([&] {
    for (int value = 0; value < values; ++value) channels[value % 3 == 0 ? 0 : 1].send(value);
  });
  int next = 0;
  const auto take = [&](std::optional<int> value) { EXPECT_EQ(value, next++); };
  std::atomic<int> other_turns{0};
  Scope scope;
  scope.go([&] { yield_until([&] { return ++other_turns, false; }); });
  while (next < values) {
    if (!try_select(on(channels[0].receiving(), take), on(channels[1].receiving(), take))) {
      std::this_thread::yield();
    }
  }
  EXPECT_TRUE(options.processors > 1 || other_turns == 0) << "it has switched tasks";
  scope.cancel();
}

VIRTUAL_TEST(Select, CopiesWhatAHandlerReturnsByReference) {
  const Task<std::vector<int>> task = spawn([] { return std::vector(100, 7); });
  EXPECT_EQ(select(on(task.joining(), std::identity())), std::vector(100, 7));
}

}  // namespace
}  // namespace sinew::test
