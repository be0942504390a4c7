// Memory that goes back to the system when it is no longer used.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <numeric>
#include <sinew/coroutine.hpp>
#include <sinew/hosted.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

constexpr std::size_t kDepth = 100'000;
constexpr std::size_t kBurst = 200'000;

bool is_resident(std::uintptr_t address) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  unsigned char flags = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return mincore(reinterpret_cast<void*>(address / page * page), 1, &flags) == 0 &&
         (flags & 1) != 0;
}

/// Returns the address of a page that the call has used.
[[gnu::noinline, gnu::no_sanitize_address]] std::uintptr_t go_deep() {
  std::array<char, kDepth> room;
  room.fill(1);
  asm volatile("" : : "r"(room.data()) : "memory");
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - kDepth / 2;
}

/// Calls `wait` below several pages of live data, and says whether those survived.
[[gnu::noinline, gnu::no_sanitize_address]] bool keeps_data_across(
    const std::function<void()>& wait) {
  std::array<int, 5000> data;
  std::iota(data.begin(), data.end(), 1);
  asm volatile("" : : "r"(data.data()) : "memory");
  wait();
  return std::accumulate(data.begin(), data.end(), 0) == 5000 * 5001 / 2;
}

/// Remembers where in a channel's buffer it was last put.
struct Tracked {
  Tracked() = default;
  Tracked(Tracked&& /*other*/) noexcept { place = reinterpret_cast<std::uintptr_t>(this); }
  static inline thread_local std::uintptr_t place = 0;
  long payload = 0;
};

/// Returns an address in the middle of its buffer.
std::uintptr_t fill_and_drain(Channel<Tracked>& channel) {
  std::uintptr_t place = 0;
  for (std::size_t i = 0; i < kBurst; ++i) {
    channel.try_send({});
    if (i == kBurst * 3 / 4) place = Tracked::place;
  }
  while (channel.try_recv()) {
  }
  return place;
}

/// Everything that has a peak, all at once since each takes a few seconds to be given back.
void expect_peaks_to_be_given_back(const Options& options, bool stays_busy) {
  Scheduler scheduler(options);
  Promise<> end;
  Promise<std::uintptr_t> parked;
  const Task<bool> sleeper = scheduler.spawn(
      [&] { return keeps_data_across([&] { parked.set_value(go_deep()), end.get(); }); });
  const std::uintptr_t below_parked = parked.get();
  Channel<Tracked> channel(kUnbounded);
  const std::uintptr_t in_channel = scheduler.spawn([&] { return fill_and_drain(channel); }).join();
  if (stays_busy) {
    Promise<> started;
    scheduler.go([&] {
      for (started.set_value();; sleep_for(1ms)) channel.send({}), channel.recv();
    });
    started.get();
  }
  const std::uintptr_t in_pool = scheduler.spawn({.stack_size = 512 << 10}, go_deep).join();
  const std::uintptr_t in_cache = scheduler.spawn(go_deep).join();

  for (const std::uintptr_t address : {below_parked, in_channel, in_pool, in_cache}) {
    while (is_resident(address)) std::this_thread::sleep_for(10ms);
  }
  end.set_value();
  EXPECT_TRUE(sleeper.join());
  scheduler.stop();
}

PLAIN_TEST(Reclaim, HappensByItselfWhetherIdleOrBusy) {
  // With equal sizes, a stack that one scheduler is watching could pass through the pool to
  // another's lasting task, and stay resident.
  const std::jthread idle(expect_peaks_to_be_given_back,
                          Options{.processors = 2, .stack_size = 320 << 10}, false);
  const std::jthread busy(expect_peaks_to_be_given_back,
                          Options{.processors = 2, .stack_size = 384 << 10}, true);
  expect_peaks_to_be_given_back({.virtual_time = true}, false);
}

long sleeps_of_other_threads() {
  rusage all{};
  rusage own{};
  getrusage(RUSAGE_SELF, &all);
  getrusage(RUSAGE_THREAD, &own);
  return all.ru_nvcsw - own.ru_nvcsw;
}

PLAIN_TEST(Reclaim, StopsWakingProcessorsOnceItIsDone) {
  if (kTsan || kEmulated) GTEST_SKIP() << "the process has a thread that is not the scheduler's";
  Scheduler scheduler({.processors = 2});
  scheduler.go([] { go_deep(), hang(); });
  scheduler.spawn(go_deep).join();
  for (long before = -1, quiet_spells = 0; quiet_spells < 25;) {  // more than two rounds
    std::this_thread::sleep_for(100ms);
    const long after = sleeps_of_other_threads();
    quiet_spells = std::exchange(before, after) == after ? quiet_spells + 1 : 0;
  }
  EXPECT_EQ(resources().stacks, 1U);
}

VIRTUAL_TEST(Reclaim, IsImmediateOnTrim) {
  Promise<> end;
  std::uintptr_t below_parked = 0;
  const Task<bool> sleeper =
      spawn([&] { return keeps_data_across([&] { below_parked = go_deep(), end.get(); }); });
  settle();
  const std::uintptr_t in_cache = spawn(go_deep).join();
  Channel<Tracked> channel(kUnbounded);
  const std::uintptr_t in_channel = fill_and_drain(channel);
  const std::array addresses{below_parked, in_cache, in_channel};
  EXPECT_EQ(std::ranges::count_if(addresses, is_resident), 3);
  trim();
  EXPECT_EQ(std::ranges::count_if(addresses, is_resident), 0);
  end.set_value();
  EXPECT_TRUE(sleeper.join());
}

TASK_TEST(Reclaim, HarmsNoTaskThatIsWokenAndNoChannelThatIsUsedMeanwhile) {
  std::atomic<bool> done{false};
  const PlainThread trimmer([&] {
    while (!done) trim(), std::this_thread::sleep_for(20us);
  });
  Channel<int> turns;
  in_tasks(8, [&](int i) {
    Channel<int> channel(kUnbounded);
    for (int round = 0; round < scaled(200); ++round) {
      const int count = round % 50 == 0 ? 20'000 : 3;
      for (int value = 0; value < count; ++value) channel.send(value);
      EXPECT_TRUE(keeps_data_across([&] {
        go_deep();
        if (round % 4 == 0) sleep_for(10us);
        i % 2 == 0 ? void(turns.send(0)) : void(turns.recv());
      }));
      for (int value = 0; value < count; ++value) EXPECT_EQ(channel.recv(), value);
    }
  });
  done = true;
}

VIRTUAL_TEST(Reclaim, SparesATaskThatIsParkedInsideACoroutine) {
  const Task<bool> task = spawn([] {
    return keeps_data_across(
        [] { Coroutine([](Coroutine::Suspend& /*suspend*/) { sleep_for(1s); }).resume(); });
  });
  settle();
  trim();
  EXPECT_TRUE(task.join());
}

VIRTUAL_TEST(Reclaim, SparesATaskWhoseLocalArrayIsAnotherLibrarysStack) {
  if (kAsan || kTsan) GTEST_SKIP() << "the sanitizer would have to be told of the switch";
  namespace fcontext = boost::context::detail;
  const Task<bool> task = spawn([] {
    std::array<char, 64 << 10> stack{};
    const auto body = [](fcontext::transfer_t from) {
      sleep_for(1s);
      fcontext::jump_fcontext(from.fctx, nullptr);
    };
    return keeps_data_across([&] {
      fcontext::jump_fcontext(
          fcontext::make_fcontext(stack.data() + stack.size(), stack.size(), body), nullptr);
    });
  });
  settle();
  trim();
  EXPECT_TRUE(task.join());
}

PLAIN_TEST(Reclaim, ShrinksAnInboxAfterABurst) {
  if (kAsan || kTsan) GTEST_SKIP() << "the sanitizer's heap is not the C library's";
  constexpr std::size_t kMessages = 50'000;
  const auto heap_in_use = [] {
    trim();
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  HostedScheduler scheduler;  // which reads its inbox only in run_ready()
  const std::size_t before = heap_in_use();
  for (std::size_t i = 0; i < kMessages; ++i) scheduler.go(kNothing);
  scheduler.join();
  const std::size_t at_peak = heap_in_use();
  ASSERT_GT(at_peak, before + kMessages * sizeof(void*));
  while (heap_in_use() > at_peak - kMessages * sizeof(void*)) {
    std::this_thread::sleep_for(10ms);
    scheduler.run_ready();
  }
  bool ran = false;
  scheduler.go([&] { ran = true; });
  scheduler.join();
  EXPECT_TRUE(ran);
}

}  // namespace
}  // namespace sinew::test
