// Small programs such as a user might write, for the tools to examine:  specimen NAME [faulty]
#include <atomic>
#include <cstdio>
#include <memory>
#include <sinew/channel.hpp>
#include <sinew/dump.hpp>
#include <sinew/generator.hpp>
#include <sinew/promise.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/scope.hpp>
#include <string_view>
#include <thread>

namespace {

using namespace sinew;

bool is_faulty = false;

void expect(bool condition) {
  if (!condition) throw std::logic_error("the specimen itself went wrong");
}

/// Leaves stacks in the pool on which frames have been written, unwound and abandoned.
void wear_in_stacks() {
  Scope scope;
  for (int count = 0; count < 8; ++count) {
    scope.go([] {
      std::array<volatile char, 2048> used{};
      try {
        yield();
        throw std::runtime_error("caught at once");
      } catch (const std::runtime_error&) {
        used[0] = 1;
        yield();
      }
    });
  }
}

/// Runs `fn` on a used stack, in a task that has waited.
void in_a_task(void (*fn)()) {
  run({.processors = 2}, [fn] {
    wear_in_stacks();
    spawn([fn] {
      yield();
      fn();
    }).join();
  });
}

/// Keeps the compiler from seeing the faults, and so from warning of them or removing them.
volatile char* hidden(char* address) {
  char* volatile copy = address;
  return copy;
}

void fill(char* start, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) *hidden(start + index) = 1;
}

void read_uninitialised() {
  // Valgrind forgets the 128 bytes below the stack pointer at each call and return, but not at a
  // switch. So the byte that is read lies deeper than that.
  std::array<char, 256> bytes;
  fill(bytes.data(), is_faulty ? 15 : 16);
  yield();
  if (*hidden(&bytes[15]) == 7) std::puts("seven");
}

void overrun_the_heap() {
  const auto bytes = std::make_unique<std::array<char, 16>>();
  yield();
  fill(bytes->data(), is_faulty ? 17 : 16);
}

void overrun_the_stack() {
  std::array<char, 16> bytes{};
  yield();
  fill(bytes.data(), is_faulty ? 17 : 16);
}

/// The steps are relaxed, so they fix the order of the writes without making it safe.
void race() {
  std::atomic<int> step{0};
  const auto take_step = [&](int number) {
    while (step.load(std::memory_order_relaxed) != number - 1) std::this_thread::yield();
    step.store(number, std::memory_order_relaxed);
  };
  std::array<char, 1> shared{};
  Channel<bool> turn(1);
  Scope scope;
  scope.go({.processor = 0}, [&] {
    take_step(2);
    fill(shared.data(), 1);
    if (!is_faulty) turn.send(true);
    take_step(3);
    take_step(6);
  });
  scope.go({.processor = 1}, [&] {
    take_step(1);
    take_step(4);
    if (!is_faulty) turn.recv();
    fill(shared.data(), 1);
    take_step(5);
  });
}

/// Each keeps a count on its own stack, and reads the other's. Stacks come from one mapping.
void ping_pong() {
  constexpr int kStrokes = 200;
  std::array<Channel<const int*>, 2> sides;
  const auto play = [&](std::size_t side) {
    for (int stroke = 0; stroke < kStrokes; ++stroke) {
      if (side == 0) sides[1].send(&stroke);
      const int* const theirs = sides[side].recv().value_or(nullptr);
      expect(theirs != nullptr && std::abs(theirs - &stroke) < (1 << 18));
      if (side == 1) expect(*theirs == stroke);
      if (side == 1) sides[0].send(&stroke);
      if (stroke == kStrokes / 2) expect(describe_tasks().find("backtrace") != std::string::npos);
    }
  };
  run({.processors = 1}, [&] {
    Scope scope;
    scope.go(play, 0);
    scope.go(play, 1);
  });
}

Generator<std::string> countdown(int depth) {
  return Generator<std::string>([depth](auto& yield) {
    yield(std::string(40, 'x'));
    if (depth == 0) throw std::range_error("lift-off");
    for (std::string& text : countdown(depth - 1)) yield(std::move(text));
  });
}

/// Nested ones that are dropped half way, that throw, and that are resumed by another thread.
void generators() {
  for (std::size_t wanted = 0; wanted < 8; ++wanted) {
    Generator<std::string> texts = countdown(4);
    const auto read = [&] { expect(texts.next() == std::string(40, 'x')); };
    std::thread(read).join();
    try {
      for (std::size_t count = 0; count < wanted; ++count) read();
      expect(wanted < 5);
    } catch (const std::range_error&) {
      expect(wanted >= 5);
    }
  }
}

/// One thread reads an error, and another, which knows nothing of that, frees it.
void share_an_error() {
  auto promise = std::make_unique<Promise<>>();
  promise->set_error(std::make_exception_ptr(std::range_error(std::string(40, 'x'))));
  Promise<> has_caught;
  std::atomic<bool> has_read{false};
  const std::jthread reader([&] {
    try {
      promise->get();
    } catch (const std::exception& error) {
      has_caught.set_value();
      expect(std::string(error.what()).size() == 40);
    }
    has_read.store(true, std::memory_order_relaxed);
  });
  has_caught.get();
  while (!has_read.load(std::memory_order_relaxed)) std::this_thread::yield();
  promise.reset();
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = count > 1 ? arguments[1] : "";
  is_faulty = count > 2;
  if (name == "uninitialised") {
    in_a_task(read_uninitialised);
  } else if (name == "heap") {
    in_a_task(overrun_the_heap);
  } else if (name == "stack") {
    in_a_task(overrun_the_stack);
  } else if (name == "race") {
    in_a_task(race);
  } else if (name == "ping-pong") {
    ping_pong();
  } else if (name == "generators") {
    generators();
  } else if (name == "errors") {
    share_an_error();
  } else {
    return 2;
  }
}
