#include "libraries/harness.hpp"

#include <sys/resource.h>

#include <csignal>
#include <latch>
#include <sinew/sinew.hpp>
#include <thread>
#include <vector>

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

using Job = std::function<std::string(int worker)>;
using Results = std::vector<std::string>;

/// The limit of a call that is to reach the library's own timeout.
constexpr std::chrono::milliseconds kShort = 100ms;

/// With the default options a call that blocks its processor is rescued, and with one processor
/// alone it would hang the test.
std::vector<Options> settings() { return {{}, {.processors = 1}}; }

/// As any server with many connections does.
[[maybe_unused]] const bool is_process_prepared = [] {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &descriptors) == 0 && std::signal(SIGPIPE, SIG_IGN) != SIG_ERR;
}();

/// One job for each worker, and what each gave or threw. No job begins until all have started.
class Round {
 public:
  explicit Round(Job job) : job_(std::move(job)) {}

  void take_part(int worker) {
    std::string& result = results_[static_cast<std::size_t>(worker)];
    started_.arrive_and_wait();
    try {
      result = job_(worker);
    } catch (const std::exception& error) {
      result = std::string("threw: ") + error.what();
    }
  }

  Results take_results() { return std::move(results_); }

 private:
  Job job_;
  std::latch started_{worker_count()};
  Results results_ = Results(static_cast<std::size_t>(worker_count()));
};

Results on_threads(const Job& job) {
  Round round(job);
  std::vector<std::jthread> threads(static_cast<std::size_t>(worker_count()));
  int worker = 0;
  for (std::jthread& thread : threads) thread = std::jthread(&Round::take_part, &round, worker++);
  threads.clear();
  return round.take_results();
}

Results in_tasks(const Options& options, const Job& job) {
  Round round(job);
  run(options, [&] {
    for (int worker = 0; worker < worker_count(); ++worker) go(&Round::take_part, &round, worker);
  });
  return round.take_results();
}

/// Shows only the first difference, since there may be a thousand alike.
void expect_same(const Results& found, const Results& expected) {
  const auto [one, other] = std::ranges::mismatch(found, expected);
  if (one == found.end()) return;
  EXPECT_EQ(*one, *other) << "worker " << one - found.begin();
}

/// Runs the job on threads, and checks that each result contains what `part` gives.
Results reference(const Job& job, const Job& part) {
  Results results = on_threads(job);
  int worker = 0;
  for (const std::string& result : results) {
    require(result.find(part(worker++)) != std::string::npos, "a thread gave: " + result);
  }
  return results;
}

Job work_of(Library& library) {
  return [&library](int worker) { return library.work(worker); };
}

Job wait_of(Library& library) {
  return [&library](int worker) { return library.prepare_wait(worker, kShort)(); };
}

Results reference_work(Library& library) { return reference(work_of(library), token_of); }

Results reference_waits(Library& library) {
  return reference(wait_of(library), [&](int /*worker*/) { return library.timeout_text(); });
}

/// Prepares the worker's wait, and returns once all workers have. If the library obeys a
/// cancellation, nothing else can end the wait.
Library::Wait prepare_together(Library& library, int worker, std::latch& prepared) {
  const std::shared_ptr<std::latch> arrival(&prepared, [](std::latch* latch) {
    latch->arrive_and_wait();  // also after an exception
  });
  return library.prepare_wait(worker, library.obeys_cancellation() ? 30min : kShort);
}

}  // namespace

int worker_count() { return scaled(SINEW_WORKERS); }

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw std::runtime_error(otherwise);
}

void compare_work(Library& library) {
  const Results expected = reference_work(library);
  for (const Options& options : settings()) {
    expect_same(in_tasks(options, work_of(library)), expected);
  }
}

void compare_own_timeouts(Library& library) {
  const Results expected = reference_waits(library);
  for (const Options& options : settings()) {
    expect_same(in_tasks(options, wait_of(library)), expected);
  }
}

void check_with_timeout(Library& library) {
  const Results expected = reference_work(library);
  for (const Options& options : settings()) {
    std::latch prepared(worker_count());
    const auto time_out_and_work = [&](int worker) {
      // The timeouts differ, so that they meet the call at different points.
      const auto result =
          with_timeout(worker % 8 * 1ms, prepare_together(library, worker, prepared));
      if (!library.obeys_cancellation()) {
        require(result && result->find(library.timeout_text()) != std::string::npos,
                "the wait gave: " + result.value_or("nothing"));
      }
      return library.work(worker);
    };
    expect_same(in_tasks(options, time_out_and_work), expected);
  }
}

void check_shutdown(Library& library) {
  const Results expected = reference_work(library);
  for (const Options& options : settings()) {
    std::latch prepared(worker_count());
    std::latch waiting(worker_count());
    std::vector<Task<std::string>> tasks(static_cast<std::size_t>(worker_count()));
    Scheduler scheduler(options);
    int next = 0;
    for (Task<std::string>& task : tasks) {
      task = scheduler.spawn([&, worker = next++] {
        const Library::Wait wait = prepare_together(library, worker, prepared);
        waiting.count_down();
        return wait();
      });
    }
    waiting.wait();
    scheduler.stop();
    for (const Task<std::string>& task : tasks) {
      try {
        const std::string result = task.join();
        if (library.obeys_cancellation()) continue;
        ASSERT_NE(result.find(library.timeout_text()), std::string::npos) << result;
      } catch (const TaskCancelled&) {
        ASSERT_TRUE(library.obeys_cancellation());
      }
    }
    expect_same(in_tasks(options, work_of(library)), expected);
  }
}

}  // namespace sinew::test
