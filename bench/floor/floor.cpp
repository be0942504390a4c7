// What the bare mechanisms cost, with no scheduler.

#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/context/fiber.hpp>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <thread>

#include "peer.hpp"

namespace bench {
namespace {

/// One boost::context::fiber::resume.
double resume(Count count) {
  namespace context = boost::context;
  const Count trips = count / 2;
  Count made = 0;
  context::fiber other(std::allocator_arg, context::fixedsize_stack(kStackSize),
                       [&made, trips](context::fiber&& caller) {
                         Count trip = 0;
                         for (; trip < trips; ++trip) caller = std::move(caller).resume();
                         made = trip;
                         return std::move(caller);
                       });
  const auto start = Clock::now();
  while (other) other = std::move(other).resume();
  const double elapsed = nanoseconds_since(start);
  check(made == trips, "the fiber did not finish");
  return each(elapsed, count);
}

/// A round trip between two threads through std::condition_variable.
double ask_a_thread(Count count) {
  std::mutex mutex;
  std::condition_variable asked;
  std::condition_variable answered;
  Count questions = 0;
  Count answers = 0;
  const std::jthread server([&] {
    for (Count i = 0; i < count; ++i) {
      std::unique_lock lock(mutex);
      asked.wait(lock, [&] { return questions > answers; });
      ++answers;
      lock.unlock();
      answered.notify_one();
    }
  });
  const auto start = Clock::now();
  for (Count i = 0; i < count; ++i) {
    std::unique_lock lock(mutex);
    ++questions;
    lock.unlock();
    asked.notify_one();
    lock.lock();
    answered.wait(lock, [&] { return answers > i; });
    check(answers == questions, "an answer came unasked");
  }
  return each(nanoseconds_since(start), count);
}

/// One cache line goes to a spinning thread, which calls getppid, and comes back.
double call_on_spinning_thread(Count count) {
  check(std::thread::hardware_concurrency() > 1, "two spinning threads need two cores");
  alignas(64) std::atomic<pid_t> answer = -1;  // 0 asks
  const std::jthread helper([&answer, count] {
    for (Count i = 0; i < count; ++i) {
      while (answer.load(std::memory_order_acquire) != 0) {
      }
      answer.store(getppid() + 1, std::memory_order_release);
    }
  });
  const pid_t expected = getppid() + 1;
  const auto start = Clock::now();
  for (Count i = 0; i < count; ++i) {
    answer.store(0, std::memory_order_release);
    pid_t given = 0;
    while (given == 0) given = answer.load(std::memory_order_acquire);
    check(given == expected, "wrong answer");
  }
  return each(nanoseconds_since(start), count);
}

/// The kernel's most precise sleep. steady_clock is CLOCK_MONOTONIC.
double bare_period(Count rounds) {
  check(prctl(PR_SET_TIMERSLACK, 1UL) == 0, "cannot set the timer slack");
  std::vector<double> delays(static_cast<std::size_t>(rounds));
  auto due = Clock::now();
  for (double& delay : delays) {
    due += std::chrono::milliseconds(1);
    const auto seconds = std::chrono::floor<std::chrono::seconds>(due);
    timespec until{};
    until.tv_sec = static_cast<time_t>(seconds.time_since_epoch().count());
    until.tv_nsec = static_cast<long>(std::chrono::nanoseconds(due - seconds).count());
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
    delay = microseconds_since(due);
  }
  return percentile(std::move(delays), 50);
}

int threads = 1;

/// The nanoseconds until `body(index)` has returned on each of `threads` threads.
template <class Body>
double on_each_thread(const Body& body) {
  const auto start = Clock::now();
  std::vector<std::jthread> crew(static_cast<std::size_t>(threads));
  for (std::size_t index = 0; index < crew.size(); ++index) crew[index] = std::jthread(body, index);
  crew.clear();
  return nanoseconds_since(start);
}

struct Thrown {};

[[gnu::noinline]] void throw_past_clean_up(std::atomic<Count>& exits) {
  const CountsExit exit(exits);
  throw Thrown{};
}

/// A C++ exception that runs one destructor, and is caught one call up.
double bare_throw(Count count) {
  const double elapsed = on_each_thread([share = count / threads](std::size_t) {
    std::atomic<Count> exits = 0;
    Count caught = 0;
    for (Count i = 0; i < share; ++i) {
      try {
        throw_past_clean_up(exits);
      } catch (const Thrown&) {
        ++caught;
      }
    }
    check(exits == share && caught == share, "an exception was lost");
  });
  return each(elapsed, count);
}

/// What the kernel takes to guard a stack, give it its first page and take that back.
double bare_stacks(Count count) {
  constexpr int kGuardInstall = 102;  // MADV_GUARD_INSTALL
  constexpr std::size_t kGuard = std::size_t{16} << 10;
  constexpr std::size_t kStride = kGuard + kStackSize;
  const double elapsed = on_each_thread([&](std::size_t) {
    const std::size_t size = static_cast<std::size_t>(count / threads) * kStride;
    void* const mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    check(mapping != MAP_FAILED, "cannot map the stacks");
    for (std::size_t offset = 0; offset < size; offset += kStride) {
      char* const stack = static_cast<char*>(mapping) + offset;
      check(madvise(stack, kGuard, kGuardInstall) == 0, "guards need Linux 6.13");
      *static_cast<volatile char*>(stack + kStride - 1) = 1;
    }
    munmap(mapping, size);
  });
  return each(elapsed, count);
}

/// The work of loaded_mutex, with one atomic addition in place of the lock.
double loaded_add(Count count) {
  alignas(64) std::atomic<Count> total = 0;
  const double elapsed = on_each_thread([&total, share = count / threads](std::size_t) {
    for (Count i = 0; i < share; ++i) {
      compute(1);
      ++total;
    }
  });
  check(total == count, "an addition was lost");
  return each(elapsed, count);
}

/// The four system calls of an echo over each of 64 connections, in the quickest order: all the
/// sends, and then all the receives. None has to wait, and nothing asks which sockets are ready.
double bare_echo(Count count) {
  constexpr int kConnections = 64;
  constexpr ssize_t kMessage = 64;
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr{htonl(INADDR_LOOPBACK)}, .sin_zero{}};
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  check(bind(listener, name, size) == 0 && listen(listener, 1) == 0 &&
            getsockname(listener, name, &size) == 0,
        "cannot listen");
  std::vector<std::vector<std::array<int, 2>>> shares(static_cast<std::size_t>(threads));
  for (std::size_t i = 0; i < kConnections; ++i) {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    check(connect(client, name, size) == 0, "cannot connect");
    shares[i % shares.size()].push_back({client, accept(listener, nullptr, nullptr)});
  }

  const double elapsed = on_each_thread([&](std::size_t thread) {
    std::array<char, kMessage> bytes{};
    for (Count leg = 0; leg < 2 * (count / kConnections); ++leg) {
      const auto from = static_cast<std::size_t>(leg % 2);
      for (const auto& ends : shares[thread]) {
        check(send(ends[from], bytes.data(), kMessage, 0) == kMessage, "bytes were not sent");
      }
      for (const auto& ends : shares[thread]) {
        check(recv(ends[1 - from], bytes.data(), kMessage, 0) == kMessage, "bytes were lost");
      }
    }
  });
  return each(elapsed, count);
}

struct NoRuntime {
  NoRuntime(int processors, const char* /*configuration*/) { threads = processors; }
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  return peer_main<NoRuntime>({argv, argv + argc}, {{"yield2", resume},
                                                    {"yield1k", resume},
                                                    {"foreign", ask_a_thread},
                                                    {"blocking", call_on_spinning_thread},
                                                    {"period", bare_period},
                                                    {"cancel10k", bare_throw},
                                                    {"cancel100k", bare_throw},
                                                    {"crowd1m", bare_stacks},
                                                    {"loaded_mutex", loaded_add},
                                                    {"echo", bare_echo}});
}
