#include <deque>
#include <random>

#include "helpers.hpp"

namespace sinew::test {
namespace {

constexpr std::initializer_list<std::size_t> kCapacities{0, 1, 7, kUnbounded};

VIRTUAL_TEST(Channel, BehavesLikeABoundedQueue) {
  std::mt19937 random(1);
  for (const std::size_t capacity : kCapacities) {
    Channel<std::string> channel(capacity);
    std::deque<std::string> model;
    EXPECT_EQ(channel.capacity(), capacity);
    for (int step = 0; step < 2000; ++step) {
      if (random() % 100 < (step < 1000 ? 65 : 35)) {
        const std::string value(static_cast<std::size_t>(step), 'x');
        ASSERT_EQ(channel.try_send(value), model.size() < capacity);
        if (model.size() < capacity) model.push_back(value);
      } else if (model.empty()) {
        ASSERT_FALSE(channel.try_recv());
      } else {
        ASSERT_EQ(channel.try_recv(), model.front());
        model.pop_front();
      }
      ASSERT_EQ(channel.size(), model.size());
    }
  }
}

VIRTUAL_TEST(Channel, MakesASenderWaitOnlyPastItsCapacity) {
  for (const int capacity : {0, 1, 5}) {
    Channel<int> channel(static_cast<std::size_t>(capacity));
    int sent = 0;
    Scope scope;
    scope.go([&] {
      while (channel.send(sent)) ++sent;
    });
    for (int received = 0; received < 10; ++received) {
      settle();
      EXPECT_EQ(sent, capacity + received);
      EXPECT_EQ(channel.try_recv(), received);
    }
    channel.close();
  }
}

void pass_values(int each) {
  constexpr int kSenders = 4;
  for (const std::size_t capacity : kCapacities) {
    Channel<std::pair<std::size_t, int>> channel(capacity);
    std::atomic<int> senders{kSenders};
    std::atomic<long> sum{0};
    in_tasks(2 * kSenders, [&](int i) {
      if (i < kSenders) {
        for (int value = 1; value <= each; ++value) channel.send({i, value});
        if (--senders == 0) channel.close();
        return;
      }
      std::vector<int> latest(kSenders);
      for (const auto& [sender, value] : channel) {
        EXPECT_LT(std::exchange(latest[sender], value), value);
        sum += value;
      }
    });
    EXPECT_EQ(sum, long{kSenders} * each * (each + 1) / 2);
  }
}

TASK_TEST(Channel, DeliversEachSendersValuesOnceAndInOrder) { pass_values(scaled(10'000)); }
SEEDED_TEST(Channel, DeliversEachSendersValuesUnderAnySchedule) { pass_values(10); }

PLAIN_TEST(Channel, KeepsTheOrderOfThreadsThatTakeTurns) {
  Channel<int> channel(kUnbounded);
  Channel<int> baton;
  const auto take_turns = [&] {
    for (const int number : baton) {
      channel.send(number);
      number < 199 ? static_cast<void>(baton.send(number + 1)) : baton.close();
    }
  };
  const std::jthread first(take_turns);
  const std::jthread second(take_turns);
  baton.send(0);
  for (int i = 0; i < 200; ++i) ASSERT_EQ(channel.recv(), i);
}

VIRTUAL_TEST(Channel, OnceClosedDeliversItsBufferAndLeavesUnsentValuesAlone) {
  Channel<std::unique_ptr<int>> channel(1);
  const auto send = [&](int number) {
    auto value = std::make_unique<int>(number);
    const bool sent = channel.send(std::move(value));
    EXPECT_EQ(value == nullptr, sent);  // NOLINT(bugprone-use-after-move)
    return sent;
  };
  EXPECT_TRUE(send(1));
  const Task<bool> waiting = spawn(send, 2);
  settle();
  EXPECT_FALSE(channel.closed());
  channel.close();
  channel.close();
  EXPECT_TRUE(channel.closed());
  EXPECT_FALSE(waiting.join());
  EXPECT_EQ(*channel.recv().value_or(nullptr), 1);
  EXPECT_FALSE(send(3));
  EXPECT_FALSE(channel.try_send(std::make_unique<int>(4)));
  EXPECT_FALSE(channel.recv());
}

VIRTUAL_TEST(Channel, LeavesAValueUnmovedIfItsSendFailsTimesOutOrLoses) {
  Channel<std::unique_ptr<int>> channel;
  auto value = std::make_unique<int>(7);
  // NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  EXPECT_FALSE(channel.try_send(std::move(value)));
  EXPECT_FALSE(with_timeout(1s, [&] { channel.send(std::move(value)); }));
  select(on(channel.sending(std::move(value)), [] { ADD_FAILURE(); }), on(after(1s), [] {}));
  ASSERT_NE(value, nullptr);
  const auto receiver = spawn([&] { return *channel.recv().value_or(nullptr); });
  EXPECT_EQ(Selector().on(channel.sending(std::ref(value)), [] {}).wait(), 0U);
  EXPECT_EQ(value, nullptr);
  // NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  EXPECT_EQ(receiver.join(), 7);
}

PLAIN_TEST(Channel, DestroysWhatIsLeftInIt) {
  const auto value = std::make_shared<int>();
  {
    Channel<std::shared_ptr<int>> channel(kUnbounded);
    for (int i = 0; i < 100; ++i) channel.send(value);
    channel.recv();
    EXPECT_EQ(value.use_count(), 100);
  }
  EXPECT_EQ(value.use_count(), 1);
}

/// Throws from its next `*failures` moves.
struct Fragile {
  explicit Fragile(int* count) : failures(count) {}
  // NOLINTNEXTLINE(performance-noexcept-move-constructor)
  Fragile(Fragile&& other) : failures(other.failures) {
    if (*failures > 0) --*failures, fail_with("broken");
  }
  int* failures;
};

VIRTUAL_TEST(Channel, KeepsThePartnerWaitingIfAMoveThrows) {
  int failures = 0;
  Channel<Fragile> channel;
  const std::function<bool()> send = [&] { return channel.send(Fragile(&failures)); };
  const std::function<bool()> receive = [&] { return channel.recv().has_value(); };
  for (const auto& [first, second] : {std::pair(send, receive), std::pair(receive, send)}) {
    const Task<bool> partner = spawn(first);
    settle();
    failures = 1;
    EXPECT_EQ(error_of(second), "broken");
    settle();
    EXPECT_FALSE(partner.done());
    EXPECT_TRUE(second());
    EXPECT_TRUE(partner.join());
  }
}

VIRTUAL_TEST(Channel, GivesAWaitingSenderTheErrorOfMovingItsValue) {
  int never = 0;
  int always = 100;
  Channel<Fragile> channel(1);
  channel.send(Fragile(&never));
  const auto sender = spawn([&] { channel.send(Fragile(&always)); });
  settle();
  EXPECT_TRUE(channel.recv());
  EXPECT_EQ(error_of([&] { sender.join(); }), "broken");
  EXPECT_EQ(channel.size(), 0U);
}

}  // namespace
}  // namespace sinew::test
