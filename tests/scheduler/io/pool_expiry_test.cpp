// How a ConnectionPool gets rid of connections: by age, and by cancelling their work.
#include <sinew/connection_pool.hpp>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

/// Counts the connections that are made to it. Closing one takes `closing_time`.
struct Database {
  struct Session {
    explicit Session(Database& to) : database(to), number(++to.opened) { to.open.enter(); }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() {
      sleep_for(database.closing_time);
      database.open.leave();
      ++database.closed;
    }

    Database& database;
    int number;
  };
  using Pool = ConnectionPool<Session>;

  std::function<Session()> connect = [this] { return Session(*this); };
  std::atomic<int> opened = 0;
  std::atomic<int> closed = 0;
  Crowd open;
  Duration closing_time{0};
};

VIRTUAL_TEST(PoolExpiry, ClosesIdleConnectionsWithNobodyCalling) {
  Database database;
  Database::Pool pool({.limit = 3, .connect = database.connect, .idle_timeout = 10s});
  {
    const auto held = pool.acquire();
    static_cast<void>(pool.acquire());
    sleep_for(9s);
    EXPECT_EQ(database.closed, 0);
    sleep_for(2s);
    EXPECT_EQ(database.closed, 1);
  }
  sleep_for(9s);
  EXPECT_EQ(pool.acquire()->number, 1);
  sleep_for(9s);
  EXPECT_EQ(pool.idle(), 1U);
  sleep_for(2s);
  EXPECT_EQ(database.closed, 2);
}

VIRTUAL_TEST(PoolExpiry, ReplacesAnOldConnectionButNeverOneInUse) {
  Database database;
  Database::Pool pool({.limit = 1, .connect = database.connect, .max_age = 10s});
  for (const int expected : {1, 1, 1, 2}) {
    EXPECT_EQ(pool.acquire()->number, expected);
    sleep_for(4s);
  }
  {
    const auto lease = pool.acquire();
    sleep_for(1min);
    EXPECT_EQ(database.closed, 1);
  }
  EXPECT_EQ(database.closed, 2);
}

TASK_TEST(PoolExpiry, ClosingNeverLetsThePoolExceedItsLimit) {
  Database database;
  database.closing_time = 100us;
  Database::Pool pool(
      {.limit = 3, .connect = database.connect, .idle_timeout = 50us, .max_age = 1ms});
  in_tasks(4, [&](int task) {
    for (int round = 0; round < 50; ++round) {
      static_cast<void>(pool.acquire());
      sleep_for((task + round) % 5 * 50us);
    }
  });
  while (database.closed < database.opened) sleep_for(1ms);
  EXPECT_LE(database.open.most(), 3);
}

VIRTUAL_TEST(PoolCancel, EndsTheWorkOfACutShortLeaseBeforeItsPlaceIsFree) {
  Database database;
  Crowd queries;
  int cancels = 0;
  Database::Pool pool({.limit = 2, .connect = database.connect, .cancel = [&](Database::Session&) {
                         sleep_for(1s);
                         queries.leave();
                         ++cancels;
                       }});
  in_tasks(10, [&](int) {
    auto lease = pool.acquire();
    with_timeout(1s, [&] { queries.enter(), hang(); });
  });
  EXPECT_EQ(queries.most(), 2);
  EXPECT_EQ(cancels, 10);

  static_cast<void>(pool.acquire());
  EXPECT_EQ(cancels, 10);
  pool.acquire().discard();
  with_timeout(1s, [&] { static_cast<void>(pool.acquire()), hang(); });
  EXPECT_EQ(cancels, 12);
}

VIRTUAL_TEST(PoolCancel, OneThatHangsOrThrowsStillFreesThePlace) {
  for (const auto cancel : {+[] { hang(); }, +[] { fail_with("unreachable"); }}) {
    Database database;
    Database::Pool pool({.limit = 1,
                         .connect = database.connect,
                         .cancel = [&](Database::Session&) { cancel(); },
                         .cancel_timeout = 3s});
    const TimePoint start = now();
    EXPECT_FALSE(with_timeout(1s, [&] {
      const auto lease = pool.acquire();
      hang();
    }));
    EXPECT_LT(now() - start, 5s);
    EXPECT_EQ(pool.acquire()->number, 2);
  }
}

}  // namespace
}  // namespace sinew::test
