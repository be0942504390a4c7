// A cancellation that comes between a wait's check for one and its attempt. An end that the attempt
// finds may then be the work of a task that the same cancellation is unwinding.
#include "helpers.hpp"
#include "support/task_kind.hpp"

namespace sinew::test {
namespace {

/// Stands for a ready operation. It fails `retries` attempts, and cancels `scope` in the next.
class CancelledMidway final : public Operation {
 public:
  CancelledMidway(Operation& ready, Scope& scope, int retries)
      : ready_(&ready), scope_(&scope), retries_(retries) {}

  bool attempt() override {
    if (retries_-- > 0) return false;
    scope_->cancel();
    return ready_->attempt();
  }
  bool only_found_an_end() const noexcept override { return ready_->only_found_an_end(); }
  bool enlist() noexcept override { return false; }
  void withdraw() noexcept override {}
  void result() const {}

 private:
  Operation* ready_;
  Scope* scope_;
  int retries_;
};

struct WayToWait {
  TaskKind kind;
  bool selects;
  int retries;
};

Async<> wait_and_note_return(CancelledMidway& operation, WayToWait way, bool& has_returned) {
  if (way.selects) {
    co_await select_as(way.kind, on(operation, kNothing));
  } else {
    co_await wait_as(way.kind, operation);
  }
  has_returned = true;
}

constexpr int kWaysToWait = 8;

/// In how many of the ways to wait an operation from `make()` still completes.
template <class Make>
int completions_despite_cancellation(Make make) {
  int completions = 0;
  for (const TaskKind kind : kTaskKinds) {
    for (const bool selects : {false, true}) {
      for (const int retries : {0, 1}) {
        auto ready = make();
        bool has_returned = false;
        Scope scope;
        CancelledMidway operation(ready, scope, retries);
        const WayToWait way{.kind = kind, .selects = selects, .retries = retries};
        go_as(kind, scope, {}, [&] { return wait_and_note_return(operation, way, has_returned); });
        scope.join();
        if (has_returned) ++completions;
      }
    }
  }
  return completions;
}

TASK_TEST(FalseEnd, OfAChannelIsNotReportedButItsValuesAre) {
  Channel<int> channel(kWaysToWait);
  while (channel.try_send(1)) {
  }
  channel.close();
  const auto receiving = [&] { return channel.receiving(); };
  EXPECT_EQ(completions_despite_cancellation(receiving), kWaysToWait);
  EXPECT_EQ(completions_despite_cancellation(receiving), 0);
}

TASK_TEST(FalseEnd, OfAWaitGroupOrAPromiseIsNotReported) {
  WaitGroup group;
  EXPECT_EQ(completions_despite_cancellation([&] { return group.waiting(); }), 0);
  Promise<> promise;
  promise.set_value();
  EXPECT_EQ(completions_despite_cancellation([&] { return promise.getting(); }), 0);
}

TASK_TEST(FalseEnd, OfAPipeIsNotReportedButItsBytesAre) {
  Pipe pipe;
  pipe.writer.write(std::string(kWaysToWait, 'x'));
  pipe.writer.close();
  std::array<char, 1> byte{};
  const auto reading = [&] { return pipe.reader.reading(byte); };
  EXPECT_EQ(completions_despite_cancellation(reading), kWaysToWait);
  EXPECT_EQ(completions_despite_cancellation(reading), 0);
}

TASK_TEST(FalseEnd, OfAStreamSocketIsNotReportedButEmptyDatagramsAre) {
  std::array<char, 1> byte{};
  std::pair<Socket, Socket> ends = Socket::pair();
  ends.second.close();
  EXPECT_EQ(completions_despite_cancellation([&] { return ends.first.reading(byte); }), 0);

  const DatagramSocket datagrams(Address::loopback());
  const auto reading_an_empty_one = [&] {
    datagrams.send_to("", datagrams.local_address());
    wait(readable(datagrams.number()));
    return datagrams.reading(byte);
  };
  EXPECT_EQ(completions_despite_cancellation(reading_an_empty_one), kWaysToWait);
}

PLAIN_TEST(FalseEnd, DoesNotComeFromAProducerThatPollsForItsDeadline) {
  const auto consume = [] {
    Channel<int> stream;
    Scope scope;
    scope.go([&] {
      spin_until(cancelled);
      stream.close();
    });
    stream.recv(), ADD_FAILURE() << "a false end of data";
  };
  // With a seed there is no monitor, so the producer is the first to see that the time has come.
  Scheduler scheduler({.seed = 1});
  EXPECT_FALSE(scheduler.spawn([&] { return with_timeout(20ms, consume); }).join());
}

TASK_TEST(FalseEnd, DoesNotEndALineWhichIsKeptForTheNextRead) {
  Pipe pipe;
  pipe.writer.write("half a li");
  pipe.writer.close();
  BufferedReader reader(pipe.reader);
  EXPECT_EQ(completions_despite_cancellation([&] { return reader.reading_line(); }), 0);
  EXPECT_EQ(reader.read_line(), "half a li");
}

}  // namespace
}  // namespace sinew::test
