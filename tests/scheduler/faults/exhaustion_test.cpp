// Running out of what the system gives, and using a great deal of it.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "support/child.hpp"
#include "support/fixture.hpp"
#include "support/probes.hpp"
#include "verdicts.hpp"

#ifndef SHORTAGE
#define SHORTAGE ""
#define CROWD ""
#endif

namespace sinew::test {
namespace {

using Words = std::initializer_list<const char*>;

/// Whatever is said must hold one of `causes`, and each of `uses` must say something.
void expect_to_go_on(std::vector<std::string> arguments, Words uses, Words causes,
                     const std::string& disabled = "") {
  if (kAsan || kTsan) GTEST_SKIP() << "a sanitizer cannot run short itself";
  arguments.insert(arguments.begin(), SHORTAGE);
  ChildOptions options{.time_limit = std::chrono::seconds(110)};
  if (!disabled.empty()) options.environment = {"SINEW_DISABLE=" + disabled};
  const ChildResult result = run_child(arguments, options);
  if (result.status == kCannotRunHere) GTEST_SKIP() << result.out;
  ASSERT_EQ(result.status, 0) << result;

  std::set<std::string> hindered;
  std::istringstream lines(result.out);
  for (std::string line; std::getline(lines, line);) {
    hindered.insert(line.substr(0, line.find(':')));
    const auto is_named = [&](const char* cause) { return line.find(cause) != line.npos; };
    EXPECT_TRUE(std::ranges::any_of(causes, is_named)) << "no cause is named in " << line;
  }
  for (const char* use : uses) EXPECT_TRUE(hindered.contains(use)) << use << " met no error";
}

PLAIN_TEST(Exhaustion, OfMemoryAtAnyAllocationIsAnErrorAndTheSchedulerGoesOn) {
  for (const char* cap : {"allocations", "one-allocation"}) {
    expect_to_go_on({cap},
                    {"scheduler", "default", "hosted", "tasks", "detached", "parallel", "messages",
                     "timers", "helper", "stuck", "pipe", "sockets", "system"},
                    {"bad_alloc", "memory", "ulimit -v"});
  }
}

PLAIN_TEST(Exhaustion, OfAddressSpaceIsAnErrorAndTheSchedulerGoesOn) {
  expect_to_go_on({"address-space"},
                  {"scheduler", "default", "hosted", "tasks", "detached", "helper", "stuck"},
                  {"bad_alloc", "memory", "ulimit -v"});
}

PLAIN_TEST(Exhaustion, OfMappingsIsAnErrorAndTheSchedulerGoesOn) {
  expect_to_go_on({"mappings"}, {"scheduler", "detached", "helper", "stuck"},
                  {"bad_alloc", "memory", "vm.max_map_count"}, "guard-markers");
}

PLAIN_TEST(Exhaustion, OfThreadsIsAnErrorAndTheSchedulerGoesOn) {
  expect_to_go_on({"threads"}, {"scheduler", "default", "helper", "stuck", "system"},
                  {"ulimit -u", "true: Resource temporarily unavailable"});
}

PLAIN_TEST(Exhaustion, OfDescriptorsIsAnErrorAndTheSchedulerGoesOn) {
  expect_to_go_on({"descriptors"}, {"hosted", "pipe", "sockets", "system"},
                  {"Too many open files"});
}

PLAIN_TEST(Exhaustion, NeverHoldsUpAWakeUp) { expect_to_go_on({"allocations", "flood"}, {}, {}); }

PLAIN_TEST(Exhaustion, MayFailThousandsOfTasksAtOnce) {
  expect_to_go_on({"allocations", "thousands"}, {"thousands"}, {"stack: out of memory"});
}

PLAIN_TEST(Exhaustion, LeavesAParkedTaskTheMappingsForItsGuard) {
  expect_to_go_on({"mappings", "resume"}, {}, {}, "lasting-guards");
}

PLAIN_TEST(Exhaustion, OfMappingsStartsNoTaskThatItCouldNotResume) {
  expect_to_go_on({"mappings", "first"}, {}, {}, "lasting-guards");
}

PLAIN_TEST(Exhaustion, LetsANewThreadDropAResult) {
  expect_to_go_on({"allocations", "new-thread"}, {}, {});
}

PLAIN_TEST(Exhaustion, TakesBackTheStacksThatWereKeptForReuse) {
  expect_to_go_on({"address-space", "room"}, {}, {});
}

PLAIN_TEST(Exhaustion, CutsADumpShortWithoutEndingTheProgram) {
  expect_to_go_on({"allocations", "dump"}, {"dump"}, {"cannot list the tasks: std::bad_alloc"});
}

/// More than can have mappings of their own. SINEW_TEST_CROWD=1000000 asks for more.
long crowd_size() {
  const char* const asked = std::getenv("SINEW_TEST_CROWD");  // NOLINT(concurrency-mt-unsafe)
  return asked != nullptr ? std::stol(asked) : 40'000;
}

constexpr bool kHasRoomForCrowds = !kAsan && !kTsan && sizeof(void*) == 8;

/// Returns what follows the program's three measurements.
long expect_memory_back(const ChildResult& result, long least_taken_kibibytes) {
  EXPECT_EQ(result.status, 0) << result;
  struct {
    long kibibytes, mappings;
  } before{}, during{}, after{};
  long rest = 0;
  std::istringstream(result.out) >> before.kibibytes >> before.mappings >> during.kibibytes >>
      during.mappings >> after.kibibytes >> after.mappings >> rest;
  std::printf("they took %ld KiB and %ld mappings, and left %ld KiB and %ld\n",
              during.kibibytes - before.kibibytes, during.mappings - before.mappings,
              after.kibibytes - before.kibibytes, after.mappings - before.mappings);
  EXPECT_GT(during.kibibytes - before.kibibytes, least_taken_kibibytes);
  // Some stacks and task records are kept for reuse.
  EXPECT_LT(after.kibibytes - before.kibibytes, 128 * 1024 * (getpagesize() / 4096));
  EXPECT_LT(after.mappings - before.mappings, 6000);
  return rest;
}

void expect_a_sound_crowd(const std::string& disabled) {
  if (!kHasRoomForCrowds) GTEST_SKIP() << "needs too much address space";
  const long count = crowd_size();
  const ChildOptions options{.environment = {"SINEW_DISABLE=" + disabled},
                             .time_limit = std::chrono::minutes(10)};
  const ChildResult result = run_child({CROWD, "return", std::to_string(count)}, options);
  EXPECT_EQ(expect_memory_back(result, 4 * count), count) << "not all were guarded";

  Child overflowing({CROWD, "overflow", std::to_string(count)}, options);
  EXPECT_NO_THROW(overflowing.await_output("\"culprit\", whose stack has 256 KiB"));
}

PLAIN_TEST(Crowd, GivesItsRecordsBackInWhateverOrderTheyGo) {
  if (!kHasRoomForCrowds) GTEST_SKIP() << "needs too much address space";
  expect_memory_back(run_child({CROWD, "handles", "600000"}), 160 * 1024);
}

PLAIN_TEST(Crowd, IsGuardedAndGivesItsMemoryBack) { expect_a_sound_crowd(""); }
PLAIN_TEST(Crowd, IsGuardedAndGivesItsMemoryBackWithoutMarkers) {
  expect_a_sound_crowd("guard-markers");
}

std::istringstream output_without_markers(const char* mode) {
  const ChildResult result = run_child({CROWD, mode, std::to_string(crowd_size())},
                                       {.environment = {"SINEW_DISABLE=guard-markers"}});
  EXPECT_EQ(result.status, 0) << result;
  return std::istringstream(result.out);
}

PLAIN_TEST(Crowd, ThatOnlyYieldsIsGuardedAtEveryTurnWithoutMarkers) {
  if (!kHasRoomForCrowds) GTEST_SKIP() << "needs too much address space";
  for (const char* mode : {"yield", "descend"}) {
    long guarded_turns = 0;
    output_without_markers(mode) >> guarded_turns;
    EXPECT_EQ(guarded_turns, 3 * crowd_size()) << mode;
  }
}

PLAIN_TEST(Crowd, OnLargeStacksTakesMappingsOnlyForItsGuards) {
  if (!kHasRoomForCrowds) GTEST_SKIP() << "needs too much address space";
  long mappings = 0;
  long limit = 0;
  output_without_markers("large") >> mappings;
  std::ifstream("/proc/sys/vm/max_map_count") >> limit;
  EXPECT_LT(mappings, limit / 2 + 5000);
}

PLAIN_TEST(Crowd, LeavesBusyTasksTheirGuardsWithoutMarkers) {
  if (!kHasRoomForCrowds) GTEST_SKIP() << "needs too much address space";
  long calls_for_the_crowd = 0;
  long calls_for_the_busy = -1;
  output_without_markers("beside") >> calls_for_the_crowd >> calls_for_the_busy;
  EXPECT_GE(calls_for_the_crowd, crowd_size());
  EXPECT_LT(calls_for_the_busy, 200) << "in 20,000 rounds";
}

}  // namespace
}  // namespace sinew::test
