// What Sinew keeps for each OS thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <sinew/coro/atomic.hpp>
#include <sinew/coro/standard.hpp>
#include <sinew/detail/module.hpp>

/// For each term of a compound condition, through which [[unlikely]] does not reach.
#define SINEW_RARELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

namespace sinew::detail {

class Processor;
class TlsBlock;
struct Waiter;

/// One thread's side of biased locking: src/platform/lock.cpp gives the protocol. A *token* names a
/// Bias and one epoch of it, and a lock is biased to the thread whose current token it holds.
struct alignas(64) Bias {
  /// The current token. Any thread may advance it, which revokes the bias of all those locks.
  std::atomic<std::uint64_t> token{0};
  /// The latest token that the thread itself has acknowledged.
  std::atomic<std::uint64_t> seen{0};
  /// The latest token that a membarrier has forced the thread to see.
  std::atomic<std::uint64_t> fenced{0};
  /// The token that the thread stores in a lock to bias it, or 0 during its probation. Only the
  /// thread itself uses this and the next.
  std::uint64_t offer = 0;
  /// How many more unbiased acquisitions its probation lasts.
  std::uint32_t probation = 0;

  [[nodiscard, gnu::always_inline]] bool has_token(std::uint64_t candidate) const noexcept {
#ifdef __x86_64__
    bool equal = false;  // in one instruction, where compilers make two of an atomic load
    asm volatile("cmpq %2, %1" : "=@cce"(equal) : "r"(candidate), "m"(token) : "memory");
    return equal;
#else
    return candidate == coro::load_tearable(token);
#endif
  }
};

/// How much one thread has been sharing locks with others.
struct Contention {
  /// Acquisitions that needed an atomic instruction.
  std::uint32_t unbiased_acquisitions = 0;
  /// Those of them in which the lock had last been held by another thread.
  std::uint32_t handovers = 0;
  /// How many pause instructions it has spent waiting for locks and mutexes that others held.
  std::uint32_t pauses = 0;
  /// The index of the Bias of the thread that it last had a lock from.
  std::uint16_t last_rival = 0;
  /// How often that has changed.
  std::uint16_t rival_changes = 0;
};

/// What a suspended Async asks of its driver: see async_promise.hpp.
enum class Request : std::uint8_t { resume, call, finish, yield, wait, wait_for_any };

struct alignas(8) ThisThread {
  /// The running task, or a plain thread's own waiter once it has needed one.
  Waiter* waiter = nullptr;
  /// Never null.
  Bias* bias;
  /// Null on a plain thread.
  Processor* processor = nullptr;
  /// The running task's, if it has thread state of its own.
  TlsBlock* tls_block = nullptr;
  /// The state of random_below().
  std::uint64_t random = 0;
  Contention contention{};
  /// Its task must take the slow way into its next wait, Waiting::arm_slowly().
  bool must_prepare_wait = false;
  /// Its task is in the middle of a wait or holds a Lock, so sinew::hook must not park it for a
  /// std::mutex. This is kept up to date only in programs that have the hooks.
  bool must_not_park = false;
  /// The latest request of an Async, and the frame or operations that it is about.
  Request request = Request::resume;
  void* request_subject = nullptr;
  /// Room for the std::exception_ptr that is on its way to the next Async.
  void* passed_error = nullptr;
};

/// A task may change threads at a switch, and a compiler may keep a thread_local's address across
/// one. So name this only in a function that is never inlined and does not use it after a switch.
extern "C" [[gnu::tls_model("initial-exec")]] constinit thread_local ThisThread sinew_this_thread;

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

/// One of its pointers, in one load instead of two.
template <class T, std::size_t Offset>
[[gnu::always_inline]] inline T* load_from_this_thread() noexcept {
  T* value = nullptr;
  asm volatile("movq sinew_this_thread@gottpoff(%%rip), %0\n\tmovq %%fs:%c1(%0), %0"
               : "=r"(value)
               : "i"(Offset)
               : "memory");
  return value;
}
[[gnu::always_inline]] inline Waiter* this_waiter() noexcept {
  return load_from_this_thread<Waiter, offsetof(ThisThread, waiter)>();
}
[[gnu::always_inline]] inline Bias& this_bias() noexcept {
  return *load_from_this_thread<Bias, offsetof(ThisThread, bias)>();
}
[[gnu::always_inline]] inline Processor* this_processor() noexcept {
  return load_from_this_thread<Processor, offsetof(ThisThread, processor)>();
}
#else
#ifdef SINEW_ARMV5
/// The thread pointer comes from a helper of the kernel's at 0xffff0fe0, which returns past the
/// variable's offset. A call of a function would make the caller save five registers.
[[gnu::always_inline]] inline ThisThread& this_thread() noexcept {
  register char* thread_pointer asm("r0");
  std::ptrdiff_t offset = 0;
  asm volatile(
      "ldr %1, 1f\n"
      "0: ldr %1, [pc, %1]\n\t"
      "add lr, pc, #4\n\t"
      "bx %2\n"
      "1: .word sinew_this_thread(gottpoff) + (. - 0b - 8)"
      : "=r"(thread_pointer), "=&r"(offset)
      : "r"(0xffff0fe0)
      : "lr");
  return *reinterpret_cast<ThisThread*>(thread_pointer + offset);
}
#else
ThisThread& this_thread() noexcept;
#endif
inline Waiter* this_waiter() noexcept { return this_thread().waiter; }
inline Bias& this_bias() noexcept { return *this_thread().bias; }
inline Processor* this_processor() noexcept { return this_thread().processor; }
#endif

/// Sets ThisThread::must_not_park for a scope in which there is no switch.
class [[nodiscard]] NoParking {
 public:
  NoParking() noexcept { this_thread().must_not_park = true; }
  NoParking(const NoParking&) = delete;
  NoParking& operator=(const NoParking&) = delete;
  ~NoParking() { this_thread().must_not_park = before_; }

 private:
  bool before_ = this_thread().must_not_park;
};

/// A number below `bound`, from a sequence that a scheduler's seed fixes.
inline std::uint32_t random_below(std::uint32_t bound) noexcept {
  std::uint64_t& state = this_thread().random;
  state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator
  return static_cast<std::uint32_t>((state >> 32) * bound >> 32);
}

}  // namespace sinew::detail
