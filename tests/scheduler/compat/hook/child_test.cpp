// Waiting for other processes: for their end, and for their locks on files.
#include <spawn.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "scheduler/compat/hook/fixtures.hpp"
#include "support/folder.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

/// Starts a child that lasts until it is sent a signal.
pid_t start_sleeper() {
  std::string name = "sleep";
  std::string length = "1000";
  const std::array<char*, 3> arguments{name.data(), length.data(), nullptr};
  pid_t id = 0;
  if (posix_spawnp(&id, name.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) {
    throw std::runtime_error("cannot start sleep");
  }
  return id;
}

LIBC_TEST(HookedChild, EveryFormWaitsForItsEnd) {
  int status = 0;
  rusage usage{};
  const auto by_waitid = [&](idtype_t kind, pid_t id) {
    siginfo_t details{};
    EXPECT_EQ(waitid(kind, static_cast<id_t>(id), &details, WEXITED), 0);
    status = details.si_status;
    return details.si_pid;
  };
  const std::vector<std::function<pid_t(pid_t)>> forms{
      [&](pid_t id) { return waitpid(id, &status, 0); },
      [&](pid_t /*id*/) { return waitpid(0, &status, 0); },
      [&](pid_t /*id*/) { return ::wait(&status); },
      [&](pid_t /*id*/) { return wait3(&status, 0, &usage); },
      [&](pid_t id) { return wait4(id, &status, 0, &usage); },
      [&](pid_t id) { return by_waitid(P_PID, id); },
      [&](pid_t /*id*/) { return by_waitid(P_ALL, 0); }};
  for (const auto& form : forms) {
    const pid_t child = start_sleeper();
    EXPECT_EQ(waitpid(child, nullptr, WNOHANG), 0);
    const Beside killer([=] { kill(child, SIGKILL); });
    errno = EDOM;
    EXPECT_EQ(form(child), child);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(std::exchange(status, 0), SIGKILL);
    EXPECT_EQ(error_of(waitpid(child, nullptr, 0)), ECHILD);
  }
  EXPECT_GT(usage.ru_maxrss, 0);
}

LIBC_TEST(HookedChild, AStopIsReportedToThoseWhoAsk) {
  const pid_t child = start_sleeper();
  int status = 0;
  for (const int signal : {SIGSTOP, SIGCONT, SIGKILL}) {
    const Beside sender([=] { kill(child, signal); });
    EXPECT_EQ(waitpid(child, &status, WUNTRACED | WCONTINUED), child);
    EXPECT_EQ(WIFSTOPPED(status), signal == SIGSTOP);
    EXPECT_EQ(WIFCONTINUED(status), signal == SIGCONT);
  }
}

ALONE_TEST(HookedChild, ATimeoutEndsTheWaitButAChildThatHasEndedIsCollected) {
  const pid_t child = start_sleeper();
  EXPECT_EQ(with_timeout(1ms, [&] { return error_of(waitpid(child, nullptr, 0)); }), ECANCELED);
  kill(child, SIGKILL);
  EXPECT_EQ(waitid(P_PID, static_cast<id_t>(child), nullptr, WEXITED | WNOWAIT), 0);
  EXPECT_EQ(with_timeout(0s, [&] { return waitpid(child, nullptr, 0); }), child);
}

// NOLINTBEGIN(concurrency-mt-unsafe,bugprone-command-processor): the calls under test
LIBC_TEST(HookedChild, ACommandLetsOthersRun) {
  const std::vector<int (*)(const char*)> forms{
      system, [](const char* command) { return pclose(popen(command, "r")); }};
  for (const auto form : forms) {
    const Ends pipe(Ends::kPipe);
    const std::string command =
        "read status </dev/fd/" + std::to_string(pipe.near) + "; exit $status";
    const Beside writer([&] { pipe.put("3\n"); });
    EXPECT_EQ(form(command.c_str()), W_EXITCODE(3, 0));
  }
}
// NOLINTEND(concurrency-mt-unsafe,bugprone-command-processor)

LIBC_TEST(HookedFileLock, WaitsForItsHolder) {
  const Folder folder;
  const std::string path = folder.write("lock", "");
  const Raw first(open(path.c_str(), O_RDONLY));
  const Raw second(open(path.c_str(), O_RDONLY));
  ASSERT_EQ(flock(first, LOCK_EX), 0);
  EXPECT_EQ(error_of(flock(second, LOCK_SH | LOCK_NB)), EWOULDBLOCK);
  {
    const Beside holder([&] { flock(first, LOCK_UN); });
    EXPECT_EQ(flock(second, LOCK_SH), 0);
  }
  EXPECT_EQ(error_of(flock(first, LOCK_EX | LOCK_NB)), EWOULDBLOCK);
  EXPECT_EQ(error_of(flock(-1, LOCK_EX)), EBADF);
}

}  // namespace
}  // namespace sinew::test
