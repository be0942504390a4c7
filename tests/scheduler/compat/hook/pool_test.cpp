#include <sinew/connection_pool.hpp>

#include "scheduler/compat/hook/fixtures.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

/// Counts the connections that are made to it.
struct Server {
  struct Connection {
    explicit Connection(Server& to) : server(to), number(++to.opened) { ++server.open; }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { --server.open; }

    Server& server;
    int number;
    bool alive = true;
    bool in_use = false;
  };
  using Pool = ConnectionPool<Connection>;

  Pool::Options options(std::size_t limit) {
    return {.limit = limit,
            .connect =
                [this] {
                  sleep_for(delay);
                  if (is_down) throw std::runtime_error("refused");
                  return Connection(*this);
                },
            .is_alive = [](const Connection& connection) { return connection.alive; }};
  }

  std::atomic<int> opened = 0;
  std::atomic<int> open = 0;
  Duration delay{0};
  bool is_down = false;
};

TASK_TEST(ConnectionPool, NeverExceedsItsLimitOrLendsOneTwice) {
  Server server;
  Server::Pool pool(server.options(3));
  Scope scope;
  for (int task = 0; task < 20; ++task) {
    scope.go([&] {
      for (int round = 0; round < scaled(200); ++round) {
        auto lease = pool.acquire();
        EXPECT_LE(server.open, 3);
        EXPECT_FALSE(std::exchange(lease->in_use, true));
        yield();
        lease->in_use = false;
        lease->alive = round % 5 != 0;
        if (round % 7 == 0) lease.discard();
      }
    });
  }
  scope.join();
  EXPECT_EQ(pool.idle(), static_cast<std::size_t>(server.open));
}

VIRTUAL_TEST(ConnectionPool, ReusesTheLatestLiveConnection) {
  Server server;
  Server::Pool pool(server.options(3));
  {
    const auto first = pool.acquire();
    const auto second = pool.acquire();
  }
  pool.acquire()->alive = false;
  EXPECT_EQ(pool.acquire()->number, 2);
  EXPECT_EQ(server.open, 1);
}

VIRTUAL_TEST(ConnectionPool, AWaitThatTimesOutOrLosesTakesNothing) {
  Server server;
  Server::Pool pool(server.options(1));
  auto held =
      spawn([&] { return pool.try_acquire(); }).join();  // whose lease no timeout here spoils
  EXPECT_FALSE(pool.try_acquire());
  EXPECT_FALSE(pool.acquire_for(1s));
  const auto race = [&] {
    return select(
        on(pool.acquiring(), [](const Server::Pool::Lease& lease) { return lease->number; }),
        on(after(1s), [] { return 0; }));
  };
  EXPECT_EQ(race(), 0);
  const Beside releaser([&] { held.reset(); });
  EXPECT_EQ(race(), 1);
  EXPECT_TRUE(pool.acquire_for(0s));
}

VIRTUAL_TEST(ConnectionPool, AConnectThatFailsOrIsTooSlowFreesItsPlace) {
  Server server;
  Server::Pool pool(server.options(1));
  server.is_down = true;
  EXPECT_THROW(static_cast<void>(pool.acquire_for(1s)), std::runtime_error);
  server.is_down = false;
  server.delay = 2s;
  EXPECT_FALSE(pool.acquire_for(1s));
  EXPECT_TRUE(pool.acquire_for(3s));

  ConnectionPool<int> hooked({.limit = 1, .connect = [] {
                                if (usleep(2'000'000) != 0) throw std::runtime_error("failed");
                                return 1;
                              }});
  EXPECT_FALSE(hooked.acquire_for(1s));
}

VIRTUAL_TEST(ConnectionPool, AnExchangeThatWasCutShortClosesItsConnection) {
  Server server;
  Server::Pool pool(server.options(1));
  EXPECT_THROW(
      {
        const auto lease = pool.acquire();
        throw std::range_error("midway");
      },
      std::range_error);
  EXPECT_EQ(server.open, 0);
  with_timeout(1s, [&] {
    const auto lease = pool.acquire();
    usleep(2'000'000);
  });
  EXPECT_EQ(server.open, 0);
  EXPECT_EQ(pool.acquire()->number, 3);
}

PLAIN_TEST(ConnectionPool, KeepsNoMoreIdleThanAskedAndRefusesMisuse) {
  Server server;
  Server::Pool::Options settings = server.options(2);
  settings.max_idle = 1;
  Server::Pool pool(settings);
  {
    auto first = pool.acquire();
    auto second = pool.acquire();
    second = std::move(first);
    EXPECT_EQ(second->number, 1);
    EXPECT_THROW(static_cast<void>(*first), UsageError);  // NOLINT(bugprone-use-after-move)
  }
  EXPECT_EQ(server.open, 1);
  EXPECT_THROW(Server::Pool(server.options(0)), UsageError);
  EXPECT_THROW(Server::Pool({.limit = 1}), UsageError);
}

VIRTUAL_TEST(ConnectionPool, AnExchangeThatAChildsErrorCutShortClosesItsConnection) {
  Server server;
  Server::Pool pool(server.options(1));
  Scope scope;
  {
    const auto lease = pool.acquire();
    scope.go([] { throw std::range_error("midway"); });
    EXPECT_EQ(error_of(usleep(1'000'000)), ECANCELED);
  }
  EXPECT_EQ(server.open, 0);
  EXPECT_THROW(scope.join(), std::range_error);
}

VIRTUAL_TEST(ConnectionPool, ALeaseThatOutlivesATimeoutIsClosed) {
  Server server;
  Server::Pool pool(server.options(1));
  for (const Duration limit : {3s, 1s}) {
    const auto lease = pool.acquire();
    with_timeout(limit, [] { sleep_for(2s); });
  }
  EXPECT_EQ(server.opened, 1);
  EXPECT_EQ(server.open, 0);
}

VIRTUAL_TEST(ConnectionPool, AConnectionWhoseCheckTimedOutMayWaitAsItCloses) {
  struct Polite {
    ~Polite() { sleep_for(1s); }
  };
  ConnectionPool<Polite> pool({.limit = 1,
                               .connect = [] { return Polite(); },
                               .is_alive = [](Polite&) { return usleep(2'000'000) == 0; }});
  static_cast<void>(pool.acquire());
  EXPECT_FALSE(pool.acquire_for(1s));
  EXPECT_EQ(pool.idle(), 0U);
}

}  // namespace
}  // namespace sinew::test
