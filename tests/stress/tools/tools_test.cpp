// Valgrind, ASan and TSan say nothing of sound programs, and still find the faults in users' tasks.
#include <gtest/gtest.h>

#include "support/child.hpp"
#include "support/probes.hpp"
#include "support/sanitizers.hpp"

namespace sinew::test {
namespace {

class Valgrind : public testing::Test {
 protected:
  void SetUp() override {
    if (kAsan || kTsan) GTEST_SKIP() << "Valgrind cannot run a program that has a sanitizer";
    if (std::string_view(VALGRIND).empty()) GTEST_SKIP() << "Valgrind was not found";
  }

  /// Not with --quiet, which would hide the warning about a switch of stacks.
  static ChildResult memcheck(std::vector<std::string> command) {
    // Valgrind runs one thread at a time, and by default lets one that spins starve the others.
    command.insert(command.begin(), {VALGRIND, "--error-exitcode=99", "--leak-check=full",
                                     "--read-inline-info=no", "--fair-sched=try"});
    return run_child(command, {.time_limit = std::chrono::seconds(110)});
  }

  static void expect_silence(const std::vector<std::string>& command) {
    const ChildResult result = memcheck(command);
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_CONTAINS(result.err, "0 errors from 0 contexts (suppressed: 0 from 0)");
    for (const char* const word : {"Warning", "WARNING"}) {
      EXPECT_EQ(result.err.find(word), std::string::npos) << result;
    }
  }
};

TEST_F(Valgrind, IsSilentOnAPingPongBetweenNeighbouringStacks) {
  expect_silence({SPECIMEN, "ping-pong"});
}

TEST_F(Valgrind, IsSilentOnGenerators) { expect_silence({SPECIMEN, "generators"}); }

TEST_F(Valgrind, IsSilentOnTheStressProgram) {
  expect_silence({STRESS, "--seed", "1", "--rounds", "12"});
}

TEST_F(Valgrind, ReportsAnUninitialisedReadInATask) {
  expect_silence({SPECIMEN, "uninitialised"});
  const ChildResult result = memcheck({SPECIMEN, "uninitialised", "faulty"});
  EXPECT_EQ(result.status, 99) << result;
  EXPECT_CONTAINS(result.err, "depends on uninitialised value");
  EXPECT_CONTAINS(result.err, "read_uninitialised");
  EXPECT_CONTAINS(result.err, "1 errors from 1 contexts");
}

void expect_report_only_of_the_fault(const char* specimen, const char* report, const char* place) {
  const ChildResult sound = run_child({SPECIMEN, specimen});
  EXPECT_EQ(sound.status, 0) << sound;
  EXPECT_EQ(sound.err, "");
  const ChildResult faulty = run_child({SPECIMEN, specimen, "faulty"});
  EXPECT_NE(faulty.status, 0) << faulty;
  EXPECT_CONTAINS(faulty.err, report);
  EXPECT_CONTAINS(faulty.err, place);
}

TEST(AddressSanitizer, ReportsAHeapOverrunInATask) {
  if (!kAsan) GTEST_SKIP() << "this build has no AddressSanitizer";
  expect_report_only_of_the_fault("heap", "heap-buffer-overflow", "overrun_the_heap");
}

TEST(AddressSanitizer, ReportsAStackOverrunInATask) {
  if (!kAsan) GTEST_SKIP() << "this build has no AddressSanitizer";
  expect_report_only_of_the_fault("stack", "stack-buffer-overflow", "overrun_the_stack");
}

TEST(ThreadSanitizer, ReportsARaceBetweenTwoTasks) {
  if (!kTsan) GTEST_SKIP() << "this build has no ThreadSanitizer";
  expect_report_only_of_the_fault("race", "data race", "specimen.cpp");
}

TEST(ThreadSanitizer, IsSilentOnAnErrorThatTwoThreadsShare) {
  if (!kTsan) GTEST_SKIP() << "this build has no ThreadSanitizer";
  const ChildResult result = run_child({SPECIMEN, "errors"});
  EXPECT_EQ(result.status, 0) << result;
}

}  // namespace
}  // namespace sinew::test
