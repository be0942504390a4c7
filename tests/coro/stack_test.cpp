#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <sinew/coroutine.hpp>
#include <thread>
#include <vector>

#include "support/child.hpp"
#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

using coro::Stack;

enum class Page : std::uint8_t { unmapped, mapped, resident };

Page page_at(std::byte* address) {
  const auto page = static_cast<std::size_t>(getpagesize());
  unsigned char resident = 0;
  std::byte* const start = address - reinterpret_cast<std::uintptr_t>(address) % page;
  if (mincore(start, page, &resident) != 0) return Page::unmapped;
  return (resident & 1) != 0 ? Page::resident : Page::mapped;
}

bool takes_memory(std::byte* address) { return page_at(address) == Page::resident; }

void age_pool_fully() {
  while (coro::age_stacks() != coro::Ageing::finished) {
  }
}

PLAIN_TEST(Stack, HasAllTheBytesAskedForAndSharesNone) {
  for (const std::size_t size :
       {coro::kMinStackSize, coro::kMinStackSize + 1, std::size_t{99999}}) {
    std::vector<Stack> stacks(70);  // more than one mapping holds
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      stacks[i] = Stack(size);
      ASSERT_LE(stacks[i].bottom() + size, stacks[i].top());
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(stacks[i].top()) % 16, 0U);
      std::memset(stacks[i].top() - size, static_cast<int>(i), size);
    }
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      EXPECT_EQ(stacks[i].top()[-1], static_cast<std::byte>(i));
      EXPECT_EQ(*(stacks[i].top() - size), static_cast<std::byte>(i));
    }
  }
}

PLAIN_TEST(Stack, RefusesASizeOutsideItsLimits) {
  const auto refusal = [](std::size_t size) {
    return error_of<std::invalid_argument>([=] { Coroutine([](auto& /*suspend*/) {}, size); });
  };
  EXPECT_CONTAINS(refusal(0), "too small");
  EXPECT_CONTAINS(refusal(coro::kMinStackSize - 1), "from 16 KiB to 1 GiB");
  EXPECT_CONTAINS(refusal(coro::kMaxStackSize + 1), "too large");
  EXPECT_CONTAINS(refusal(SIZE_MAX), "too large");
}

PLAIN_TEST(Stack, IsCountedWhileOwnedAndThenReused) {
  const std::size_t before = coro::stacks_in_use();
  Stack first(coro::kDefaultStackSize);
  std::byte* const top = first.top();
  Stack second = std::move(first);
  EXPECT_EQ(coro::stacks_in_use(), before + 1);
  second = {};
  EXPECT_FALSE(second);
  EXPECT_EQ(coro::stacks_in_use(), before);
  EXPECT_EQ(Stack(coro::kDefaultStackSize).top(), top);
}

PLAIN_TEST(Stack, TakesMemoryOnlyWhereTouchedAndGivesItBackWhenTrimmed) {
  const Stack neighbour(coro::kDefaultStackSize);
  neighbour.top()[-1] = std::byte{7};
  Stack stack(coro::kDefaultStackSize);
  std::byte* const used = stack.top() - 1;
  *used = std::byte{1};
  EXPECT_TRUE(takes_memory(used));
  EXPECT_FALSE(takes_memory(stack.bottom()));
  stack = {};
  coro::trim_stacks();
  EXPECT_FALSE(takes_memory(used));
  EXPECT_EQ(neighbour.top()[-1], std::byte{7});
}

PLAIN_TEST(Stack, OfABurstKeepsItsMemoryOnlyWhileThePoolIsAged) {
  if (sizeof(void*) < 8 || kTsan || getpagesize() > 4096) GTEST_SKIP() << "needs too much memory";
  constexpr long kAlwaysKept = 2048;
  std::vector<Stack> stacks(2 * kAlwaysKept);
  std::vector<std::byte*> tops;
  const auto burst = [&] {
    tops.clear();
    for (Stack& stack : stacks) {
      stack = Stack(coro::kDefaultStackSize);
      *tops.emplace_back(stack.top() - 1) = std::byte{1};
    }
  };
  const auto kept = [&] { return std::ranges::count_if(tops, takes_memory); };
  coro::trim_stacks();
  burst();
  for (Stack& stack : stacks) stack = {};
  EXPECT_LE(kept(), kAlwaysKept);

  burst();
  Stack::release_all(stacks, /*ages_pool=*/true);
  EXPECT_EQ(kept(), 2 * kAlwaysKept);
  const std::size_t guarded = coro::guard_supply() == coro::GuardSupply::ample ? stacks.size() : 0;
  EXPECT_EQ(Stack::take_warm(coro::kDefaultStackSize, stacks), guarded);
  Stack::release_all(std::span(stacks).first(guarded), /*ages_pool=*/true);
  coro::stop_ageing_stacks();
  EXPECT_LE(kept(), kAlwaysKept);

  burst();
  Stack::release_all(stacks, /*ages_pool=*/true);
  age_pool_fully();
  EXPECT_EQ(kept(), 0);
  coro::trim_stacks();
}

PLAIN_TEST(Stack, OfACrowdThatEndsSlowlyGivesItsAddressSpaceBack) {
  if (sizeof(void*) < 8 || kTsan || kEmulated) GTEST_SKIP() << "needs too much address space";
  constexpr std::size_t kSize = std::size_t{4} << 20;
  constexpr long kAlwaysKept = 128;
  std::vector<Stack> stacks(4 * kAlwaysKept);
  std::vector<std::byte*> tops;
  tops.reserve(stacks.size());
  for (Stack& stack : stacks) tops.push_back((stack = Stack(kSize)).top() - 1);
  for (Stack& stack : stacks) {
    Stack::release_all({&stack, 1}, /*ages_pool=*/true);
    age_pool_fully();
  }
  const auto is_mapped = [](std::byte* top) { return page_at(top) != Page::unmapped; };
  EXPECT_LE(std::ranges::count_if(tops, is_mapped), kAlwaysKept);
  coro::trim_stacks();
}

PLAIN_TEST(Stack, GoesBackToThePoolAsItsCoroutineEnds) {
  const std::size_t before = coro::stacks_in_use();
  Coroutine coroutine([](auto& /*suspend*/) {});
  coroutine.resume();
  EXPECT_EQ(coro::stacks_in_use(), before);
}

PLAIN_TEST(Stack, BelongsToOneThreadAtATime) {
  const auto churn = [](std::byte mark) {
    std::vector<Stack> stacks(20);
    for (int round = 0; round < scaled(100); ++round) {
      for (Stack& stack : stacks) (stack = Stack(coro::kMinStackSize)).top()[-1] = mark;
      if (round % 8 == 0) coro::trim_stacks();
      for (const Stack& stack : stacks) ASSERT_EQ(stack.top()[-1], mark);
    }
  };
  const std::jthread first(churn, std::byte{1});
  const std::jthread second(churn, std::byte{2});
  churn(std::byte{3});
}

void expect_guards(const std::string& disabled) {
  for (const char* fault : {"first-byte", "last-byte", "new-coroutine", "resumed-coroutine",
                            "huge-frame", "trimmed", "new-task", "resumed-task", "woken-task",
                            "used-stack", "coroutine-in-task", "many-stacks"}) {
    // So many stacks are too much for a 32-bit address space, and take seconds under TSan.
    if ((sizeof(void*) < 8 || kTsan) && std::string_view(fault) == "many-stacks") continue;
    const ChildResult result = run_child(
        {STACK_FAULTS, fault}, {.environment = {"SINEW_DISABLE=" + disabled, kNoSleepAtExit}});
    EXPECT_EQ(result.out, "guarded") << fault << ": " << result;
  }
}

PLAIN_TEST(Guard, StopsEveryOverflow) { expect_guards(""); }
PLAIN_TEST(Guard, StopsEveryOverflowWithoutMarkers) { expect_guards("guard-markers"); }
PLAIN_TEST(Guard, StopsEveryOverflowWithoutLastingGuards) { expect_guards("lasting-guards"); }

PLAIN_TEST(Guard, ATaskThatCannotGetAStackFailsWithTheCause) {
  if (kAsan || kTsan) GTEST_SKIP() << "sanitizers cannot run in a limited address space";
  const ChildResult result = run_child({STACK_FAULTS, "no-room"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_CONTAINS(result.out, "ulimit -v");
  EXPECT_CONTAINS(result.out, "the next task runs");
}

PLAIN_TEST(Sanitizer, StillFindsAnOverrunInATask) {
  if (!kAsan) GTEST_SKIP() << "needs AddressSanitizer";
  EXPECT_CONTAINS(run_child({STACK_FAULTS, "overrun"}).err, "stack-buffer-overflow");
}

PLAIN_TEST(Sanitizer, StillFindsARaceBetweenTasks) {
  if (!kTsan) GTEST_SKIP() << "needs ThreadSanitizer";
  EXPECT_CONTAINS(run_child({STACK_FAULTS, "race"}).err, "data race");
}

}  // namespace
}  // namespace sinew::test
