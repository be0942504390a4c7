// What the bare mechanisms cost, with no scheduler.

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <boost/context/fiber.hpp>
#include <condition_variable>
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

int threads = 1;

/// The four system calls of an echo over each of 64 connections, in an order in which none has to
/// wait. No program that uses the kernel's TCP does less.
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

  const auto serve = [&](const std::vector<std::array<int, 2>>& share) {
    std::array<char, kMessage> bytes{};
    for (Count leg = 0; leg < 2 * (count / kConnections); ++leg) {
      const auto from = static_cast<std::size_t>(leg % 2);
      for (const auto& ends : share) {
        check(send(ends[from], bytes.data(), kMessage, 0) == kMessage &&
                  recv(ends[1 - from], bytes.data(), kMessage, 0) == kMessage,
              "bytes were lost");
      }
    }
  };
  const auto start = Clock::now();
  std::vector<std::jthread> crew;
  crew.reserve(shares.size());
  for (const auto& share : shares) crew.emplace_back(serve, std::cref(share));
  crew.clear();
  return each(nanoseconds_since(start), count);
}

struct NoRuntime {
  NoRuntime(int processors, const char* /*configuration*/) { threads = processors; }
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  return peer_main<NoRuntime>(
      {argv, argv + argc},
      {{"yield2", resume}, {"yield1k", resume}, {"foreign", ask_a_thread}, {"echo", bare_echo}});
}
