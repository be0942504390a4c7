// The tests that qemu-user cannot run. Each reports itself skipped, with the reason.
#include <gtest/gtest.h>

#include <array>
#include <string>

namespace {

struct Limit {
  const char* tests;  // the start of their names
  const char* reason;
};

constexpr const char* kNeedsMappings = "would run out of mappings itself";
constexpr const char* kNoSpawnError =
    "makes a fork() of vfork(), which hides posix_spawn()'s error";
constexpr const char* kNoTimestamps = "does not know SO_TIMESTAMPING";
constexpr const char* kStartedByShell = "is not what the host's sh would start";
constexpr const char* kSlowBursts = "can be so slow that memory is reclaimed during the burst";
constexpr const char* kSlowMappings = "takes minutes over so many mappings";

constexpr std::array kLimits{
    Limit{"Blockage.OnAThreadsLock", "leaves the host's numbers of system calls in /proc"},
    Limit{"BoardSpeaker.AMissingPlayer", kNoSpawnError},
    Limit{"Brick.EightHours", "gets too few turns to fill the history before it is weighed"},
    Limit{"Child.ThatCannotStart", kNoSpawnError},
    Limit{"Clock.DecadesOfUptime", "is not what the host's unshare would start"},
    Limit{"Commands.TheServiceServes", kStartedByShell},
    Limit{"Crowd.", kSlowMappings},
#ifdef __arm__
    Limit{"Drawing.ItsLibraries", "runs programs for the board, which ignore LD_LIBRARY_PATH"},
#endif
    Limit{"Exhaustion.LeavesAParkedTask", kNeedsMappings},
    Limit{"Exhaustion.OfMappings", kNeedsMappings},
    Limit{"Exhaustion.OfThreads", kNoSpawnError},
    Limit{"Fork.LeavesNothingHeld", "may abort when a threaded process's child starts a thread"},
    Limit{"Gdb.", "cannot be traced by the host's gdb"},
    Limit{"Grade.ATableThatCannot", kStartedByShell},
    Limit{"Guard.ATaskThatCannotGetAStack", "ignores RLIMIT_AS"},
    Limit{"HookedRead.AFortifiedCall", "cannot start itself again for a death test"},
    Limit{"HookedRead.AnErrorQueue", kNoTimestamps},
    Limit{"HookedRead.TheHighestDescriptor", "aborts in select() beyond descriptor 1023"},
    Limit{"HookedWrite.AnErrorQueue", kNoTimestamps},
    Limit{"HttpServer.ServesTenThousand", kSlowMappings},
    Limit{"Reclaim.IsImmediateOnTrim", kSlowBursts},
    Limit{"Reclaim.ShrinksAnInbox", kSlowBursts},
    Limit{"Taskmain.LeavesAnIgnoredSignal", kStartedByShell},
};

class Skipper final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    const std::string name = std::string(test.test_suite_name()) + '.' + test.name();
    for (const Limit& limit : kLimits) {
      if (name.starts_with(limit.tests)) GTEST_SKIP() << "qemu-user " << limit.reason;
    }
  }
};

[[gnu::constructor]] void skip_them() {
  testing::UnitTest::GetInstance()->listeners().Append(new Skipper);
}

}  // namespace
