// A program whose operator new takes a mutex, which a thread often holds for a long time. The
// scheduler allocates while it holds locks of its own, so a task that parked there would hang it.
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <sinew/sinew.hpp>
#include <thread>

namespace {
constinit std::mutex heap_mutex;
}

void* operator new(std::size_t size) {
  const std::lock_guard guard(heap_mutex);
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}

int main() {
  const std::jthread hog([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); usleep(100)) {
      const std::lock_guard guard(heap_mutex);
      usleep(2000);
    }
  });
  constexpr int kSenders = 4;
  constexpr int kEach = 100;
  bool lost_any = false;
  sinew::run({.processors = 1}, [&] {
    for (int round = 0; round < 20; ++round) {
      sinew::Channel<int> growing(sinew::kUnbounded);
      sinew::Scope scope;
      for (int sender = 0; sender < kSenders; ++sender) {
        scope.go([&] {
          usleep(300);
          for (int value = 0; value < kEach; ++value) growing.send(value);
        });
      }
      scope.join();
      lost_any = lost_any || growing.size() != std::size_t{kSenders} * kEach;
    }
  });
  return lost_any ? 1 : 0;
}
