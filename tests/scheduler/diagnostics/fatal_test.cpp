// What whole programs say as they fail, however they were compiled.
#include <csignal>

#include "../helpers.hpp"
#include "support/child.hpp"

namespace sinew::test {
namespace {

/// The tables of 32-bit ARM do not lead out of a throw, a function's first instructions or abort().
#ifdef __ARM_EABI__
constexpr bool kUnwindsFromAnywhere = false;
#else
constexpr bool kUnwindsFromAnywhere = true;
#endif

const std::vector<std::string> kPrograms{FAILING_PROGRAMS};

ChildOptions failing(const std::string& way) {
  // The sanitizers' own handlers would end the process with a status instead.
  return {.environment = {"FAILURE=" + way, "ASAN_OPTIONS=handle_segv=0",
                          "UBSAN_OPTIONS=handle_segv=0",
                          std::string(kNoSleepAtExit) + ":handle_segv=0"}};
}

bool has_lines(const std::string& program) { return !program.ends_with("information"); }

/// Whether `text` has all of `parts`, in that order.
testing::AssertionResult tells(const std::string& text,
                               std::initializer_list<std::string_view> parts) {
  std::size_t at = 0;
  for (const std::string_view part : parts) {
    at = text.find(part, at);
    if (at == std::string::npos)
      return testing::AssertionFailure() << part << " is not in\n" << text;
    at += part.size();
  }
  return testing::AssertionSuccess();
}

void expect_only_the_users_names(const std::string& text) {
  for (const char* noise :
       {"sinew::detail", "std::__invoke", "std::apply", "fcontext", ".constprop", ".isra", ".cold",
        ".lto_priv", ".actor", "anonymous", "_ZN"}) {
    EXPECT_EQ(text.find(noise), std::string::npos) << noise << " is in\n" << text;
  }
}

#define NEEDS_SYMBOLS \
  if (!HAS_SYMBOLS) GTEST_SKIP() << "built without libbacktrace"

PLAIN_TEST(Fatal, ADeadlockNamesItsCycleAndEachCallAsItWasMade) {
  NEEDS_SYMBOLS;
  for (const std::string& program : kPrograms) {
    const ChildResult result = run_child({program}, failing("deadlock"));
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_TRUE(tells(result.err, {"last resort\nsinew: deadlock", "cycle of 2 tasks:\n",
                                   R"("left" is waiting to lock mutex 0x)", R"("right")", "\n",
                                   R"("right" is waiting to lock mutex 0x)", R"("left")",
                                   R"(task 1 "main": taskmain(1, 0x)", "waiting for scope"}));
    EXPECT_TRUE(
        tells(result.err,
              {R"(task 2 "left": bank::transfer(30, "rent", bank::Speed(1), 0x)", "held by task 3",
               "priority 128", "started by bank::deadlock", "    bank::transfer"}));
    EXPECT_TRUE(
        tells(result.err, {R"(task 3 "right": bank::transfer(-5, "refund", bank::Speed(0), 0x)"}));
    if (has_lines(program)) {
      EXPECT_TRUE(tells(result.err, {"take_both at ", "failures.cpp:", "bank::transfer at "}));
    }
    expect_only_the_users_names(result.err);
  }
}

PLAIN_TEST(Fatal, ADeadlockNamesTheCoroutinesOfAStacklessTask) {
  NEEDS_SYMBOLS;
  for (const std::string& program : kPrograms) {
    const ChildResult result = run_child({program}, failing("stackless_deadlock"));
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_TRUE(
        tells(result.err,
              {"cycle of 2 tasks:\n", R"("left" is waiting to lock mutex 0x)",
               R"(held by task 2 "left")", R"(task 2 "left": bank::wire(30, "rent", 0x)",
               "held by task 3", "stackless, in the coroutines:\n    bank::await_both",
               "\n    bank::approve", "\n    bank::wire::lambda", "\n    bank::wire", "task 3"}));
    expect_only_the_users_names(result.err);
  }
}

PLAIN_TEST(Fatal, ADeadlockIsFoundThroughJoinsAndScopesAndInVirtualTime) {
  const ChildResult joins = run_child({kPrograms[0]}, failing("join_cycle"));
  EXPECT_TRUE(
      tells(joins.err, {"cycle of 3 tasks", R"("main" is waiting for the end of task 2 "outer")",
                        R"("outer" is waiting for scope)", R"("inner" is waiting to lock)",
                        R"(held by task 1 "main")"}));
  const ChildResult seeded = run_child({kPrograms[0]}, failing("seeded_deadlock"));
  EXPECT_EQ(seeded.status, 1) << seeded;
  EXPECT_TRUE(tells(seeded.err, {"deadlock with seed 42", "cycle of 2"}));
}

PLAIN_TEST(Fatal, AStallIsADeadlockOnlyOnceAForeignThreadHasGone) {
  const ChildResult result = run_child({kPrograms[0]}, failing("late_thread"));
  EXPECT_EQ(result.out, "woken\n");
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_TRUE(tells(result.err, {"deadlock", "waiting to receive from channel"}));
}

PLAIN_TEST(Fatal, AnEscapedExceptionShowsWhereItWasThrownThoughTheTaskHasUnwound) {
  NEEDS_SYMBOLS;
  for (const std::string& program : kPrograms) {
    const ChildResult result = run_child({program}, failing("escape"));
    EXPECT_EQ(result.signal, SIGABRT) << result;
    EXPECT_EQ(result.out, "unwound\n");
    EXPECT_TRUE(
        tells(result.err, {"last resort", "std::runtime_error: overdrawn",
                           R"(task 3 "auditor": bank::audit(2.5, "north"))",
                           kUnwindsFromAnywhere ? "threw in:\n    bank::check" : "threw in:",
                           "\n    bank::audit", R"(task 2 "teller": bank::await_customers(7))"}));
    EXPECT_EQ(result.err.find("SIGABRT"), std::string::npos) << "it was told twice";
    expect_only_the_users_names(result.err);
  }
}

PLAIN_TEST(Fatal, AnExceptionThatPassesATimedBlockStillShowsWhereItWasThrown) {
  NEEDS_SYMBOLS;
  if (!kUnwindsFromAnywhere) GTEST_SKIP() << "no backtrace leads out of a throw";
  const ChildResult result = run_child({kPrograms.front()}, failing("escape_from_timed_block"));
  EXPECT_TRUE(tells(result.err, {"an exception escaped", "threw in", "bank::audit"}));
}

PLAIN_TEST(Fatal, AStrayCancelledShowsWhereItWasThrown) {
  NEEDS_SYMBOLS;
  if (!kUnwindsFromAnywhere) GTEST_SKIP() << "no backtrace leads out of a throw";
  const ChildResult result = run_child({kPrograms.front()}, failing("stray_cancelled"));
  EXPECT_TRUE(tells(result.err, {"an exception escaped", "threw in", "bank::throw_cancelled_if"}));
}

PLAIN_TEST(Fatal, AWaitThatThrowsInADestructorIsExplained) {
  for (const std::string& program : kPrograms) {
    const ChildResult result = run_child({program}, failing("wait_in_destructor"));
    EXPECT_TRUE(tells(result.err, {"SIGABRT", "a wait in a destructor", "sinew::Shield"}));
  }
  const ChildResult other = run_child({kPrograms.front()}, failing("escape"));
  EXPECT_FALSE(tells(other.err, {"sinew::Shield"}));
}

PLAIN_TEST(Fatal, ACrashShowsItsTaskAndTheOthersAndTheProcessDiesOfItsSignal) {
  if (kTsan) GTEST_SKIP() << "under TSan a crash gets only its first line";
  NEEDS_SYMBOLS;
  for (const std::string& program : kPrograms) {
    const ChildResult result = run_child({program}, failing("crash"));
    EXPECT_EQ(result.signal, SIGSEGV) << result;
    EXPECT_TRUE(
        tells(result.err, {"last resort\nsinew: SIGSEGV (a bad address) at 0x0 in task 3",
                           R"(task 3 "clerk": bank::settle(9000000000, 'A'))",
                           "crashed in:\n    bank::store", "\n    bank::settle",
                           R"(task 2 "teller": bank::await_customers(7))", "waiting to receive"}));
    EXPECT_EQ(result.err.find("overflow"), std::string::npos);
    expect_only_the_users_names(result.err);
  }
}

PLAIN_TEST(Fatal, TasksThatWaitForTheCrashedOneNameIt) {
  if (kTsan) GTEST_SKIP() << "under TSan a crash gets only its first line";
  const ChildResult result = run_child({kPrograms[0]}, failing("awaited_crash"));
  EXPECT_EQ(result.signal, SIGABRT) << result;
  EXPECT_TRUE(tells(result.err, {R"(which has task 2 "clerk" and 1 other)",
                                 R"(for the end of task 2 "clerk")", R"(held by task 2 "clerk")"}));
}

PLAIN_TEST(Fatal, AStackOverflowIsNamedWithItsTaskAndSize) {
  for (const std::string& program : kPrograms) {
    const ChildResult result = run_child({program}, failing("overflow"));
    EXPECT_EQ(result.signal, SIGSEGV) << result;
    EXPECT_TRUE(tells(result.err, {R"(stack overflow in task 2 "deep", whose stack has 64 KiB)"}));
    if (HAS_SYMBOLS && !kTsan) {
      EXPECT_TRUE(tells(result.err, {"bank::descend(0)", "bank::descend",
                                     kUnwindsFromAnywhere ? " times)" : "\n"}));
    }
  }
}

PLAIN_TEST(Fatal, AnEarlierHandlerStillRuns) {
  const ChildResult result = run_child({kPrograms[0]}, failing("crash_after_handler"));
  EXPECT_EQ(result.signal, SIGSEGV) << result;
  EXPECT_TRUE(tells(result.err, {"SIGSEGV", "clerk", "earlier handler"}));
}

PLAIN_TEST(Fatal, ACrashIsToldAsFarAsTheWreckAllows) {
  if (kAsan || kTsan) GTEST_SKIP() << "a sanitizer would report these first";
  const ChildResult null_call = run_child({kPrograms[0]}, failing("null_call"));
  EXPECT_EQ(null_call.signal, SIGSEGV) << null_call;
  EXPECT_TRUE(tells(null_call.err, {"at 0x0 in task 1", "teller"}));
  const ChildResult outside = run_child({kPrograms[0]}, failing("crash_outside"));
  EXPECT_TRUE(tells(outside.err, {"outside any task", "a plain thread", R"("main")"}));
  const ChildResult heap = run_child({kPrograms[0]}, failing("corrupt_heap"));
  EXPECT_EQ(heap.signal, SIGABRT) << heap;
  EXPECT_TRUE(tells(heap.err, {R"(SIGABRT (an abort) in task 1 "main")",
                               kUnwindsFromAnywhere ? "failures" : "libc"}));
}

PLAIN_TEST(Fatal, CrashDumpsCanBeTurnedOff) {
  ChildOptions off = failing("crash");
  off.environment.emplace_back("SINEW_DISABLE=crash-dumps");
  const ChildResult result = run_child({kPrograms[0]}, off);
  EXPECT_EQ(result.signal, SIGSEGV);
  EXPECT_EQ(result.err.substr(0, result.err.find("qemu: uncaught")), "");
}

PLAIN_TEST(Fatal, AHungExitFlushesOutputEvenIfStandardErrorIsFull) {
  const ChildResult result = run_child({kPrograms[0]}, failing("hang_in_exit"));
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_EQ(result.out, "buffered");
}

PLAIN_TEST(Sigquit, PrintsADumpAndTheProgramGoesOn) {
  NEEDS_SYMBOLS;
  const Process child(
      {kPrograms.back()},
      {.output = Stream::pipe, .error = Stream::pipe, .environment = failing("serve").environment});
  EXPECT_EQ(BufferedReader(child.output).read_line(), "serving");
  BufferedReader errors(child.error);
  for (int round = 0; round < 2; ++round) {
    child.send(SIGQUIT);
    std::string dump;
    while (dump.find("\"busy\"") == std::string::npos || !dump.ends_with("priority 128\n")) {
      const std::optional<std::string_view> line = errors.read_line();
      ASSERT_TRUE(line) << dump;
      dump.append(line.value_or("")).append("\n");
    }
    EXPECT_TRUE(tells(dump, {"sinew: 3 tasks", "teller", "bank::spin(0x", "running"}));
  }
  child.send(SIGTERM);
  EXPECT_EQ(child.wait().signal, 0);
}

PLAIN_TEST(Gdb, ListsTasksAndTracesThemLiveAndFromACore) {
  if (kAsan || kTsan) GTEST_SKIP() << "a sanitizer's core file would be terabytes long";
  if (run_child({"sh", "-c", "gdb -nx -batch -ex 'python print(1)'"}).status != 0) {
    GTEST_SKIP() << "no gdb with Python";
  }
  const std::string core = testing::TempDir() + "sinew-core-" + std::to_string(getpid());
  const Finally remove([&] { unlink(core.c_str()); });
  // gcore cannot read past markers. Without lasting guards, suspended tasks have lost their guards.
  const char* guards = "SINEW_DISABLE=guard-markers";
  const auto debug = [&](std::vector<std::string> command, const std::vector<std::string>& steps) {
    command.insert(command.begin(), {"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                                     "-x", GDB_SCRIPT});
    for (const std::string& step : steps) command.insert(command.end(), {"-ex", step});
    for (const char* step : {"sinew tasks", "sinew backtrace 2", "sinew backtrace 1",
                             "sinew backtrace 5", "sinew backtrace 7", "sinew backtrace 9"})
      command.insert(command.end(), {"-ex", step});
    ChildOptions with_plain_guards = failing("for_debugger");
    with_plain_guards.environment.emplace_back(guards);
    return run_child(command, with_plain_guards);
  };
  for (const std::string& program :
       {kPrograms.front(), kPrograms.back(), std::string(HOOKED_PROGRAM)}) {
    SCOPED_TRACE(program);
    if (program != kPrograms.front()) guards = "SINEW_DISABLE=lasting-guards";
    for (const ChildResult& result :
         {debug({program}, {"run", "gcore " + core}), debug({program, core}, {})}) {
      EXPECT_TRUE(
          tells(result.out,
                {"task 1 'main': taskmain", "running", "task 2 'teller': bank::", "await_customers",
                 "waiting in sinew::Channel<int>::Receiving", "task 3", "waiting in a sleep",
                 "task 4", "waiting in a blocking call", "task 7", "not yet begun", "task 2", "#",
                 "await_customers", "task 1", "#", "taskmain"}))
          << result.err;
      EXPECT_TRUE(
          tells(result.out, {"task 5: bank::wire(-30, 'rent', 0x",
                             "waiting in sinew::Mutex::Locking", "; stackless\ntask 6",
                             "; ready; priority 128; stackless", "task 5", "#0  bank::await_both",
                             "#1  bank::approve", "#2  bank::wire::lambda", "#3  bank::wire"}))
          << result.err;
      EXPECT_CONTAINS(result.err, "task 7 has not begun");
      EXPECT_CONTAINS(result.err, "no task has the id '9'");
    }
  }
}

}  // namespace
}  // namespace sinew::test
