// The control registers of the floating-point unit: the rounding mode, which exceptions trap, and
// whether tiny numbers are flushed to zero. std::fesetenv() does the same, a hundred times slower.
#pragma once

#include <cstdint>

namespace sinew::coro {

class FloatMode {
 public:
#if defined(__x86_64__)
  /// With SSE's flags of raised exceptions cleared, since they lie in the same register.
  [[nodiscard]] static FloatMode current() noexcept {
    constexpr std::uint32_t kRaisedFlags = 0x3F;
    FloatMode mode;
    asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(mode.sse_), "=m"(mode.x87_));
    mode.sse_ &= ~kRaisedFlags;
    return mode;
  }

  /// Writing SSE's register with the value that it has is nearly free, whereas reading it takes
  /// 5 ns on AMD's CPUs. Clearing the x87's exceptions is slow, so that register is compared first.
  [[gnu::always_inline]] void restore() const noexcept {
    std::uint16_t present = 0;
    asm volatile("ldmxcsr %1\n\tfnstcw %0" : "=m"(present) : "m"(sse_));
    if (present != x87_) [[unlikely]] {
      asm volatile("fnclex\n\tfldcw %0" : : "m"(x87_));
    }
  }

 private:
  std::uint32_t sse_;
  std::uint16_t x87_;
#elif defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP))
  [[nodiscard, gnu::always_inline]] static FloatMode current() noexcept {
    FloatMode mode;
#ifdef __aarch64__
    asm volatile("mrs %0, fpcr" : "=r"(mode.control_));
#else
    asm volatile("vmrs %0, fpscr" : "=r"(mode.control_));
#endif
    return mode;
  }

  [[gnu::always_inline]] void restore() const noexcept {
    if (current().control_ == control_) return;
#ifdef __aarch64__
    asm volatile("msr fpcr, %0" : : "r"(control_));
#else
    asm volatile("vmsr fpscr, %0" : : "r"(control_));
#endif
  }

 private:
  std::uintptr_t control_ = 0;
#else
  /// Floating point in software, as on armel, has no modes.
  [[nodiscard]] static FloatMode current() noexcept { return {}; }
  void restore() const noexcept {}
#endif
};

}  // namespace sinew::coro
