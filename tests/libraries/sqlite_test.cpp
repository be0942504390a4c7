// Many connections to one database file. SQLite's busy handler sleeps while it holds the
// connection's mutex.
#include <sqlite3.h>
#include <unistd.h>

#include "libraries/harness.hpp"
#include "support/folder.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

class Sqlite final : public Library {
 public:
  Sqlite() {
    require(execute(open("shared", 0ms), "CREATE TABLE last(token); INSERT INTO last VALUES(0)")
                .empty(),
            "cannot make the table");
    require(execute(lock_holder_, "BEGIN EXCLUSIVE").empty(), "cannot lock the database");
  }

 private:
  using Database = std::shared_ptr<sqlite3>;

  /// Each transaction sleeps, so the others meet its lock.
  std::string work(int worker) override {
    const Database database = open("shared", 10min);
    std::string text = execute(database,
                               "PRAGMA synchronous = OFF; BEGIN IMMEDIATE;"
                               "UPDATE last SET token = '" +
                                   token_of(worker) + "'");
    usleep(100);
    return text += execute(database, "SELECT token FROM last; COMMIT");
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [database = open("locked", limit)] { return execute(database, "BEGIN IMMEDIATE"); };
  }

  std::string timeout_text() const override { return "database is locked"; }

  /// The busy handler ignores a failed sleep.
  bool obeys_cancellation() const override { return false; }

  Database open(const std::string& name, std::chrono::milliseconds limit) const {
    sqlite3* database = nullptr;
    sqlite3_open((folder_ / name).c_str(), &database);
    sqlite3_busy_timeout(database, static_cast<int>(limit.count()));
    return own(database, sqlite3_close);
  }

  /// The first column of each row, or else the error.
  static std::string execute(const Database& database, const std::string& statements) {
    std::string rows;
    const auto append = [](void* text, int /*count*/, char** values, char** /*names*/) {
      *static_cast<std::string*>(text) += values[0];
      return 0;
    };
    const int code = sqlite3_exec(database.get(), statements.c_str(), append, &rows, nullptr);
    return code == SQLITE_OK ? rows : sqlite3_errmsg(database.get());
  }

  Folder folder_;
  Database lock_holder_ = open("locked", 0ms);
};

LIBRARY_TESTS(Sqlite)

}  // namespace
}  // namespace sinew::test
