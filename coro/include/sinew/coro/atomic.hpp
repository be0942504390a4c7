// Atomic loads and stores for the paths of a switch. They differ from the standard's only on ARMv5.
//
// That processor has no barrier instruction and no 64-bit atomics, so a compiler calls libgcc and
// libatomic, which in turn call helpers that Linux maps into every process (see the kernel's
// kernel_user_helpers document). That takes 7 instructions for a barrier, and about 50 for a load
// of 64 bits. Without this file, a yield there takes nearly three times the instructions.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <sinew/coro/standard.hpp>

#if defined(__arm__) && __ARM_ARCH == 5 && defined(__ARM_FEATURE_DSP) && !defined(__thumb__)
#define SINEW_ARMV5
#endif

namespace sinew::coro {

#ifdef SINEW_ARMV5

/// The kernel's helper only returns on an ARMv5, and is a real barrier if the program runs on a
/// later processor with several cores. It changes no register, so a caller has none to save.
[[gnu::always_inline]] inline void memory_barrier() noexcept {
  asm volatile("blx %0" : : "r"(0xffff0fa0) : "lr", "memory");
}

/// A std::atomic of at most a word, whose loads and stores call the kernel's barrier directly.
template <class T>
struct Atomic : std::atomic<T> {
  using std::atomic<T>::atomic;
  using std::atomic<T>::operator=;

  [[nodiscard, gnu::always_inline]] T load(
      std::memory_order order = std::memory_order_seq_cst) const noexcept {
    const T value = std::atomic<T>::load(std::memory_order_relaxed);
    if (order != std::memory_order_relaxed) memory_barrier();
    return value;
  }
  [[gnu::always_inline]] void store(T value,
                                    std::memory_order order = std::memory_order_seq_cst) noexcept {
    if (order != std::memory_order_relaxed) memory_barrier();
    std::atomic<T>::store(value, std::memory_order_relaxed);
    if (order == std::memory_order_seq_cst) memory_barrier();
  }
};

#else

template <class T>
using Atomic = std::atomic<T>;

#endif

/// A relaxed load that may be *torn*: during a store on another core, it may give one half of the
/// old value and one half of the new. It is a single instruction, so a thread that is preempted
/// cannot tear it, and each half is read once.
template <class T>
[[nodiscard, gnu::always_inline]] inline T load_tearable(const std::atomic<T>& source) noexcept {
#ifdef SINEW_ARMV5
  if constexpr (sizeof(T) == sizeof(std::uint64_t)) {
    using Bits [[gnu::may_alias]] = std::uint64_t;
    std::uint64_t bits = 0;
    asm volatile("ldrd %0, %H0, %1" : "=r"(bits) : "m"(reinterpret_cast<const Bits&>(source)));
    return std::bit_cast<T>(bits);
  }
#endif
  return source.load(std::memory_order_relaxed);
}

/// A relaxed store, for a caller that no other store can race with. Readers never see it torn.
template <class T>
[[gnu::always_inline]] inline void store_alone(std::atomic<T>& target, T value) noexcept {
#ifdef SINEW_ARMV5
  if constexpr (sizeof(T) == sizeof(std::uint64_t) && std::endian::native == std::endian::little) {
    using Half [[gnu::may_alias]] = std::uint32_t;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    auto* const halves = reinterpret_cast<volatile Half*>(&target);
    if (halves[1] == bits >> 32) [[likely]] {
      halves[0] = static_cast<std::uint32_t>(bits);
      return;
    }
  }
#endif
  target.store(value, std::memory_order_relaxed);
}

}  // namespace sinew::coro
