// Counters, listeners and traces.
#include <sinew/trace.hpp>

#include "../helpers.hpp"
#include "support/child.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(Statistics, CountTheReadyTasks) {
  Scope scope;
  for (int i = 0; i < 5; ++i) scope.go({.pinned = i < 2}, yield);
  EXPECT_EQ(statistics()[0].ready, 5U);
  scope.join();
  EXPECT_EQ(statistics()[0].ready, 0U);
}

struct Diary final : TaskListener {
  void note(const TaskInfo& task, std::string_view what) {
    if (task.name() == "watched") text.append(what).append("; ");
  }
  void on_create(const TaskInfo& task) override { note(task, "create"); }
  void on_resume(const TaskInfo& task, std::size_t /*processor*/) override { note(task, "resume"); }
  void on_suspend(const TaskInfo& task, std::string_view wait) override {
    note(task, wait.empty() ? "yield" : wait);
  }
  void on_end(const TaskInfo& task) override { note(task, "end"); }
  void on_activity(const TaskInfo& task, std::string_view what) override { note(task, what); }
  void on_activity_end(const TaskInfo& task) override { note(task, "done"); }

  std::string text;
};

TASK_TEST(TaskListener, HearsATasksWholeLifeAndNothingAfterItHasGone) {
  const auto live = [] {
    spawn({.name = "watched"}, [] {
      const Activity activity("read", "A1");
      yield();
    }).join();
  };
  for (int i = 0; i < 10'000; ++i) yield();  // so that switches have become direct
  Diary diary;
  {
    const Listening listening(diary);
    live();
  }
  live();
  EXPECT_EQ(diary.text, "create; resume; read A1; yield; resume; done; end; ");
}

VIRTUAL_TEST(TaskListener, IsToldWhatATaskWaitsFor) {
  Diary diary;
  const Listening listening(diary);
  spawn({.name = "watched"}, [] { sleep_for(1s); }).join();
  EXPECT_EQ(diary.text, "create; resume; for a time; resume; end; ");
}

#ifdef HAS_TRACE

/// Runs `work` under a trace, and gives the slices that Python finds in the file.
std::string slices_of(const std::function<void()>& work, std::uint64_t limit = UINT64_MAX) {
  const std::string path = testing::TempDir() + "sinew-trace-" + std::to_string(getpid());
  const Finally remove([&] { unlink(path.c_str()); });
  Trace trace(path, limit);
  work();
  EXPECT_EQ(trace.finish(), limit == UINT64_MAX);
  const ChildResult checked = run_child({"python3", "-B", TRACE_CHECKER, path});
  EXPECT_EQ(checked.status, 0) << checked;
  return checked.out;
}

PLAIN_TEST(Trace, ShowsRunsWaitsAndActivitiesInTheTasksOwnTime) {
  const std::string slices = slices_of([] {
    run({.virtual_time = true}, [] {
      spawn(
          {.name = "\"odd\"\n\xff"},
          [](int) {
            sleep_for(1ms);
            const Activity activity("read", "A1");
            sleep_for(2ms);
          },
          3)
          .join();
    });
  });
  EXPECT_CONTAINS(slices, "'processor 0' '\"odd\"\\n\\ufffd' 1000 1000\n");
  EXPECT_CONTAINS(slices, "lambda(3)' 'waiting for a time' 0 1000\n");
  EXPECT_CONTAINS(slices, "lambda(3)' 'read A1' 1000 3000\n");
}

THREAD_TEST(Trace, NestsItsSlicesOnAnyNumberOfProcessorsAndStopsAtItsLimit) {
  const auto work = [&] {
    run(options, [] {
      Mutex mutex;
      in_tasks(50, [&](int /*unused*/) {
        const Activity activity("queue");
        const std::lock_guard lock(mutex);
        yield();
      });
    });
  };
  EXPECT_CONTAINS(slices_of(work), "'waiting to lock mutex");
  EXPECT_CONTAINS(slices_of(work, 5000), "reached its size limit");
}

PLAIN_TEST(Trace, SaysWhyItCannotBeWritten) {
  EXPECT_CONTAINS(error_of([] { Trace("/no/such"); }), "/no/such: No such file");
  EXPECT_CONTAINS(error_of([] { Trace("/dev/full").finish(); }), "No space left");
}

#endif

}  // namespace
}  // namespace sinew::test
