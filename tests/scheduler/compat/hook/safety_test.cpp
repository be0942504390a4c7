// Cancellation, threads, locks and signals: where a hooked call must do something other than park.
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>

#include <csignal>
#include <mutex>
#include <shared_mutex>

#include "scheduler/compat/hook/fixtures.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

TASK_TEST(HookedCancel, TheCallFailsWithEcanceledAndSoDoLaterOnesThatWait) {
  const Ends ends;
  const Ends log;
  const Bound listener;
  listen(listener, 1);
  log.put();
  const auto task = spawn([&] {
    EXPECT_EQ(error_of(read_byte(ends.near)), ECANCELED);
    EXPECT_EQ(error_of(accept(listener, nullptr, nullptr)), ECANCELED);
    EXPECT_EQ(error_of(poll(nullptr, 0, -1)), ECANCELED);
    addrinfo* found = nullptr;
    EXPECT_EQ(getaddrinfo("localhost", nullptr, nullptr, &found), EAI_SYSTEM);
    EXPECT_EQ(errno, ECANCELED);
    log.put();
    {
      const Shield shield;
      EXPECT_EQ(usleep(1), 0);
      EXPECT_EQ(read_byte(log.near), 1);
    }
    EXPECT_THROW(yield(), Cancelled);
  });
  yield();
  task.cancel();
  task.join();
  EXPECT_EQ(read_byte(log.near), 1);
}

VIRTUAL_TEST(HookedCancel, ATimeoutEndsOnlyItsOwnBlock) {
  const timespec length{.tv_sec = 10, .tv_nsec = 0};
  timespec left{};
  EXPECT_EQ(with_timeout(3s, [&] { return error_of(nanosleep(&length, &left)); }), ECANCELED);
  EXPECT_EQ(left.tv_sec, 6);                                  // less the yield that follows
  EXPECT_EQ(with_timeout(3s, [] { return sleep(10); }), 7U);  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ(with_timeout(0s, [] { return error_of(usleep(0)); }), ECANCELED);
  EXPECT_FALSE(with_timeout(3s, [&] { nanosleep(&length, nullptr); }));
  EXPECT_TRUE(with_timeout(11s, [&] { nanosleep(&length, nullptr); }));
}

TASK_TEST(HookedCancel, AChildsErrorEndsTheCallAndIsKeptForTheNextWait) {
  const Ends ends;
  Scope scope;
  scope.go([] { throw std::range_error("lost?"); });
  EXPECT_EQ(error_of(read_byte(ends.near)), ECANCELED);
  EXPECT_THROW(scope.join(), std::range_error);
}

/// As a client library would.
int query(int fd) {
  if (read_byte(fd) < 0) throw std::system_error(errno, std::generic_category(), "query");
  return 1;
}

TASK_TEST(HookedCancel, TheExceptionThatFollowsFromItIsTheTimeout) {
  const Ends ends;
  EXPECT_FALSE(with_timeout(1ms, [&] { return query(ends.near); }));
  EXPECT_FALSE(with_timeout(1ms, [&] {
    Scope scope;
    return scope.spawn([&] { return query(ends.near); }).join();
  }));
  const Task<int> task = spawn([&] { return query(ends.near); });
  task.cancel();
  EXPECT_THROW(task.join(), TaskCancelled);
  EXPECT_THROW(with_timeout(1h, [] { return query(-1); }), std::system_error);
}

VIRTUAL_TEST(HookedCancel, AWriteThatIsCutShortLeavesNoResult) {
  const std::string text(8 << 20, 'x');
  const auto send_all = [&] {
    const Ends ends;
    return write(ends.far, text.data(), text.size()) >= 0;
  };
  EXPECT_FALSE(with_timeout(1s, send_all));
  const Task<bool> task = spawn(send_all);
  sleep_for(1s);
  task.cancel();
  EXPECT_THROW(task.join(), TaskCancelled);
}

/// Two tasks wait in `take(ends.near)` until `wake()` has made both runnable. The first to run
/// cancels the other. Returns the other's error.
int error_when_cancelled_after_waking(const Ends& ends, const std::function<ssize_t(int)>& take,
                                      const std::function<void()>& wake) {
  std::vector<int> errors;
  Scope scope;
  const auto reader = [&] {
    errors.push_back(error_of(take(ends.near)));
    scope.cancel();
  };
  scope.go(reader);
  scope.go(reader);
  sleep_for(1s);
  wake();
  scope.join();
  EXPECT_EQ(errors.at(0), 0);
  return errors.at(1);
}

int error_at_end_after_cancellation(Ends&& ends, const std::function<ssize_t(int)>& take) {
  return error_when_cancelled_after_waking(ends, take, [&] { ends.far.reset(); });
}

VIRTUAL_TEST(HookedCancel, AnEndThatIsFoundAfterACancellationIsNotReported) {
  EXPECT_EQ(error_at_end_after_cancellation(Ends(Ends::kPipe), read_byte), ECANCELED);
  EXPECT_EQ(error_at_end_after_cancellation(Ends(), read_byte), ECANCELED);

  const auto receive_all = [](int fd) {
    std::array<char, 64> bytes{};
    std::array<char, 64> control{};
    std::array pieces{iovec{bytes.data(), bytes.size()}};
    msghdr message = message_of(pieces);
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    return recvmsg(fd, &message, MSG_WAITALL);
  };
  EXPECT_EQ(error_at_end_after_cancellation(Ends(), receive_all), ECANCELED);

  for (const int type : {Ends::kPipe, int{SOCK_STREAM}}) {
    const Ends output(type);
    const auto forward = [&](int fd) { return splice(fd, nullptr, output.far, nullptr, 1, 0); };
    EXPECT_EQ(error_at_end_after_cancellation(Ends(Ends::kPipe), forward), ECANCELED);
  }
}

VIRTUAL_TEST(HookedCancel, AfterPartOfAReadItIsTheNextThatFailsInsteadOfFindingTheEnd) {
  Ends ends;
  const auto read_twice = [&](int fd) {
    ends.put();
    std::array<char, 2> bytes{};
    EXPECT_EQ(recv(fd, bytes.data(), bytes.size(), MSG_WAITALL), 1);
    return read_byte(fd);
  };
  EXPECT_EQ(error_when_cancelled_after_waking(ends, read_twice, [&] { ends.far.reset(); }),
            ECANCELED);
}

VIRTUAL_TEST(HookedCancel, InputThatIsTakenAfterACancellationIsNotLost) {
  const Ends stream;
  EXPECT_EQ(error_when_cancelled_after_waking(stream, read_byte, [&] { stream.put("xy"); }), 0);

  Ends messages(SOCK_SEQPACKET);
  const auto send_empty_ones_and_close = [&] {
    messages.put("");
    messages.put("");
    messages.far.reset();
  };
  EXPECT_EQ(error_when_cancelled_after_waking(messages, read_byte, send_empty_ones_and_close), 0);
}

THREAD_TEST(HookedCancel, ShutdownEndsCallsThatWouldWaitForGood) {
  const Ends ends;
  Scheduler scheduler(options);
  const auto reader = scheduler.spawn([&] { return error_of(read_byte(ends.near)); });
  scheduler.stop();
  EXPECT_EQ(reader.join(), ECANCELED);
}

/// A sleep that parks moves virtual time, and one that blocks does not.
bool sleep_parks() {
  const TimePoint start = now();
  usleep(1);
  return now() > start;
}

template <class Guard, class Lockable>
bool sleep_parks_under() {
  Lockable lockable;
  const Guard guard(lockable);
  return sleep_parks();
}

VIRTUAL_TEST(HookedLock, OnlyAPinnedTaskBlocksWhileItHoldsOne) {
  for (const auto call :
       {sleep_parks_under<std::lock_guard<std::mutex>, std::mutex>,
        sleep_parks_under<std::shared_lock<std::shared_mutex>, std::shared_mutex>}) {
    EXPECT_TRUE(call());
    EXPECT_TRUE(spawn({.pinned = true}, [=] { return !call() && sleep_parks(); }).join());
  }
}

VIRTUAL_TEST(HookedLock, ATaskThatHoldsAStreamOrASpinLockBlocks) {
  flockfile(stdin);
  EXPECT_FALSE(sleep_parks());
  funlockfile(stdin);
  pthread_spinlock_t lock{};
  pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_lock(&lock);
  EXPECT_EQ(pthread_spin_trylock(&lock), EBUSY);
  EXPECT_FALSE(sleep_parks());
  pthread_spin_unlock(&lock);
  EXPECT_TRUE(sleep_parks());
}

std::atomic<int> blocked_in_handlers;

void simple_handler(int /*signal*/) { blocked_in_handlers += sleep_parks() ? 0 : 1; }
void informed_handler(int signal, siginfo_t* details, void* /*context*/) {
  if (details->si_signo == signal) simple_handler(signal);
}

VIRTUAL_TEST(HookedSignal, AHandlerNeverParksAndTheProgramSeesItsOwnHandlers) {
  blocked_in_handlers = 0;
  EXPECT_EQ(std::signal(SIGUSR1, simple_handler), SIG_DFL);
  raise(SIGUSR1);

  struct sigaction action{};
  struct sigaction before{};
  action.sa_sigaction = informed_handler;
  action.sa_flags = SA_SIGINFO;
  ASSERT_EQ(sigaction(SIGUSR1, &action, &before), 0);
  EXPECT_EQ(before.sa_handler, &simple_handler);
  raise(SIGUSR1);

  action.sa_handler = SIG_DFL;
  ASSERT_EQ(sigaction(SIGUSR1, &action, &before), 0);
  EXPECT_EQ(before.sa_sigaction, &informed_handler);
  EXPECT_EQ(blocked_in_handlers, 2);
  EXPECT_TRUE(sleep_parks());
  EXPECT_EQ(std::signal(NSIG + 5, simple_handler), SIG_ERR);
}

ALONE_TEST(HookedFork, AChildsCallsBlockAndLeaveItsParentsWaitsAlone) {
  const Ends ends;
  const auto reader = spawn([&] { return read_byte(ends.near); });
  yield();
  const pid_t child = fork();
  if (child == 0)
    _exit(close(ends.near) == 0 && usleep(1) == 0 && write(ends.far, "x", 1) == 1 ? 0 : 1);
  EXPECT_EQ(reader.join(), 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TASK_TEST(HookedNative, SinewsOwnInputAndOutputStillWork) {
  const Pipe pipe;
  const auto [near, far] = Socket::pair();
  std::array<char, 4> buffer{};
  Scope scope;
  scope.go([&] { pipe.writer.write(std::string_view("pipe")); });
  EXPECT_EQ(pipe.reader.read(buffer), 4U);
  EXPECT_FALSE(with_timeout(1ms, [&, &socket = near] { return socket.read(buffer); }));
  EXPECT_EQ(run_command({"echo", "hello"}).output, "hello\n");
}

}  // namespace
}  // namespace sinew::test
