// What the bare mechanisms cost, with no scheduler.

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

struct NoRuntime {
  NoRuntime(int /*processors*/, const char* /*configuration*/) {}
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  return peer_main<NoRuntime>({argv, argv + argc},
                              {{"yield2", resume}, {"yield1k", resume}, {"foreign", ask_a_thread}});
}
