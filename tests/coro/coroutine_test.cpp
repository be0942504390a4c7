#include <cerrno>
#include <cfenv>
#include <memory>
#include <ranges>
#include <sinew/coroutine.hpp>
#include <sinew/generator.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

PLAIN_TEST(Coroutine, RunsOnlyWhileResumed) {
  std::string trace;
  Coroutine coroutine([&](auto& suspend) {
    trace += 'a';
    suspend();
    trace += 'b';
  });
  EXPECT_EQ(trace, "");
  EXPECT_TRUE(coroutine.resume());
  EXPECT_EQ(trace, "a");
  EXPECT_FALSE(coroutine.done());
  EXPECT_FALSE(coroutine.resume());
  EXPECT_EQ(trace, "ab");
  EXPECT_TRUE(coroutine.done());
}

PLAIN_TEST(Coroutine, ReturnsToWhicheverCoroutineResumedIt) {
  std::string trace;
  Coroutine inner([&](auto& suspend) {
    for (trace += '1';; trace += '2') suspend();
  });
  Coroutine outer([&](auto& suspend) {
    inner.resume();
    trace += 'a';
    suspend();
    inner.resume();
    trace += 'b';
  });
  outer.resume();
  inner.resume();
  trace += '-';
  outer.resume();
  EXPECT_EQ(trace, "1a2-2b");
}

PLAIN_TEST(Coroutine, RethrowsWhatEscapesItsBodyAndEnds) {
  Coroutine coroutine([](auto& suspend) {
    suspend();
    throw std::runtime_error("from the body");
  });
  coroutine.resume();
  EXPECT_EQ(error_of([&] { coroutine.resume(); }), "from the body");
  EXPECT_TRUE(coroutine.done());
}

PLAIN_TEST(Coroutine, RefusesToResumeWhileRunningOrOnceEnded) {
  Coroutine* self = nullptr;
  Coroutine coroutine([&](auto& /*suspend*/) { self->resume(); });
  self = &coroutine;
  EXPECT_CONTAINS(error_of<std::logic_error>([&] { coroutine.resume(); }), "is running");
  EXPECT_CONTAINS(error_of<std::logic_error>([&] { coroutine.resume(); }), "has ended");
}

PLAIN_TEST(Coroutine, DestroyedBeforeItStartsNeverRuns) {
  const auto captured = std::make_shared<bool>(false);
  {
    const Coroutine coroutine([captured](auto& /*suspend*/) { *captured = true; });
  }
  EXPECT_FALSE(*captured);
  EXPECT_EQ(captured.use_count(), 1);
}

PLAIN_TEST(Coroutine, DestroyedWhileSuspendedUnwindsDespiteCatchAll) {
  int swallowed = 0;
  int in_flight = -1;
  {
    Coroutine coroutine([&](auto& suspend) {
      const Finally guard([&] {
        suspend();  // neither throws nor suspends while unwinding
        in_flight = std::uncaught_exceptions();
      });
      while (swallowed < 3) {
        try {
          suspend();
        } catch (...) {
          ++swallowed;
        }
      }
      suspend();
      ADD_FAILURE() << "it went on after being destroyed";
    });
    coroutine.resume();
  }
  EXPECT_EQ(swallowed, 3);
  EXPECT_EQ(in_flight, 1);
  EXPECT_EQ(std::uncaught_exceptions(), 0);
}

PLAIN_TEST(Coroutine, UnwindsWhileItsOwnerIsUnwinding) {
  int in_flight = -1;
  const auto owner = [&] {
    Coroutine coroutine([&](auto& suspend) {
      const Finally guard([&] { in_flight = std::uncaught_exceptions(); });
      suspend();
    });
    coroutine.resume();
    throw std::runtime_error("owner");
  };
  EXPECT_EQ(error_of(owner), "owner");
  EXPECT_EQ(in_flight, 1);
}

PLAIN_TEST(Coroutine, MovesWhileSuspendedAndUnwindsWhatItReplaces) {
  std::string trace;
  const auto start = [&](char name) {
    Coroutine coroutine([&trace, name](auto& suspend) {
      const Finally guard([&] { trace += name; });
      suspend();
      trace += '+';
    });
    coroutine.resume();
    return coroutine;
  };
  Coroutine kept = start('a');
  kept = start('b');
  EXPECT_FALSE(kept.resume());
  EXPECT_EQ(trace, "a+b");
}

PLAIN_TEST(Coroutine, KeepsItsOwnErrnoOnEveryThread) {
  Coroutine coroutine([](auto& suspend) {
    for (errno = 1000;; ++errno) {
      const int before = errno;
      suspend();
      EXPECT_EQ(errno, before);
    }
  });
  const auto resume = [&] {
    errno = EDOM;
    coroutine.resume();
    EXPECT_EQ(errno, EDOM);
  };
  for (int i = 0; i < 4; ++i) {
    resume();
    std::thread(resume).join();
  }
}

PLAIN_TEST(Coroutine, KeepsItsOwnCaughtException) {
  const auto suspended_in_handler = [](const char* message) {
    Coroutine coroutine([message](auto& suspend) {
      try {
        throw std::runtime_error(message);
      } catch (...) {
        suspend();
        throw;
      }
    });
    coroutine.resume();
    return coroutine;
  };
  Coroutine first = suspended_in_handler("first");
  Coroutine second = suspended_in_handler("second");
  EXPECT_FALSE(std::current_exception());
  EXPECT_EQ(error_of([&] { first.resume(); }), "first");
  std::thread([&] { EXPECT_EQ(error_of([&] { second.resume(); }), "second"); }).join();
}

PLAIN_TEST(Coroutine, MaySuspendWhileUnwinding) {
  Coroutine coroutine([](auto& suspend) {
    const Finally guard([&] {
      suspend();
      EXPECT_EQ(std::uncaught_exceptions(), 1);
    });
    throw std::runtime_error("in flight");
  });
  coroutine.resume();
  EXPECT_EQ(std::uncaught_exceptions(), 0);
  std::thread([&] { EXPECT_EQ(error_of([&] { coroutine.resume(); }), "in flight"); }).join();
}

#if defined(__x86_64__)  // elsewhere Boost.Context leaves the control register to the thread
PLAIN_TEST(Coroutine, KeepsItsOwnRoundingMode) {
  Coroutine coroutine([](auto& suspend) {
    std::fesetround(FE_UPWARD);
    suspend();
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
  });
  while (coroutine.resume()) EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}
#endif

static_assert(std::ranges::input_range<Generator<int>>);

void visit_in_order(int low, int high, const Generator<int>::Yield& yield) {
  if (low == high) return;
  const int middle = (low + high) / 2;
  visit_in_order(low, middle, yield);
  yield(middle);
  visit_in_order(middle + 1, high, yield);
}

Generator<int> range(int low, int high) {
  return Generator<int>([=](auto& yield) { visit_in_order(low, high, yield); });
}

PLAIN_TEST(Generator, YieldsFromAnyDepth) {
  for (const int count : {0, 1, 100}) {
    int expected = 0;
    for (const int value : range(0, count)) EXPECT_EQ(value, expected++);
    EXPECT_EQ(expected, count);
  }
}

PLAIN_TEST(Generator, RunsOnlyAsFarAsIsReadAndUnwindsWhenDropped) {
  std::string trace;
  {
    Generator<char> letters([&](auto& yield) {
      const Finally guard([&] { trace += '.'; });
      for (char letter = 'a';; ++letter) yield((trace += letter).back());
    });
    EXPECT_EQ(trace, "");
    EXPECT_EQ(letters.next(), 'a');
    EXPECT_EQ(letters.next(), 'b');
  }
  EXPECT_EQ(trace, "ab.");
}

PLAIN_TEST(Generator, GoesOnFromTheFirstUnreadValueAfterAMove) {
  Generator<int> source = range(0, 3);
  EXPECT_EQ(source.next(), 0);
  Generator<int> numbers = range(7, 9);
  EXPECT_EQ(numbers.next(), 7);
  numbers = std::move(source);
  std::vector<int> rest;
  for (const int value : numbers) rest.push_back(value);
  EXPECT_EQ(rest, (std::vector{1, 2}));
  EXPECT_FALSE(numbers.next());
  EXPECT_TRUE(numbers.begin() == numbers.end());
}

PLAIN_TEST(Generator, PassesMoveOnlyValuesThroughAPipeline) {
  Generator<std::unique_ptr<int>> squares([source = range(1, 4)](auto& yield) mutable {
    for (const int value : source) yield(std::make_unique<int>(value * value));
  });
  int sum = 0;
  for (std::unique_ptr<int>& square : squares) sum += *std::exchange(square, nullptr);
  EXPECT_EQ(sum, 14);
}

PLAIN_TEST(Generator, RethrowsToItsReaderAndEnds) {
  Generator<int> numbers([](auto& yield) {
    yield(1);
    throw std::runtime_error("no more");
  });
  EXPECT_EQ(numbers.next(), 1);
  EXPECT_EQ(error_of([&] { return numbers.next(); }), "no more");
  EXPECT_FALSE(numbers.next());
}

}  // namespace
}  // namespace sinew::test
