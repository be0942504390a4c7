// What Sinew keeps for each OS thread.
#pragma once

#include <atomic>
#include <cstdint>

namespace sinew::detail {

class Processor;
struct Waiter;

/// What a lock is biased to: see lock.hpp. A token names a Bias and an epoch of it.
struct alignas(64) Bias {
  /// Locks that hold this token belong to the thread. Anyone may advance it to end that.
  std::atomic<std::uint64_t> token{0};
  /// The latest token that the thread itself has seen.
  std::atomic<std::uint64_t> seen{0};
  /// The latest token that a membarrier has made the thread see.
  std::atomic<std::uint64_t> fenced{0};
  /// The token that the thread gives to new locks; 0 while it may bias none. Its own to change.
  std::uint64_t offer = 0;
  /// Unbiased acquisitions to go before `offer` is renewed.
  std::uint32_t probation = 0;
};

struct ThisThread {
  Waiter* waiter;        // the running task, or a plain thread's own waiter once it has needed one
  Bias* bias;            // never null
  Processor* processor;  // null on a plain thread
  std::uint64_t random;
};

/// The calling thread's, also just after a switch: the compiler cannot cache this address as it
/// does that of a thread_local.
#ifdef __x86_64__
[[gnu::always_inline]] inline ThisThread& this_thread() noexcept {
  ThisThread* address = nullptr;
  asm volatile("movq %%fs:0, %0\n\taddq sinew_this_thread@gottpoff(%%rip), %0"
               : "=r"(address)
               :
               : "cc");
  return *address;
}
#else
ThisThread& this_thread() noexcept;
#endif

/// A number below `bound`, from a sequence that a scheduler's seed fixes.
inline std::uint32_t random_below(std::uint32_t bound) noexcept {
  std::uint64_t& state = this_thread().random;
  state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator
  return static_cast<std::uint32_t>((state >> 32) * bound >> 32);
}

}  // namespace sinew::detail
