// Connecting, polling, sleeping and looking up.
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <threads.h>

#include <climits>

#include "scheduler/compat/hook/fixtures.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)
extern "C" {
int __poll_chk(pollfd*, nfds_t, int, size_t);
int __ppoll_chk(pollfd*, nfds_t, const timespec*, const sigset_t*, size_t);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

int connect_to(int fd, const Address& address) {
  return error_of(connect(fd, address.data(), address.size()));
}

LIBC_TEST(HookedConnect, MeetsAnAcceptAndLeavesBothBlocking) {
  const Bound listener;
  listen(listener, 1);
  const Raw client(socket(AF_INET, SOCK_STREAM, 0));
  const Beside connector([&] {
    EXPECT_EQ(connect_to(client, listener.address), 0);
    EXPECT_EQ(connect_to(client, listener.address), EISCONN);
    EXPECT_EQ(fcntl(client, F_GETFL) & O_NONBLOCK, 0);
  });
  const Raw server(accept(listener, nullptr, nullptr));
  EXPECT_EQ(fcntl(server, F_GETFL) & O_NONBLOCK, 0);
}

LIBC_TEST(HookedConnect, ARefusedSocketCanTryAgain) {
  const Bound listener;
  const Raw client(socket(AF_INET, SOCK_STREAM, 0));
  EXPECT_EQ(connect_to(client, listener.address), ECONNREFUSED);
  listen(listener, 1);
  EXPECT_EQ(connect_to(client, listener.address), 0);
}

LIBC_TEST(HookedConnect, AFullBacklogMeansATimeoutOrAWait) {
  const timeval timeout{.tv_sec = 0, .tv_usec = 10'000};
  const Bound tcp;
  const Raw local(socket(AF_UNIX, SOCK_STREAM, 0));
  const Address name = Address::local("@sinew-hook-test-" + std::to_string(getpid()));
  ASSERT_EQ(bind(local, name.data(), name.size()), 0);
  for (const Raw* listener : std::array<const Raw*, 2>{&tcp, &local}) {
    const Address& address = listener == &tcp ? tcp.address : name;
    listen(*listener, 0);
    setsockopt(*listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    EXPECT_EQ(error_of(accept(*listener, nullptr, nullptr)), EAGAIN);

    const Raw first(socket(address.family(), SOCK_STREAM, 0));
    const Raw second(socket(address.family(), SOCK_STREAM, 0));
    ASSERT_EQ(connect_to(first, address), 0);
    pollfd queued{.fd = *listener, .events = POLLIN, .revents = 0};
    poll(&queued, 1, -1);
    setsockopt(second, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    EXPECT_EQ(connect_to(second, address), listener == &tcp ? EINPROGRESS : EAGAIN);
  }
  const Beside acceptor([&] { const Raw accepted(accept4(local, nullptr, nullptr, 0)); });
  EXPECT_EQ(connect_to(Raw(socket(AF_UNIX, SOCK_STREAM, 0)), name), 0);
}

ALONE_TEST(HookedConnect, AShutdownEndsTheAttempt) {
  const Bound listener;
  listen(listener, 0);
  const Raw first(socket(AF_INET, SOCK_STREAM, 0));
  ASSERT_EQ(connect_to(first, listener.address), 0);
  pollfd queued{.fd = listener, .events = POLLIN, .revents = 0};
  poll(&queued, 1, -1);
  const Raw second(socket(AF_INET, SOCK_STREAM, 0));
  const Beside stopper([&] { shutdown(second, SHUT_RDWR); });
  EXPECT_EQ(connect_to(second, listener.address), ECONNRESET);
}

TASK_TEST(HookedConnect, AcceptorsThatShareAListenerNeverBlock) {
  const Bound listener;
  listen(listener, 100);
  Channel<int> accepted;
  Scope scope;
  for (int i = 0; i < 20; ++i) {
    scope.go([&] {
      for (int fd = 0; (fd = accept(listener, nullptr, nullptr)) >= 0;) accepted.send(close(fd));
    });
  }
  for (int i = 0; i < scaled(200); ++i) {
    ASSERT_EQ(connect_to(Raw(socket(AF_INET, SOCK_STREAM, 0)), listener.address), 0);
    EXPECT_EQ(accepted.recv(), 0);
  }
  scope.cancel();
}

LIBC_TEST(HookedPoll, EveryFormReportsOnlyWhatIsReady) {
  const Ends quiet;
  const Ends ends(Ends::kPipe);
  std::array<pollfd, 4> entries{pollfd{quiet.near, POLLIN, 0}, pollfd{-1, POLLIN, 0},
                                pollfd{ends.near, POLLIN, 0}, pollfd{ends.near, POLLPRI, 0}};
  const timespec hour{.tv_sec = 3600, .tv_nsec = 0};
  const std::vector<std::function<int()>> forms{
      [&] { return poll(entries.data(), 4, -1); },
      [&] { return ppoll(entries.data(), 4, &hour, nullptr); },
      [&] { return __poll_chk(entries.data(), 4, INT_MAX, sizeof entries); },
      [&] { return __ppoll_chk(entries.data(), 4, nullptr, nullptr, sizeof entries); }};
  for (const auto& form : forms) {
    const Beside writer([&] { ends.put(); });
    EXPECT_EQ(form(), 1);
    EXPECT_EQ(entries[0].revents | entries[1].revents | entries[3].revents, 0);
    EXPECT_EQ(entries[2].revents, POLLIN);
    read_byte(ends.near);
  }
  EXPECT_EQ(poll(entries.data(), 4, 1), 0);
}

LIBC_TEST(HookedSelect, LeavesOnlyTheReadyInItsSetsAndCountsDown) {
  const Ends quiet;
  const Ends ends;
  fd_set reading;
  const auto want_both = [&] {
    FD_ZERO(&reading);
    FD_SET(quiet.near, &reading);
    FD_SET(ends.near, &reading);
    return &reading;
  };
  timeval timeout{.tv_sec = 0, .tv_usec = 1000};
  EXPECT_EQ(::select(FD_SETSIZE, want_both(), nullptr, nullptr, &timeout), 0);
  EXPECT_FALSE(FD_ISSET(ends.near, &reading));
  EXPECT_EQ(timeout.tv_usec, 0);

  timeout.tv_sec = 3600;
  const std::vector<std::function<int()>> forms{
      [&] { return ::select(FD_SETSIZE, want_both(), nullptr, nullptr, &timeout); },
      [&] { return pselect(FD_SETSIZE, want_both(), nullptr, nullptr, nullptr, nullptr); }};
  for (const auto& form : forms) {
    const Beside writer([&] { ends.put(); });
    EXPECT_EQ(form(), 1);
    EXPECT_TRUE(FD_ISSET(ends.near, &reading));
    EXPECT_FALSE(FD_ISSET(quiet.near, &reading));
    read_byte(ends.near);
  }
  EXPECT_GT(timeout.tv_sec, 3000);
}

LIBC_TEST(HookedPoll, AnEpollSetIsAwaited) {
  const Ends ends;
  const Raw set(epoll_create1(0));
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = 42}};
  epoll_ctl(set, EPOLL_CTL_ADD, ends.near, &event);
  EXPECT_EQ(epoll_wait(set, &event, 1, 1), 0);
  const Beside writer([&] { ends.put(); });
  event = {};
  EXPECT_EQ(epoll_pwait(set, &event, 1, -1, nullptr), 1);
  EXPECT_EQ(int{event.data.fd}, 42);
}

ALONE_TEST(HookedRead, TheHighestDescriptorIsAwaited) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const Ends ends;
  const Raw highest(
      dup2(ends.near, static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1 << 20)) - 1));
  const Beside writer([&] { ends.put(); });
  EXPECT_EQ(read_byte(highest), 1);

  // The count overstates the set, which has room only for the kernel's table.
  constexpr int kBits = sizeof(long) * CHAR_BIT;
  const auto word = static_cast<std::size_t>(highest / kBits);
  std::vector<unsigned long> set(2 * word + sizeof(fd_set));
  set[word] = 1UL << (highest % kBits);
  const Beside again([&] { ends.put(); });
  EXPECT_EQ(::select(INT_MAX, reinterpret_cast<fd_set*>(set.data()), nullptr, nullptr, nullptr), 1);
}

VIRTUAL_TEST(HookedSleep, EveryFormTakesItsTimeAndTheyOverlap) {
  const timespec length{.tv_sec = 1000, .tv_nsec = 0};
  const Ends quiet;
  const std::vector<std::function<void()>> forms{
      [] { EXPECT_EQ(sleep(1000), 0U); },  // NOLINT(concurrency-mt-unsafe)
      [] { EXPECT_EQ(usleep(1'000'000'000), 0); },
      [&] { EXPECT_EQ(nanosleep(&length, nullptr), 0); },
      [&] { EXPECT_EQ(clock_nanosleep(CLOCK_REALTIME, 0, &length, nullptr), 0); },
      [&] { EXPECT_EQ(thrd_sleep(&length, nullptr), 0); },
      [] { std::this_thread::sleep_for(1000s); },
      [] { EXPECT_EQ(poll(nullptr, 0, 1'000'000), 0); },
      [] {
        timeval timeout{.tv_sec = 999, .tv_usec = 1'000'000};
        EXPECT_EQ(::select(0, nullptr, nullptr, nullptr, &timeout), 0);
      },
      [&] {
        const timeval timeout{.tv_sec = 1000, .tv_usec = 0};
        setsockopt(quiet.near, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
        EXPECT_EQ(error_of(read_byte(quiet.near)), EAGAIN);
      }};
  Scope scope;
  for (const auto& form : forms) {
    scope.go([&] {
      form();
      EXPECT_EQ(now(), TimePoint(1000s));
    });
  }
}

LIBC_TEST(HookedSleep, AnAbsoluteTimeIsReachedAndABadOneRefused) {
  const Duration until = std::chrono::steady_clock::now().time_since_epoch() + 2ms;
  timespec time{.tv_sec = static_cast<time_t>(until / 1s),
                .tv_nsec = static_cast<long>((until % 1s).count())};
  EXPECT_EQ(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr), 0);
  EXPECT_GE(std::chrono::steady_clock::now().time_since_epoch(), until);
  EXPECT_EQ(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr), 0);
  time.tv_nsec = 1'000'000'000;
  EXPECT_EQ(error_of(nanosleep(&time, nullptr)), EINVAL);
}

/// Whether the task let another run during the call.
bool parks_in(const std::function<void()>& call) {
  const auto other = spawn([] {});
  call();
  return other.done();
}

// NOLINTBEGIN(concurrency-mt-unsafe): the hooks are what make these safe
VIRTUAL_TEST(HookedSleep, IsShownAsASleepAndAnEndlessOneIsNoDeadlock) {
  const detail::Waiter* endless = nullptr;
  Scope scope;
  scope.go([] { usleep(1000); });
  scope.go([&] { endless = detail::this_waiter(), poll(nullptr, 0, -1); });
  yield();
  const std::string text = describe_tasks();
  EXPECT_NE(text.find("waiting for a time\n"), std::string::npos) << text;
  EXPECT_NE(text.find("waiting to be cancelled\n"), std::string::npos) << text;
  EXPECT_TRUE(endless->winner->awaited().needs_nobody);
  scope.cancel();
}

ALONE_TEST(HookedLookUp, NamesParkTheTaskAndDigitsNeedNot) {
  const auto look_up = [](const char* name) {
    addrinfo hints{};
    hints.ai_family = AF_INET;
    addrinfo* found = nullptr;
    ASSERT_EQ(getaddrinfo(name, "80", &hints, &found), 0);
    EXPECT_EQ(Address(found->ai_addr, found->ai_addrlen), Address::loopback(80));
    freeaddrinfo(found);
  };
  EXPECT_FALSE(parks_in([&] { look_up("127.0.0.1"); }));
  // A pool thread that is quick enough leaves nothing to park for.
  while (!parks_in([&] { look_up("localhost"); })) {
  }

  const Address loopback = Address::loopback();
  const in_addr digits{htonl(INADDR_LOOPBACK)};
  std::array<char, NI_MAXHOST> name{};
  ASSERT_EQ(getnameinfo(loopback.data(), loopback.size(), name.data(), name.size(), nullptr, 0, 0),
            0);
  EXPECT_STREQ(gethostbyaddr(&digits, sizeof digits, AF_INET)->h_name, name.data());
}

ALONE_TEST(HookedLookUp, EachTaskKeepsItsOwnHostEntry) {
  Scope scope;
  for (const char* name : {"127.0.0.2", "127.0.0.3"}) {
    scope.go([name] {
      const hostent* const host = gethostbyname(name);
      EXPECT_EQ(spawn([] { return gethostbyname2("localhost", AF_INET)->h_length; }).join(), 4);
      EXPECT_STREQ(host->h_name, name);
    });
  }
}
// NOLINTEND(concurrency-mt-unsafe)

ALONE_TEST(HookedPoll, InputThatIsAlwaysThereStarvesNobodyAndCanBeCancelled) {
  const Ends ends;
  ends.put();
  const Raw set(epoll_create1(0));
  epoll_event event{.events = EPOLLIN, .data = {}};
  ASSERT_EQ(epoll_ctl(set, EPOLL_CTL_ADD, ends.near, &event), 0);
  pollfd entry{.fd = ends.near, .events = POLLIN, .revents = 0};
  fd_set reading;
  FD_ZERO(&reading);
  FD_SET(ends.near, &reading);
  const std::vector<std::function<int()>> forms{
      [&] { return poll(&entry, 1, -1); }, [&] { return epoll_wait(set, &event, 1, -1); },
      [&] { return ::select(FD_SETSIZE, &reading, nullptr, nullptr, nullptr); }};
  for (const auto& form : forms) {
    bool ran = false;
    const Beside other([&] { ran = true; });
    while (!ran) ASSERT_EQ(form(), 1);
    EXPECT_EQ(with_timeout(0s, [&] { return error_of(form()); }), ECANCELED);
  }
  entry.events = POLLOUT;
  EXPECT_EQ(with_timeout(0s, [&] { return poll(&entry, 1, -1); }), 1);
}

VIRTUAL_TEST(HookedConnect, AWaitForTheBacklogKeepsNewFlagsAndSeesAClose) {
  const Raw listener(socket(AF_UNIX, SOCK_STREAM, 0));
  const Address name = Address::local("@sinew-hook-backlog-" + std::to_string(getpid()));
  ASSERT_EQ(bind(listener, name.data(), name.size()), 0);
  listen(listener, 0);
  const Raw first(socket(AF_UNIX, SOCK_STREAM, 0));
  const Raw second(socket(AF_UNIX, SOCK_STREAM, 0));
  ASSERT_EQ(connect_to(first, name), 0);
  const auto connector = spawn([&] { return connect_to(second, name); });
  sleep_for(2500us);
  fcntl(second, F_SETFL, O_APPEND);
  sleep_for(5ms);
  EXPECT_NE(fcntl(second, F_GETFL) & O_APPEND, 0);
  dup2(Raw(socket(AF_UNIX, SOCK_STREAM, 0)), second);
  const Raw accepted(accept(listener, nullptr, nullptr));
  EXPECT_EQ(connector.join(), EBADF);
}

}  // namespace
}  // namespace sinew::test
