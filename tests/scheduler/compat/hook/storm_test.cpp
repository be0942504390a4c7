// Code that ignores a cancelled call's failure, and tries again.
#include <netdb.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <threads.h>

#include <csignal>

#include "scheduler/compat/hook/fixtures.hpp"
#include "support/child.hpp"
#include "support/folder.hpp"

namespace sinew::test::storm {
namespace {

using namespace std::chrono_literals;

/// A call, which gives its errno or 0.
struct Form {
  const char* name;
  std::function<int()> call;
};

/// How long the function takes, to the millisecond: each failure yields, which takes a little time.
template <class Function>
auto milliseconds_in(const Function& function) {
  const TimePoint start = now();
  function();
  return (now() - start) / 1ms;
}

void expect_a_hundred_failures_a_second(const Form& form) {
  SCOPED_TRACE(form.name);
  const auto fail = [&] { EXPECT_EQ(form.call(), ECANCELED); };
  with_timeout(5ms, [&] {
    EXPECT_LE(milliseconds_in(fail), 5);
    for (int i = 0; i < 5; ++i) EXPECT_EQ(milliseconds_in(fail), 10);
  });
}

VIRTUAL_TEST(HookedStorm, AWaitFailsAtOnceAndThenAHundredTimesASecond) {
  const Ends quiet;
  const Ends pipe(Ends::kPipe);
  const TcpEnds short_of_input;
  short_of_input.put();
  const Ends full;
  while (send(full.far, bulk().data(), 1 << 16, MSG_DONTWAIT) > 0) {
  }
  const Bound listener;
  listen(listener, 1);
  const Raw set(epoll_create1(0));
  const Folder folder;
  const std::string path = folder.write("file", "text");
  const Raw holder(open(path.c_str(), O_RDONLY));
  const Raw file(open(path.c_str(), O_RDONLY));
  flock(holder, LOCK_EX);
  const Child child({"sleep", "1000"});

  std::array<char, 2> bytes{};
  iovec piece{bytes.data(), 1};
  mmsghdr message{message_of({&piece, 1}), 0};
  pollfd entry{.fd = quiet.near, .events = POLLIN, .revents = 0};
  epoll_event event{};
  const std::vector<Form> forms{
      {"read", [&] { return error_of(read_byte(quiet.near)); }},
      {"read of a pipe", [&] { return error_of(read_byte(pipe.near)); }},
      {"peek",
       [&] {
         return error_of(recv(short_of_input.near, bytes.data(), 2, MSG_PEEK | MSG_WAITALL));
       }},
      {"write", [&] { return error_of(write(full.far, "x", 1)); }},
      {"accept", [&] { return error_of(accept(listener, nullptr, nullptr)); }},
      {"poll", [&] { return error_of(poll(&entry, 1, 1000)); }},
      {"endless sleep", [&] { return error_of(poll(nullptr, 0, -1)); }},
      {"epoll_wait", [&] { return error_of(epoll_wait(set, &event, 1, -1)); }},
      {"recvmmsg", [&] { return error_of(recvmmsg(quiet.near, &message, 1, 0, nullptr)); }},
      {"sendmmsg", [&] { return error_of(sendmmsg(full.far, &message, 1, 0)); }},
      {"sendfile", [&] { return error_of(sendfile(full.far, file, nullptr, 1)); }},
      {"splice", [&] { return error_of(splice(quiet.near, nullptr, pipe.far, nullptr, 1, 0)); }},
      {"flock", [&] { return error_of(flock(file, LOCK_EX)); }},
      {"wait", [&] { return error_of(::wait(nullptr)); }}};
  for (const Form& form : forms) expect_a_hundred_failures_a_second(form);
}

VIRTUAL_TEST(HookedStorm, ACallThatCouldNotBeEndedIsNotBegun) {
  with_timeout(0s, [] {
    EXPECT_EQ(milliseconds_in([] {
                addrinfo* found = nullptr;
                EXPECT_EQ(getaddrinfo("localhost", nullptr, nullptr, &found), EAI_SYSTEM);
                EXPECT_EQ(getaddrinfo("localhost", nullptr, nullptr, &found), EAI_SYSTEM);
                // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor)
                EXPECT_EQ(error_of(system("exit 0")), ECANCELED);
              }),
              20);
  });
}

VIRTUAL_TEST(HookedStorm, LaterSleepsTakeTheirFullTime) {
  const timespec second{.tv_sec = 1, .tv_nsec = 0};
  const std::vector<Form> forms{
      {"usleep", [] { return error_of(usleep(1'000'000)); }},
      {"sleep", [] { return sleep(1) == 0 ? 0 : errno; }},  // NOLINT(concurrency-mt-unsafe)
      {"clock_nanosleep", [&] { return clock_nanosleep(CLOCK_MONOTONIC, 0, &second, nullptr); }},
      {"thrd_sleep", [&] { return thrd_sleep(&second, nullptr) == 0 ? 0 : errno; }},
      {"poll", [] { return error_of(poll(nullptr, 0, 1000)); }},
      {"pselect",
       [&] { return error_of(pselect(0, nullptr, nullptr, nullptr, &second, nullptr)); }}};
  for (const Form& form : forms) {
    SCOPED_TRACE(form.name);
    EXPECT_FALSE(with_timeout(5ms, [&] {
      EXPECT_EQ(milliseconds_in([&] { EXPECT_EQ(form.call(), ECANCELED); }), 5);
      EXPECT_EQ(milliseconds_in([&] { EXPECT_EQ(form.call(), 0); }), 1000);
    }));
  }
}

VIRTUAL_TEST(HookedStorm, LaterWaitsDeliverWhatIsReady) {
  const Ends ends;
  ends.put("ab");
  pollfd entry{.fd = ends.near, .events = POLLIN, .revents = 0};
  with_timeout(0s, [&] {
    EXPECT_EQ(error_of(read_byte(ends.near)), ECANCELED);
    EXPECT_EQ(read_byte(ends.near), 1);
    EXPECT_EQ(poll(&entry, 1, -1), 1);
    EXPECT_EQ(read_byte(ends.near), 1);
    EXPECT_EQ(poll(&entry, 1, 2), 0);
    EXPECT_EQ(error_of(read_byte(ends.near)), ECANCELED);
    EXPECT_THROW(yield(), Cancelled);
  });
}

/// Sleeps until a cancellation, of which there must be one within the hour.
void expect_a_failure_after(Duration length) {
  const auto nap = [] { EXPECT_EQ(error_of(usleep(3'600'000'000)), ECANCELED); };
  EXPECT_EQ(milliseconds_in(nap), length / 1ms);
}

VIRTUAL_TEST(HookedStorm, EachNewCauseFailsAtOnce) {
  for (int i = 0; i < 3; ++i) with_timeout(1ms, [] { expect_a_failure_after(1ms); });

  for (int i = 0; i < 2; ++i) {
    Scope scope;
    scope.go([] { throw std::range_error("a child's"); });
    expect_a_failure_after(0ms);
    EXPECT_EQ(usleep(1), 0);
    EXPECT_THROW(scope.join(), std::range_error);
  }

  const Task<> task = spawn([] {
    with_timeout(3500us, [] {
      with_timeout(1ms, [] {
        expect_a_failure_after(1ms);
        expect_a_failure_after(2ms);
        expect_a_failure_after(4ms);
      });
      const Shield shield;
      with_timeout(1ms, [] { expect_a_failure_after(1ms); });
    });
  });
  sleep_for(8ms);
  task.cancel();
  task.join();
}

}  // namespace
}  // namespace sinew::test::storm
