// Blocking queries to a PostgreSQL server.
#include <libpq-fe.h>
#include <sys/stat.h>

#include <mutex>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"
#include "support/eventually.hpp"
#include "support/folder.hpp"

namespace sinew::test {
namespace {

class Libpq final : public Library {
 public:
  Libpq() {
    eventually([this] { return PQping(settings_.c_str()) == PQPING_OK; });
    for (Shared& shared : shared_) shared.connection = open();
  }

 private:
  using Connection = std::shared_ptr<PGconn>;

  struct Shared {
    std::mutex mutex;
    Connection connection;
  };

  /// The workers share a few connections, each under a mutex that is held for a whole transaction.
  std::string work(int worker) override {
    Shared& shared = shared_[static_cast<std::size_t>(worker) % shared_.size()];
    const std::lock_guard lock(shared.mutex);
    std::string text =
        query(shared.connection, "BEGIN; SET LOCAL my.token = '" + token_of(worker) + "'");
    text += query(shared.connection, "SELECT current_setting('my.token'), pg_sleep(0.001)");
    return text += query(shared.connection, "COMMIT");
  }

  /// Each worker has a connection, and so a process of the server, to itself.
  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    const Connection connection = open();
    query(connection, "SET statement_timeout = " + std::to_string(limit.count()));
    return [connection] { return query(connection, "SELECT pg_sleep(3600)"); };
  }

  std::string timeout_text() const override { return "statement timeout"; }

  Connection open() const {
    Connection connection = own(PQconnectdb(settings_.c_str()), PQfinish);
    require(PQstatus(connection.get()) == CONNECTION_OK, PQerrorMessage(connection.get()));
    return connection;
  }

  /// The first value if there is one, and any error.
  static std::string query(const Connection& connection, const std::string& text) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(
        PQexec(connection.get(), text.c_str()), PQclear);
    return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0)
                                       : PQerrorMessage(connection.get());
  }

  /// Makes a database, and gives the command of its server.
  std::vector<std::string> prepare_server() const {
    const std::string data = folder_ / "data";
    if (geteuid() == 0)
      require(chown((folder_ / "").c_str(), kNobody, kNobody) == 0, "cannot chown");
    const ChildResult made =
        run_child(without_root({POSTGRES_FOLDER "/initdb", "--no-sync", "--no-locale",
                                "--username=test", "--auth=trust", data}));
    require(made.status == 0, made.err);
    // The server notices only by checking that the client of a sleeping query has gone.
    return without_root({POSTGRES_FOLDER "/postgres", "-D", data, "-h", "127.0.0.1", "-p", "PORT",
                         "--unix_socket_directories=", "--log_min_messages=panic",
                         "--client_connection_check_interval=500", "--authentication_timeout=600",
                         "--max_connections=" + std::to_string(3 * worker_count() + 100)});
  }

  Folder folder_;
  Server server_{prepare_server(), SIGQUIT};
  std::string settings_ =
      "host=127.0.0.1 user=test dbname=postgres sslmode=disable gssencmode=disable port=" +
      std::to_string(server_.port());
  std::array<Shared, 16> shared_;
};

LIBRARY_TESTS(Libpq)

}  // namespace
}  // namespace sinew::test
