// How a process ends: exit while schedulers run, taskmain's statuses, signals and fatal errors.
#include <csignal>
#include <list>
#include <string>

#include "support/child.hpp"
#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

const ChildOptions kPromptly{.environment = {kNoSleepAtExit}};

ChildResult end_by(const char* ending, const Options& options) {
  return run_child({EXITS, ending, std::to_string(options.processors)}, kPromptly);
}

void expect_quiet_end(const char* ending, const Options& options, int status, const char* out) {
  for (int round = 0; round < scaled(5); ++round) {
    const ChildResult result = end_by(ending, options);
    ASSERT_TRUE(result.status == status && result.out.starts_with(out) && result.err.empty())
        << ending << ": " << result;
  }
}

THREAD_TEST(Exit, FreesCreatedSchedulersWhileTheirTasksRun) {
  expect_quiet_end("return", options, 0, "unwound 8, freed");
  expect_quiet_end("stopped", options, 0, "unwound 4, freed");
  expect_quiet_end("thread", options, 3, "unwound 4, freed");
}

PLAIN_TEST(Exit, FreesTheDefaultScheduler) {
  expect_quiet_end("default", options, 0, "unwound 4, freed");
}

THREAD_TEST(Exit, FromATaskUnwindsTheOthersAndNeverWaitsForItself) {
  expect_quiet_end("task", options, 3, "unwound 4");
  expect_quiet_end("helper", options, 3, "unwound 4");
}

PLAIN_TEST(Exit, GivesUpOnATaskThatNeverEndsAndNamesIt) {
  Child parked({EXITS, "never-ends", "2"}, kPromptly);
  Child running({EXITS, "never-waits", "2"}, kPromptly);
  for (const ChildResult& result : {parked.finish(), running.finish()}) {
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_CONTAINS(result.err, "stubborn");
    EXPECT_CONTAINS(result.out, "kept");
  }
  EXPECT_CONTAINS(parked.finish().out, "unwound 4");
}

THREAD_TEST(Exit, LetsStaticDestructorsUseTheLibrary) {
  expect_quiet_end("statics", options, 0, "7 7 unwound 4, freed");
}

PLAIN_TEST(Exit, LetsAnEarlierHandlerUseTheLibrary) {
  expect_quiet_end("handler", options, 0, "7 unwound 4, freed");
}

THREAD_TEST(Exit, EndsTasksBeforeTheStaticObjectsThatTheyUse) {
  expect_quiet_end("poison", options, 0, "unwound 0, freed");
}

THREAD_TEST(Exit, EndsTasksBeforeStaticObjectsThatWereMadeAfterTheScheduler) {
  expect_quiet_end("late-return", options, 0, "7 unwound 0, freed");
  expect_quiet_end("late-task", options, 3, "7 unwound 0");
  expect_quiet_end("late-helper", options, 3, "7 unwound 0");
}

PLAIN_TEST(Run, NamesADaemonThatHoldsItUpAndGoesOnWaiting) {
  const ChildResult result = end_by("slow-daemon", {.processors = 2});
  EXPECT_EQ(result.status, 0) << result;
  for (const char* part : {"still waiting", "\"stubborn\"", "for a blocking call", "freed"}) {
    EXPECT_CONTAINS(result.out, part);
  }
}

PLAIN_TEST(Fork, LetsTheChildOfABusySchedulerExec) {
  if (kAsan) GTEST_SKIP() << "the sanitizer's own locks may be held across the fork";
  expect_quiet_end("fork-exec", {.processors = 2}, 0, "child\nunwound 4, freed");
}

THREAD_TEST(Fork, LeavesTheSchedulerAloneAtTheChildsExit) {
  if (kAsan) GTEST_SKIP() << "the sanitizer's own locks may be held across the fork";
  expect_quiet_end("fork-exit", options, 0,
                   "child: unwound 0, kept\nstatus 5, parent: unwound 4, freed");
}

PLAIN_TEST(Fork, RefusesTasksInTheChildWithAClearError) {
  if (kAsan) GTEST_SKIP() << "the sanitizer's own locks may be held across the fork";
  const ChildResult result = end_by("fork-spawn", options);
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_CONTAINS(result.out, "fork");
}

PLAIN_TEST(Fork, InATaskLeavesTheOtherTasksToTheParent) {
  if (kAsan || kTsan) GTEST_SKIP() << "the sanitizer's own locks may be held across the fork";
  expect_quiet_end("fork-task", options, 0, "child slept, sibling in the parent, unwound");
}

PLAIN_TEST(Fork, LeavesNothingHeldThatTheChildNeeds) {
  if (kAsan || kTsan) GTEST_SKIP() << "the sanitizer's own locks may be held across the fork";
  expect_quiet_end("fork-often", {.processors = 2}, 0, "50 children");
  expect_quiet_end("fork-callback", options, 0, "unwound 0, kept\nunwound 0");
}

THREAD_TEST(Exit, FromACallbackDoesNotWaitForThatCall) {
  expect_quiet_end("callback", options, 3, "unwound 4");
}

THREAD_TEST(Exit, RefusesOrRunsWhatOtherThreadsStartMeanwhile) {
  expect_quiet_end("starters", options, 0, "unwound 0");
}

THREAD_TEST(CancelOnSignal, StopsARunAndThenLetsTheThreadWaitAgain) {
  expect_quiet_end("signal", options, 0, "cancelled 1 by 15, unwound 4, freed");
}

PLAIN_TEST(FindFailingSeed, PrintsTheSeedOfARunThatAborts) {
  const ChildResult result = end_by("seeded-abort", options);
  EXPECT_EQ(result.signal, SIGABRT) << result;
  EXPECT_CONTAINS(result.err, "4321");
}

PLAIN_TEST(Taskmain, EndsWithTheStatusThatItsHeaderPromises) {
  struct Row {
    const char* body;
    const char* returns;
    int status;
    const char* out;
    std::string err;  // a part of it; empty if there must be none
  };
  const std::initializer_list<Row> rows{
      {"nothing", "0", 0, "statics;", ""},
      {"nothing", "42", 42, "statics;", ""},
      {"outlived", "3", 3, "last;statics;", ""},
      {"daemon", "0", 0, "unwound;statics;", ""},
      {"throw", "3", 1, "unwound;statics;", "the cause"},
      {"throw-int", "0", 1, "statics;", "int"},
      {"unjoined", "0", 1, "statics;", "the cause"},
      {"unjoined", "3", 3, "statics;", "worker"},
      {"unthrown", "0", 1, "statics;", "the cause"},
      {"joined", "0", 0, "statics;", ""},
      {"cancelled", "0", 0, "statics;", ""},
      {"exit", "0", 9, "statics;", ""},
  };
  for (const Row& row : rows) {
    const ChildResult result = run_child({STATUSES, row.body, row.returns}, kPromptly);
    const bool explained =
        row.err.empty() ? result.err.empty() : result.err.find(row.err) != std::string::npos;
    EXPECT_TRUE(result.status == row.status && result.out == row.out && explained)
        << row.body << ": " << result;
  }
}

PLAIN_TEST(Taskmain, IsConfiguredByTaskoptions) {
  EXPECT_EQ(run_child({STATUSES_WITH_OPTIONS, "year"}).out, "a year on;statics;");
}

PLAIN_TEST(Taskmain, UnwindsItsTasksOnASignal) {
  for (const int signal : {SIGINT, SIGTERM}) {
    Child child({STATUSES, "wait"});
    child.await_output("ready;");
    child.send_signal(signal);
    const ChildResult result = child.finish();
    EXPECT_EQ(result.status, 128 + signal) << result;
    EXPECT_EQ(result.out, "ready;unwound;statics;");
  }
}

PLAIN_TEST(Taskmain, NamesADaemonThatHoldsItUpAndExitsWithoutIt) {
  const std::initializer_list<std::pair<const char*, const char*>> rows{
      {"stubborn-reader", "running"},
      {"stubborn-helper", "waiting for a blocking call"},
      {"stubborn-waiter", "waiting to be cancelled"},
      {"stubborn-user", "running"},
  };
  std::list<Child> children;  // all at once, since each takes a second
  for (const auto& row : rows)
    children.emplace_back(std::vector<std::string>{STATUSES, row.first, "3"}, kPromptly);
  for (const auto& [body, state] : rows) {
    const ChildResult result = children.front().finish();
    children.pop_front();
    EXPECT_EQ(result.status, 3) << body << ": " << result;
    for (const char* part : {"file;", "buffered;", "statics;"}) EXPECT_CONTAINS(result.out, part);
    EXPECT_CONTAINS(result.err, "\"stubborn\"");
    EXPECT_CONTAINS(result.err, state);
  }
}

PLAIN_TEST(Taskmain, FlushesAndFailsIfADestructorNeedsAHaltedTasksLock) {
  const ChildResult result = run_child({STATUSES, "stubborn-holder"}, kPromptly);
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_CONTAINS(result.out, "buffered;");
  EXPECT_CONTAINS(result.err, "exit has not finished");
}

PLAIN_TEST(Taskmain, ExitsWithoutAnyOtherTaskOnlyAfterASignal) {
  Child slow({STATUSES, "slow-worker"}, kPromptly);
  Child stubborn({STATUSES, "stubborn-worker"}, kPromptly);
  stubborn.await_output("ready;");
  stubborn.send_signal(SIGTERM);
  const ChildResult result = stubborn.finish();
  EXPECT_EQ(result.status, 128 + SIGTERM) << result;
  EXPECT_EQ(result.out, "ready;file;buffered;statics;");
  EXPECT_CONTAINS(result.err, "\"stubborn\"");
  EXPECT_EQ(slow.finish().out, "unwound;statics;");
}

PLAIN_TEST(Taskmain, EndsAtOnceOnASecondSignal) {
  Child child({STATUSES, "wait-twice"}, kPromptly);
  child.await_output("ready;");
  child.send_signal(SIGTERM);
  child.await_output("unwinding;");
  child.send_signal(SIGINT);
  const ChildResult result = child.finish();
  EXPECT_TRUE(result.signal == SIGINT || result.status == 128 + SIGINT) << result;
  EXPECT_EQ(result.out, "ready;unwinding;");
}

PLAIN_TEST(Taskmain, LeavesAnIgnoredSignalIgnored) {
  Child child({"sh", "-c", "trap '' INT; exec \"$0\" wait", STATUSES});
  child.await_output("ready;");
  child.send_signal(SIGINT);
  child.send_signal(SIGTERM);
  const ChildResult result = child.finish();
  EXPECT_EQ(result.status, 128 + SIGTERM) << result;
  EXPECT_EQ(result.out, "ready;unwound;statics;");
}

PLAIN_TEST(Fatal, ErrorsAbortAndNameTheirCause) {
  const std::initializer_list<std::pair<const char*, const char*>> rows{
      {"detached", "the cause"}, {"detached", "worker"}, {"event", "the cause"},
      {"mutex", "Mutex"},        {"mutex", "worker"},
  };
  for (const auto& [body, message] : rows) {
    const ChildResult result = run_child({STATUSES, body});
    EXPECT_EQ(result.signal, SIGABRT) << body << ": " << result;
    EXPECT_CONTAINS(result.err, message);
  }
}

}  // namespace
}  // namespace sinew::test
