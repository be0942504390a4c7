// The lock inside every primitive, for those who write operations of their own. Tasks that guard
// their own data want Mutex instead.
//
// An atomic read-modify-write costs as much as a context switch, and most locks are taken by one
// processor for long stretches. So a lock can be *biased* to a processor, which then takes it with
// plain loads and stores. src/platform/lock.cpp gives the protocol.
#pragma once

#include <atomic>
#include <cstdint>
#include <sinew/detail/this_thread.hpp>
#include <sinew/detail/thread_safety.hpp>

namespace sinew {

/// Excludes all threads, for a few instructions at a time: others spin for it. It is not
/// recursive, and its holder must not wait or yield. It may be destroyed as soon as it is free.
class SINEW_CAPABILITY Lock {
 public:
  constexpr Lock() noexcept = default;
  /// Biased from birth, if the calling thread may bias locks.
  explicit Lock(const detail::Bias& bias) noexcept : token_(bias.offer) {}

  /// Takes the lock if it is biased to the calling thread, whose Bias this is. It is for the
  /// scheduler's fast paths, which fall back on Locked if it gives false.
  [[gnu::always_inline]] bool enter_if_biased(const detail::Bias& bias) noexcept
      SINEW_TRIES_TO_ACQUIRE(this) SINEW_UNCHECKED_LOCKING {
    const std::uint64_t token = coro::load_tearable(token_);
    if (!bias.has_token(token)) [[unlikely]] {
      return false;
    }
    inside_.store(true, std::memory_order_relaxed);
    // Pairs with the membarrier in wait_for_owner(), which stands in for a fence here.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!bias.has_token(token)) [[unlikely]] {
      leave_biased();
      return false;
    }
    return true;
  }
  void leave_biased() noexcept SINEW_RELEASES() SINEW_UNCHECKED_LOCKING {
    inside_.store(false, std::memory_order_release);
  }

 private:
  friend class Locked;
  using Flag = coro::Atomic<bool>;

  /// Returns the flag that unlocking must clear.
  [[gnu::always_inline]] Flag& acquire() noexcept SINEW_UNCHECKED_LOCKING {
    if (enter_if_biased(detail::this_bias())) [[likely]] {
      return inside_;
    }
    acquire_shared();
    return taken_;
  }

  void acquire_shared() noexcept;
  /// Takes `taken_`, which another thread has.
  void wait_until_free() noexcept;
  bool wait_for_owner(std::uint64_t token) noexcept;

  std::atomic<std::uint64_t> token_{0};  // of the thread that it is biased to, or 0
  Flag inside_{false};                   // held by the thread that it is biased to
  Flag taken_{false};                    // held by any other thread
  std::uint16_t last_holder_ : 10 = 0;   // the index of the Bias of the thread that took it last
  std::uint16_t streak_left_ : 6 = 0;    // how many more times that thread must, to bias it
};

/// Holds a Lock for a scope.
class [[nodiscard]] SINEW_SCOPED_CAPABILITY Locked {
 public:
  [[gnu::always_inline]] explicit Locked(Lock& lock) noexcept SINEW_ACQUIRES(lock)
      : held_(lock.acquire()) {}
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  [[gnu::always_inline]] ~Locked() SINEW_RELEASES() {
    held_.store(false, std::memory_order_release);
  }

 private:
  Lock::Flag& held_;
};

}  // namespace sinew
