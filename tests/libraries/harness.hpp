// Runs unmodified libraries on threads and in tasks, and compares what they give.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "support/fixture.hpp"

namespace sinew::test {

/// How many threads or tasks use a library at once. Each is a *worker*, numbered from 0.
int worker_count();

/// A word that only this worker uses.
inline std::string token_of(int worker) { return "<" + std::to_string(worker) + ">"; }

/// Code that uses one library as a program with threads would. Its constructor starts any server.
/// Its functions are called by all workers at once, and throw if something unexpected happens.
class Library {
 public:
  using Wait = std::function<std::string()>;

  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  virtual ~Library() = default;

  /// Passes the worker's token through the library, and gives text that contains it.
  virtual std::string work(int worker) = 0;

  /// Prepares a call that nothing answers, and that the library's own timeout ends after `limit`.
  /// The call gives the library's description of its failure.
  virtual Wait prepare_wait(int worker, std::chrono::milliseconds limit) = 0;

  /// Part of what that call gives at the library's timeout.
  [[nodiscard]] virtual std::string timeout_text() const = 0;

  /// Whether a cancellation ends that call. If not, it must end as it does on a thread.
  [[nodiscard]] virtual bool obeys_cancellation() const { return true; }
};

void compare_work(Library& library);
void compare_own_timeouts(Library& library);
void check_with_timeout(Library& library);
void check_shutdown(Library& library);

/// Throws unless `condition` holds.
void require(bool condition, const std::string& otherwise);

/// Owns what a C library has made. Throws if that is null.
template <class Object, class Free>
std::shared_ptr<Object> own(Object* object, Free free) {
  require(object != nullptr, "the library could not make an object");
  return {object, free};
}

}  // namespace sinew::test

#define SINEW_LIBRARY_TEST(Type, name, check) \
  PLAIN_TEST(Type, name) {                    \
    Type library;                             \
    check(library);                           \
  }

/// Defines the tests of a class that is derived from Library.
#define LIBRARY_TESTS(Type)                                                \
  SINEW_LIBRARY_TEST(Type, GivesInTasksWhatItGivesOnThreads, compare_work) \
  SINEW_LIBRARY_TEST(Type, KeepsItsOwnTimeouts, compare_own_timeouts)      \
  SINEW_LIBRARY_TEST(Type, WorksOnAfterSinewsTimeouts, check_with_timeout) \
  SINEW_LIBRARY_TEST(Type, EndsAtShutdownAndWorksAfterwards, check_shutdown)
