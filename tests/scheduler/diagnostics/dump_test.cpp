// Dumps on request, and stalls that are no deadlock.
#include <algorithm>
#include <sinew/async.hpp>

#include "../helpers.hpp"

namespace shop {

using namespace std::chrono_literals;

struct Basket {};

struct Till {
  void open(int /*number*/) { sinew::wait_any({}); }
  void operator()(bool /*busy*/) { sinew::wait_any({}); }
};

struct Queueing final : sinew::Operation {
  bool attempt() override { return false; }
  bool enlist() noexcept override { return true; }
  void withdraw() noexcept override {}
  void result() const noexcept {}
};

void rest(int /*hours*/) { sinew::wait_any({}); }

template <class T>
sinew::Async<T> deliver(sinew::Channel<T>& orders) {
  const std::optional<T> order = co_await orders.receiving();
  co_return order.value_or(T());
}

sinew::Async<> pass_on(sinew::Channel<int>* orders, int middlemen) {
  if (middlemen > 0) co_return co_await pass_on(orders, middlemen - 1);
  co_await sinew::within(1h, deliver(*orders));
}

sinew::Async<> sweep() {
  while (true) co_await sinew::yielding();
}

[[gnu::noinline]] void stock(std::atomic<int>* started, const std::atomic<bool>* stop) {
  ++*started;
  while (!*stop) sinew::yield();
  --*started;
}

[[gnu::noinline]] void count(std::atomic<int>* started, const std::atomic<bool>* stop) {
  ++*started;
  while (!*stop) {
  }
  --*started;
}

}  // namespace shop

namespace sinew::test {
namespace {

/// The dump while `fn(args...)` waits.
template <class... Parts>
std::string dump_of(Parts&&... parts) {
  Scope scope;
  scope.go(std::forward<Parts>(parts)...);
  settle();
  std::string text = describe_tasks();
  scope.cancel();
  return text;
}

VIRTUAL_TEST(Dump, ShowsArgumentsAsTheyWerePassed) {
  const auto any = [](auto&&... /*unused*/) { hang(); };
  EXPECT_CONTAINS(
      dump_of(any, true, '\n', std::int8_t{-8}, UINT64_MAX, 0.1F, nullptr, shop::Basket{}, "text"),
      R"(lambda(true, '\x0a', -8, 18446744073709551615, 0.1, nullptr, <shop::Basket>, "text"))");
  const auto spoils = [](std::string&& text, int&& number) { text.clear(), number = 0, hang(); };
  EXPECT_CONTAINS(dump_of(spoils, std::string("as \"given\""), 7), R"(("as \x22given\x22", 7))");
  const std::array<char, 2> unterminated{'a', 'b'};
  EXPECT_CONTAINS(dump_of(any, unterminated.data()), "lambda(0x");
}

VIRTUAL_TEST(Dump, KeepsSixtyFourBytesOfArguments) {
  const auto any = [](auto&&... /*unused*/) { hang(); };
  EXPECT_CONTAINS(dump_of(any, 1., 2., 3., 4., 5., 6., 7., 8., 9., std::string_view("x")),
                  "7, 8, ..., <std::");
  std::string letters;
  for (int i = 0; i < 50; ++i) letters += "я";
  EXPECT_CONTAINS(dump_of(any, letters, std::string(100, 'x')),
                  "(\"" + letters.substr(0, 30) + "\"..., \"" + std::string(31, 'x') + "\"...)");
}

VIRTUAL_TEST(Dump, NamesTheFunctionInsideEachWrapper) {
  if (!HAS_SYMBOLS) GTEST_SKIP() << "built without libbacktrace";
  shop::Till till;
  EXPECT_CONTAINS(dump_of(&shop::Till::open, &till, 4), ": shop::Till::open(0x");
  EXPECT_CONTAINS(dump_of(std::ref(till), true), ": shop::Till(true)");
  EXPECT_CONTAINS(dump_of(std::ref(shop::rest), 1), ": shop::rest(1)");
  EXPECT_CONTAINS(dump_of(std::function<void(int)>(shop::rest), 2), ": shop::rest(2)");
  EXPECT_CONTAINS(dump_of(std::function<void(bool)>(till), false), ": shop::Till(false)");
  EXPECT_CONTAINS(dump_of([] { wait(shop::Queueing()); }), "waiting for shop::Queueing");
}

VIRTUAL_TEST(Dump, SaysWhatEachWaitIsFor) {
  Channel<int> channel;
  const Pipe pipe;
  const std::string both = dump_of(
      [&] { select(on(channel.sending(1), kNothing), on(pipe.reader.readable(), kNothing)); });
  EXPECT_CONTAINS(both, "to send to channel 0x");
  EXPECT_CONTAINS(both, "for descriptor " + std::to_string(pipe.reader.number()));
  EXPECT_CONTAINS(dump_of([] { sleep_for(1h); }), "waiting for a time");
  SharedMutex shared;
  const std::lock_guard held(shared);
  EXPECT_CONTAINS(dump_of([&] { wait(shared.locking_shared()); }), "held by task");
  EXPECT_CONTAINS(dump_of(TaskOptions{.name = "a\nb", .priority = 7}, hang), "\"a\\x0ab\": ");
}

VIRTUAL_TEST(Dump, ShowsAStacklessTasksChainOfCoroutines) {
  if (!HAS_SYMBOLS) GTEST_SKIP() << "built without libbacktrace";
  Channel<int> orders;
  const std::string waiting = dump_of(shop::pass_on, &orders, 2);
  EXPECT_CONTAINS(waiting, ", 2)\n  waiting to receive from channel 0x");
  EXPECT_CONTAINS(waiting, "  stackless, in the coroutines:\n    shop::deliver");
  EXPECT_CONTAINS(waiting, "\n    shop::pass_on");
  EXPECT_CONTAINS(waiting, " (3 times)\n");
  EXPECT_CONTAINS(dump_of(shop::pass_on, &orders, 10'000), " (198 times)\n    ...\n");
  const std::string ready = dump_of(shop::sweep);
  EXPECT_CONTAINS(ready, "shop::sweep()\n  ready\n");
  EXPECT_CONTAINS(ready, "coroutines:\n    shop::sweep");
}

PLAIN_TEST(Dump, GroupsAHundredThousandTasks) {
  run({.processors = 1, .stack_size = 64 << 10}, [] {
    const int count = kTsan || sizeof(void*) < 8 ? 500 : scaled(100'000);
    Scope scope;
    for (int i = 0; i < count; ++i) scope.go(shop::rest, i);
    yield();
    for (int i = 0; i < 10; ++i) scope.go(shop::rest, i);
    const std::string text = describe_tasks();
    scope.cancel();
    EXPECT_CONTAINS(text, "10 tasks alike");
    EXPECT_CONTAINS(text, "ready, not yet begun");
    // Without symbols our own frames stay in, so each way of parking makes a group.
    EXPECT_LT(std::ranges::count(text, '\n'), HAS_SYMBOLS ? 60 : 300) << text;
    if (!HAS_SYMBOLS) return;
    EXPECT_CONTAINS(text, std::to_string(count) + " tasks alike");
    EXPECT_CONTAINS(text, "and " + std::to_string(count - 4) + " more");
  });
}

PLAIN_TEST(Dump, TracesTasksThatAreReadyOrRunningOnOtherSchedulers) {
  if (!HAS_SYMBOLS) GTEST_SKIP() << "built without libbacktrace";
  std::atomic<int> started{0};
  std::atomic<bool> stop{false};
  Scheduler scheduler({.processors = 1});
  scheduler.go(shop::stock, &started, &stop);
  scheduler.go(shop::count, &started, &stop);
  spin_until([&] { return started == 2; });
  const std::string text = describe_tasks();
  stop = true;
  EXPECT_CONTAINS(text.substr(text.find("ready\n")), "    shop::stock");
  EXPECT_CONTAINS(text.substr(text.find("running\n")), "    shop::count");
}

TASK_TEST(Dump, DisturbsNoTaskThatIsBusyMeanwhile) {
  std::atomic<bool> stop{false};
  const PlainThread dumper([&] {
    for (int round = 0; round < 15; ++round) EXPECT_CONTAINS(describe_tasks(), "\"main\"");
    stop = true;
  });
  Mutex mutex;
  in_tasks(6, [&](int number) {
    Channel<int> channel;
    while (!stop) {
      const Task<int> child =
          number % 2 == 0
              ? spawn([&](int add) { return channel.recv().value_or(0) + add; }, 2)
              : spawn([&]() -> Async<int> { co_return co_await shop::deliver(channel) + 2; });
      const std::lock_guard lock(mutex);
      select(on(channel.sending(1), kNothing), on(after(1h), kNothing));
      EXPECT_EQ(child.join(), 3);
      yield();
    }
  });
}

// For an instant of each throw the stack is inconsistent, and tracing it would crash.
PLAIN_TEST(Dump, DoesNotTraceARunningTaskThatIsThrowing) {
#ifdef __ARM_EABI__
  GTEST_SKIP() << "no running task is traced there";
#endif
  if (!HAS_SYMBOLS) GTEST_SKIP() << "built without libbacktrace";
  std::atomic<int> started{0};
  std::atomic<bool> stop{false};
  bool has_caught = false;
  Scheduler scheduler({.processors = 1});
  scheduler.go({.name = "thrower"}, [&] {
    const auto count_on = [&](std::atomic<bool>* until) { shop::count(&started, until); };
    try {
      const std::unique_ptr<std::atomic<bool>, decltype(count_on)> at_unwinding(&stop, count_on);
      throw std::runtime_error("closing time");
    } catch (const std::runtime_error&) {
      has_caught = true;
    }
  });
  spin_until([&] { return started == 1; });
  const std::string text = describe_tasks();
  stop = true;
  scheduler.join();
  EXPECT_TRUE(has_caught);
  EXPECT_CONTAINS(text, "thrower");
  EXPECT_EQ(text.find("    shop::count"), std::string::npos) << text;
}

// A false deadlock report would end this process. Each wait outlasts the delay of the first check.
PLAIN_TEST(Stall, IsNoDeadlockWhileAnythingIsPending) {
  const Process sleeper({"sleep", "0.3"});
  EXPECT_EQ(run([&] { return sleeper.wait().code; }), 0);
  EXPECT_TRUE(run([] { return blocking([] { return usleep(200'000) == 0; }); }));
  Channel<int> channel;
  EXPECT_FALSE(with_timeout(200ms, [&] { run([&] { channel.recv(); }); }));
  Scheduler other({.processors = 1});
  other.go([&] { sleep_for(200ms), channel.send(5); });
  EXPECT_EQ(run([&] { return channel.recv(); }), 5);
}

}  // namespace
}  // namespace sinew::test
