// A pool of PostgreSQL connections that cancels the queries of callers who have given up, so that
// the server never runs more of them than the pool's limit.  Usage: postgres_pool CONNECTION_STRING
#include <libpq-fe.h>

#include <array>
#include <cstdio>
#include <sinew/connection_pool.hpp>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>

using namespace std::chrono_literals;

namespace {

class Postgres {
 public:
  explicit Postgres(const char* settings)
      : connection_(sinew::blocking([&] { return PQconnectdb(settings); }), PQfinish) {
    require(PQstatus(connection_.get()) == CONNECTION_OK);
  }

  /// The first value of the answer.
  std::string query(const char* text) {
    require(sinew::blocking([&] { return PQsendQuery(connection_.get(), text); }) == 1);
    const Result result = await_results();
    require(PQresultStatus(result.get()) == PGRES_TUPLES_OK && PQntuples(result.get()) > 0);
    return PQgetvalue(result.get(), 0, 0);
  }

  /// The server ignores a cancellation that overtakes its query, so this repeats it.
  void cancel() {
    const std::unique_ptr<PGcancel, void (*)(PGcancel*)> key(PQgetCancel(connection_.get()),
                                                             PQfreeCancel);
    std::array<char, 256> error{};
    do {
      sinew::blocking([&] { PQcancel(key.get(), error.data(), error.size()); });
    } while (!sinew::with_timeout(100ms, [&] { await_results(); }));
  }

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  void require(bool succeeded) const {
    if (!succeeded) throw std::runtime_error(PQerrorMessage(connection_.get()));
  }

  /// Waits for the end of the query, and gives its last result.
  Result await_results() {
    for (Result last(nullptr, PQclear);;) {
      while (PQisBusy(connection_.get()) != 0) {
        sinew::wait(sinew::readable(PQsocket(connection_.get())));
        require(PQconsumeInput(connection_.get()) == 1);
      }
      PGresult* const next = PQgetResult(connection_.get());
      if (next == nullptr) return last;
      last.reset(next);
    }
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
};

}  // namespace

int taskmain(int argc, char** argv) {
  if (argc != 2) throw std::invalid_argument("usage: postgres_pool CONNECTION_STRING");
  sinew::ConnectionPool<Postgres> pool({
      .limit = 8,
      .connect = [&] { return Postgres(argv[1]); },
      .idle_timeout = 1min,
      .max_age = 30min,
      .cancel = &Postgres::cancel,
      .cancel_timeout = 1min,
  });

  std::atomic<int> timeouts = 0;
  sinew::Scope callers;
  for (int i = 0; i < 32; ++i) {
    callers.go([&] {
      const auto lease = pool.acquire();
      if (!sinew::with_timeout(50ms, [&] { lease->query("SELECT pg_sleep(600)"); })) ++timeouts;
    });
  }
  callers.join();
  const std::string running =
      pool.acquire()->query("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
  std::printf("%d queries timed out, and %s are still running\n", timeouts.load(), running.c_str());
  return 0;
}
