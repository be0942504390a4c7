// The stackless rows with Asio's `awaitable`, on one thread and with Asio's locks turned off.

// clang-format off: Boost 1.74's awaitable.hpp uses std::exchange, and does not include this
#include <utility>
// clang-format on

#include <algorithm>
#include <optional>

// Boost 1.74 finds Clang's coroutines only under their name from before C++20.
#define BOOST_ASIO_HAS_CO_AWAIT 1
#define BOOST_ASIO_HAS_STD_COROUTINE 1
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/defer.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "peer.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;

/// The concrete type spares each operation the cost of the polymorphic executor.
using Executor = asio::io_context::executor_type;
using Coroutine = asio::awaitable<void, Executor>;

/// An asynchronous operation that keeps its handlers, and schedules them when it is notified. The
/// usual stand-in for a channel, a timer that is cancelled, makes system calls and is far slower.
class Signal {
 public:
  explicit Signal(asio::io_context& context) : executor_(context.get_executor()) {}

  Coroutine wait() {
    const Token token;
    return asio::async_initiate<const Token&, void()>(
        [this](Handler handler) { waiters_.push_back(std::move(handler)); }, token);
  }
  void notify_all() {
    for (Handler& waiter : waiters_) asio::defer(executor_, std::move(waiter));
    waiters_.clear();
  }

 private:
  using Token = asio::use_awaitable_t<Executor>;
  using Handler = asio::async_result<Token, void()>::handler_type;

  Executor executor_;
  std::vector<Handler> waiters_;
};

struct Mailbox {
  Signal filled;
  std::optional<Count> ball{};
};

Coroutine await_release(Signal& release, Count& released) {
  co_await release.wait();
  ++released;
}

double parked(Count count) {
  asio::io_context context(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
  Signal release(context);
  Count released = 0;
  const double before = resident_bytes();
  for (Count i = 0; i < count; ++i) {
    asio::co_spawn(context.get_executor(), await_release(release, released), asio::detached);
  }
  context.poll();
  const double after = resident_bytes();
  check(released == 0, "a task did not wait");
  release.notify_all();
  context.run();
  check(released == count, "a task was not released");
  return each(after - before, count);
}

Coroutine play(Mailbox& own, Mailbox& other, Count trips, Count step) {
  for (Count i = 0; i < trips; ++i) {
    while (!own.ball) co_await own.filled.wait();
    other.ball = std::exchange(own.ball, std::nullopt).value_or(0) + step;
    other.filled.notify_all();
  }
}

double pingpong(Count count) {
  asio::io_context context(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
  Mailbox ping{Signal(context), 0};
  Mailbox pong{Signal(context)};
  const auto start = Clock::now();
  asio::co_spawn(context.get_executor(), play(ping, pong, count, 0), asio::detached);
  asio::co_spawn(context.get_executor(), play(pong, ping, count, 1), asio::detached);
  context.run();
  check(ping.ball == count, "a ball was lost");
  return each(nanoseconds_since(start), count);
}

Coroutine add_one(Count& slot) {
  ++slot;
  co_return;
}

double spawn(Count count) {
  constexpr Count kBatch = 1000;
  asio::io_context context(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
  std::vector<Count> runs(kBatch);
  const auto start = Clock::now();
  for (Count batch = 0; batch < count / kBatch; ++batch) {
    for (Count& slot : runs) asio::co_spawn(context.get_executor(), add_one(slot), asio::detached);
    context.run();
    context.restart();
  }
  const double elapsed = nanoseconds_since(start);
  check(std::ranges::count(runs, count / kBatch) == kBatch, "a task did not run once");
  return each(elapsed, count);
}

struct OneThread {
  OneThread(int processors, const char* /*configuration*/) {
    check(processors == 1, "these rows run on one thread");
  }
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  return peer_main<OneThread>(
      {argv, argv + argc},
      {{"stackless_parked", parked}, {"stackless_pingpong", pingpong}, {"stackless_spawn", spawn}});
}
