// Hazards of coroutines that need a process of their own: the optimiser, locks that belong to
// threads, shadow stacks, clocks and sandboxes.
#include <unistd.h>

#include "support/child.hpp"
#include "support/fixture.hpp"
#include "support/probes.hpp"
#include "verdicts.hpp"

namespace sinew::test {
namespace {

const ChildOptions kPromptly{.environment = {kNoSleepAtExit}};

void expect_output(const std::vector<std::string>& command, const char* output) {
  const ChildResult result = run_child(command, kPromptly);
  if (result.status == kCannotRunHere) GTEST_SKIP() << result.out;
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.out, output);
  EXPECT_EQ(result.err, "");
}

PLAIN_TEST(Optimiser, KeepsNoThreadsAddressAcrossASwitch) {
  expect_output({HAZARDS, "errno"}, "kept 1, set 1, moved 1\n");
}

PLAIN_TEST(Blockage, OnAThreadsLockIsReportedWithItsTasks) {
  if (kTsan) GTEST_SKIP() << "ThreadSanitizer has a thread of its own that polls";
  Child alone({HAZARDS, "lock-alone"});
  Child crowded({HAZARDS, "lock-crowded"});
  Child pinned({HAZARDS, "lock-pinned"});
  alone.await_output("\n");
  if (throws<std::exception>([&] { alone.await_output("std::mutex"); })) {
    const ChildResult result = alone.finish();
    ASSERT_EQ(result.status, kCannotRunHere) << result;
    GTEST_SKIP() << result.out;
  }
  for (Child* const child : {&alone, &crowded, &pinned}) {
    EXPECT_NO_THROW(child->await_output("\"taker\" is blocked\n"));
  }
  EXPECT_NO_THROW(alone.await_output("task 2 \"taker\": "));  // the holder, in the dump
}

PLAIN_TEST(Blockage, IsNotClaimedOfATaskThatComputesSleepsOrAwaitsAThreadThatDoes) {
  Child computing({HAZARDS, "computing"});
  Child sleeping({HAZARDS, "sleeping"});
  Child joining({HAZARDS, "joining"});
  Child awaiting_sleeper({HAZARDS, "awaiting-sleeper"});
  for (Child* const child : {&computing, &sleeping, &joining, &awaiting_sleeper}) {
    const ChildResult result = child->finish();
    EXPECT_TRUE(result.out == "it ran\n" && result.err.empty()) << result;
  }
}

#ifdef __x86_64__
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

PLAIN_TEST(ShadowStack, IsNotClaimedByWhatTheSwitchIsLinkedInto) {
  if (!kIsX86) GTEST_SKIP() << "the note is x86's";
  const std::string object = testing::TempDir() + "sinew-notes-" + std::to_string(getpid());
  const Finally remove([&] { unlink(object.c_str()); });
  const auto notes_with = [&](const char* assembly) {
    const ChildResult linked =
        run_child({COMPILER, "-fcf-protection=full", "-r", "-nostdlib", "-o", object, "-x", "c++",
                   "/dev/null", "-x", assembly != nullptr ? "assembler-with-cpp" : "c++",
                   assembly != nullptr ? assembly : "/dev/null"});
    EXPECT_EQ(linked.status, 0) << linked;
    return run_child({"readelf", "--notes", object}).out;
  };
  EXPECT_CONTAINS(notes_with(nullptr), "SHSTK");
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "SHSTK", notes_with(JUMP_SOURCE));
}

void expect_shadow_stack_refused(const char* hazard) {
  const std::string line =
      "cannot switch stacks while a hardware shadow stack is active (see GLIBC_TUNABLES): "
      "Operation not supported\n";
  expect_output({HAZARDS, hazard}, (line + line).c_str());
}

PLAIN_TEST(ShadowStack, ThatTheKernelReportsIsRefusedAtTheStart) {
  if (!kIsX86) GTEST_SKIP() << "only x86's report is imitated";
  expect_shadow_stack_refused("pretended-shadow-stack");
}

PLAIN_TEST(ShadowStack, ThatIsReallyOnIsRefusedAtTheStart) {
  expect_shadow_stack_refused("shadow-stack");
}

PLAIN_TEST(Sandbox, ThatRefusesNewerCallsFromTheStartOrLaterOnlyBringsTheFallbacks) {
  expect_output({HAZARDS, "sandbox-first"}, "100 ended\n");
  expect_output({HAZARDS, "sandbox-later"}, "100 ended\n");
}

PLAIN_TEST(Clock, AStepOfTheWallClockChangesNoWait) {
  expect_output({HAZARDS, "wall-clock"}, "++++++++");
}

PLAIN_TEST(Clock, DecadesOfUptimeChangeNoWait) {
  const char* const later = "exec unshare --time --monotonic 1100000000 \"$@\"";
  const ChildResult probe = run_child({"sh", "-c", later, "sh", "true"});
  if (probe.status != 0) GTEST_SKIP() << "no time namespace: " << probe.err;
  expect_output({"sh", "-c", later, "sh", HAZARDS, "uptime"}, "++++++++");
}

}  // namespace
}  // namespace sinew::test
