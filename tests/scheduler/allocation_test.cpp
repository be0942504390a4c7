// A program of its own, because it replaces the allocator.
#include <array>
#include <sinew/async.hpp>

#include "helpers.hpp"
#include "support/allocator.hpp"

namespace {
std::atomic<long> allocator_calls{0};
}

bool sinew::test::on_allocation() noexcept { return ++allocator_calls, true; }

namespace sinew::test {
namespace {

constexpr const char* kWhyNot = "the allocator can be replaced only in glibc, without sanitizers";

template <class Fn>
long calls_during(Fn fn) {
  const long before = allocator_calls;
  fn();
  return allocator_calls - before;
}

/// A chain of `depth` more coroutines, each of whose frames has at least so many bytes. GCC 11
/// miscompiles a template coroutine unless its type depends on a template parameter.
template <std::size_t Bytes, class Result = int>
Async<Result> await_through(int depth) {
  std::array<char, Bytes> ballast{};
  asm volatile("" : : "r"(ballast.data()) : "memory");  // so that all of it is kept
  if (depth > 0) co_await await_through<Bytes>(depth - 1);
  co_await yielding();
  co_return ballast.back() + depth;
}

/// Uses everything that promises not to allocate. A timeout that expires is left out, because C++
/// allocates each exception.
class Workload {
 public:
  void run(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      start_tasks(), pass_messages(), use_time();
      spawn([this] { return use_coroutines(); }).join();
    }
  }

 private:
  void start_tasks() {
    WaitGroup group(20);
    for (int i = 0; i < 20; ++i) {
      go({.name = "a name too long for a short string", .priority = 100 + i}, [&] {
        void* const block = slab_.allocate();
        {
          const std::lock_guard guard(mutex_);
          yield();
        }
        slab_.deallocate(block);
        group.done();
      });
    }
    group.wait();
    spawn([large = std::array<int, 200>{}] { return large[0]; }).join();
  }

  void pass_messages() {
    Promise<int> promise;
    Scope scope;
    scope.go([&] { direct_.send(1), buffered_.send(2), unbounded_.send(3), promise.set_value(4); });
    select(on(direct_.receiving(), [] {}), on(after(1h), [] {}));
    selector_.on(buffered_.receiving(), [] {}).on(after(1h), [] {}).wait();
    with_timeout(1h, [&] { unbounded_.recv(), promise.get(); });
  }

  void use_time() {
    Event::Waiting called = event_.waiting();
    timer_.start(1us);
    wait(called);
    sleep_for(1us);
  }

  Async<> use_coroutines() {
    Scope scope;
    for (int depth = 0; depth < 5; ++depth) {
      scope.go([this, depth]() -> Async<> {
        const int sum = co_await await_through<16>(depth);
        co_await direct_.sending(sum);
      });
    }
    for (int child = 0; child < 4; ++child) co_await within(1h, direct_.receiving());
    co_await selecting(on(direct_.receiving(), kNothing), on(after(1h), kNothing));
    co_await shielded(spawn(await_through<16>, 1).joining());
    co_await joined(scope);
  }

  Mutex mutex_;
  std::array<std::byte, Slab::buffer_size(8, 3)> buffer_{};
  Slab slab_{buffer_, 8};
  Channel<int> direct_;
  Channel<int> buffered_{4};
  Channel<int> unbounded_{kUnbounded};
  Selector selector_;
  Event event_{[] {}};
  Timer timer_{event_};
};

PLAIN_TEST(Allocation, IsCounted) {
  if (!kAllocatorIsReplaced) GTEST_SKIP() << kWhyNot;
  EXPECT_EQ(calls_during([] { operator delete(operator new(1)); }), 1);
  constexpr std::align_val_t kAlignment{64};
  EXPECT_EQ(calls_during([] { operator delete(operator new(1, kAlignment), kAlignment); }), 1);
}

VIRTUAL_TEST(Allocation, EndsAfterAShortWarmUp) {
  if (!kAllocatorIsReplaced) GTEST_SKIP() << kWhyNot;
  Workload workload;
  workload.run(50);
  EXPECT_EQ(calls_during([&] { workload.run(1000); }), 0);
}

// With several processors the pools are warm only once each has met its peak, which chance decides.
TASK_TEST(Allocation, EndsOnceEveryProcessorIsWarm) {
  if (!kAllocatorIsReplaced) GTEST_SKIP() << kWhyNot;
  Workload workload;
  long calls = 1;
  for (int spell = 0; spell < 100 && calls > 0; ++spell) {
    calls = calls_during([&] { workload.run(300); });
  }
  EXPECT_EQ(calls, 0);
}

VIRTUAL_TEST(Allocation, IsNotNeededByAFrameUpToTheLargestBlock) {
  if (!kAllocatorIsReplaced) GTEST_SKIP() << kWhyNot;
  constexpr std::size_t kLargest = detail::block_size(detail::kDoublingClasses - 1);
  constexpr std::size_t kRestOfFrame = 256;
  const auto calls_once_warm = [](Async<int> (*coroutine)(int)) {
    const auto use = [&] {
      for (int round = 0; round < 100; ++round) spawn(coroutine, 3).join();
    };
    use();
    return calls_during(use);
  };
  EXPECT_EQ(calls_once_warm(await_through<300>), 0);
  EXPECT_EQ(calls_once_warm(await_through<600>), 0);
  EXPECT_EQ(calls_once_warm(await_through<8000>), 0);
  EXPECT_EQ(calls_once_warm(await_through<kLargest - kRestOfFrame>), 0);
  EXPECT_EQ(calls_once_warm(await_through<kLargest>), 400) << "one for each larger frame";
}

VIRTUAL_TEST(Allocation, IsNeverNeededByAnEvent) {
  if (!kAllocatorIsReplaced) GTEST_SKIP() << kWhyNot;
  const auto use = [] {
    Event event([] {});
    event.post(), event.cancel(), event.post(), event.wait();
  };
  use();  // the scheduler makes what it calls events on
  EXPECT_EQ(calls_during(use), 0);
}

VIRTUAL_TEST(Allocation, IsNotNeededByCallbacksThatWait) {
  if (!kAllocatorIsReplaced) GTEST_SKIP() << kWhyNot;
  Event event([] { sleep_for(1ms); });
  const auto use = [&] {
    for (int round = 0; round < 100; ++round) event.post(), event.wait();
  };
  use();
  EXPECT_EQ(calls_during(use), 0);
}

PLAIN_TEST(Allocation, IsNotNeededByAChannelWhoseBurstsGoOn) {
  if (!kAllocatorIsReplaced) GTEST_SKIP() << kWhyNot;
  run({.processors = 1}, [] {
    Channel<std::array<char, 256>> channel(kUnbounded);
    const auto burst_for = [&](Duration length) {
      for (const TimePoint end = now() + length; now() < end; sleep_for(20ms)) {
        for (int i = 0; i < 1000; ++i) channel.send({});
        while (channel.try_recv()) {
        }
      }
    };
    burst_for(50ms);
    EXPECT_EQ(calls_during([&] { burst_for(2500ms); }), 0);  // two looks at the channel
  });
}

}  // namespace
}  // namespace sinew::test
