// Biased locking.
//
// A lock whose token equals a thread's current token is that thread's, the *owner's*, to take with
//
//     store inside = true;  load own token;  if it has changed, back out
//
// Everyone else first takes `taken_`, an ordinary spin lock, and then revokes:
//
//     advance the owner's token;  make sure that the owner sees that;  wait for inside == false
//
// This is Dekker's pattern, and needs a fence between the store and the load on both sides. The
// revoker pays for the owner's: either the owner says that it has seen the new token (`seen`), as
// it does the next time it takes any lock, or after a short wait membarrier() runs a fence on the
// owner's core (`fenced`). The owner never waits for a revoker, so biased locks nest like any.
//
// One advance revokes all of the owner's locks, so moving a million tasks costs one interrupt.
//
// An owner that was preempted before its store may still set `inside` for a moment after a
// revocation. That is harmless while the lock is unbiased, so the stale token stays, and the lock
// is not biased again, until `seen` shows that the owner is past that point.
//
// The owner's loads need no acquire: if its token still matches, no other thread has held the lock
// since the owner biased it. On ARMv5 they may be torn. The low half of a token names its Bias, so
// a torn token in a lock can match only if the lock was this thread's, a multiple of 2^22 epochs
// ago, and is revoked and biased anew within one instruction. The thread's own token advances only
// once without it, so at most one of its two loads of that is torn.
//
// Two rules keep revocations from costing more than biasing saves. A thread whose bias has been
// revoked biases nothing during a *probation* of some thousands of acquisitions, and a lock is
// biased again, after it has changed hands, only to a thread that takes it many times in a row. So
// a lock that is really shared stays unbiased, and costs its users' other locks nothing.
//
// Without biasing, a yield takes 2.5 times as long, and a round trip over channels 3.7 times.
//
// A seccomp filter can take membarrier() away at any moment. No processor is offered a bias from
// then on, and each that still has one is revoked once more, by waiting instead of by a fence.
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <sinew/coro/features.hpp>
#include <sinew/coro/lasting.hpp>
#include <sinew/coro/thread_local.hpp>
#include <sinew/lock.hpp>
#include <utility>

#include "platform/bias.hpp"
#include "platform/fatal.hpp"
#include "platform/modules.hpp"
#include "platform/spin.hpp"

namespace sinew::detail {
namespace {

/// A token is an epoch above the index of its Bias. Index 0 means unbiased, and 1 a plain thread.
constexpr std::uint64_t kEpoch = 1024;
constexpr std::uint16_t kPlainIndex = 1;

/// A revocation costs up to 10 µs and an unbiased acquisition about 5 ns, so this bounds the
/// overhead at a quarter. With no probation, `mpmc/2` is 8 times slower.
constexpr std::uint32_t kProbation = 8192;
/// How often a thread must take a lock that it has had from another before it may bias it.
constexpr std::uint16_t kStreak = 63;
/// A thread that finds a lock taken stays away for 16 pauses, in which the other core can take it
/// many times from its own cache. Starting at one pause, `mpmc_apart` is twice as slow.
constexpr int kFirstBackoffRound = 4;
/// An owner that is switching tasks answers well within this.
constexpr Duration kPatience = std::chrono::microseconds(2);
/// The fence only pushes out the owner's store to `inside_`. A core does that by itself within
/// microseconds, and at the latest on its next timer interrupt, which is 10 ms away at most.
constexpr Duration kStoreDrainTime = std::chrono::milliseconds(20);

std::array<Bias, kEpoch> biases;
std::array<std::atomic<bool>, kEpoch> leased;

std::uint16_t index_of(std::uint64_t token) noexcept { return token % kEpoch; }

bool membarrier(int command) noexcept {
  const ErrnoKeeper keeper;
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

constinit std::atomic<bool> membarrier_works{false};

bool can_bias() noexcept { return membarrier_works.load(std::memory_order_relaxed); }
void stop_biasing() noexcept { membarrier_works.store(false, std::memory_order_relaxed); }

/// Registering is instant while the process has one thread, and takes milliseconds afterwards.
[[gnu::constructor(coro::kLoadFirst)]] void register_for_membarrier() {
  membarrier_works =
      coro::feature_enabled("membarrier") && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void acknowledge(Bias& own) noexcept {
  // Each advance changes the low half, so a torn load at worst delays this until the next call.
  if (coro::load_tearable(own.token) == coro::load_tearable(own.seen)) return;
  const std::uint64_t token = own.token.load(std::memory_order_acquire);
  // Pairs with the loads in wait_for_owner(), and publishes any earlier store to an `inside_`.
  own.seen.store(token, std::memory_order_release);
  own.offer = 0;
  own.probation = kProbation;
}

/// Stands in for a membarrier() that was refused, after the owner's token has passed `token`.
[[gnu::cold]] void wait_for_stores_to_drain(const Bias& owner, std::uint64_t token) noexcept {
  stop_biasing();
  const TimePoint limit = steady_now() + kStoreDrainTime;
  for (Backoff backoff; owner.seen <= token && steady_now() < limit; backoff.pause()) {
    acknowledge(this_bias());
  }
}

}  // namespace

constinit Bias no_bias{.token{kPlainIndex}, .seen{kPlainIndex}};

extern "C" {
[[gnu::used, gnu::tls_model("initial-exec")]] constinit thread_local ThisThread sinew_this_thread =
    kPlainThread;
}
SINEW_COUNT_THREAD_LOCAL(sinew_this_thread);

#if !defined(__x86_64__) && !defined(SINEW_ARMV5)
[[gnu::noinline]] ThisThread& this_thread() noexcept {
  asm volatile("");  // a side effect, so that calls are never merged
  return sinew_this_thread;
}
#endif

bool can_fence_other_threads() noexcept { return can_bias(); }

void fence_other_threads() noexcept {
  if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  wait_for_stores_to_drain(no_bias, UINT64_MAX);  // which nobody acknowledges, so it waits in full
}

BiasLease::BiasLease() noexcept {
  // Registering again is instant, and shows whether a filter has been installed since.
  if (can_bias() && !membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) stop_biasing();
  if (!can_bias()) return;
  for (std::size_t index = kPlainIndex + 1; index < biases.size(); ++index) {
    if (leased[index].exchange(true)) continue;
    bias_ = &biases[index];
    bias_->token |= index;
    release_locks();
    bias_->offer = bias_->seen;
    return;
  }
}

BiasLease::~BiasLease() {
  if (bias_ == &no_bias) return;
  release_locks();
  leased[index_of(bias_->token)] = false;
}

std::uint16_t BiasLease::index() const noexcept { return index_of(bias_->token); }

void BiasLease::release_locks() noexcept {
  if (bias_ == &no_bias) return;
  acknowledge(*bias_);
  const std::uint64_t token = bias_->token += kEpoch;
  bias_->seen.store(token, std::memory_order_release);
  if (bias_->offer != 0) bias_->offer = token;
}

}  // namespace sinew::detail

namespace sinew {

using detail::Bias;

/// Returns whether the owner is known to be done with `inside_` for good.
bool Lock::wait_for_owner(std::uint64_t token) noexcept {
  // Such a copy starts no processor, so this token is the other copy's.
  if (detail::is_second_runtime) detail::fatal(detail::kSecondRuntimeMessage);
  Bias& own = detail::this_bias();
  Bias& owner = detail::biases[detail::index_of(token)];
  if (&owner == &own) return true;  // as for each lock that it takes after having been idle
  const auto has_seen = [&] { return owner.seen.load(std::memory_order_acquire) > token; };

  if (!has_seen() && owner.fenced.load(std::memory_order_acquire) <= token) {
    std::uint64_t expected = token;
    owner.token.compare_exchange_strong(expected, token + detail::kEpoch);
    const TimePoint limit = detail::steady_now() + detail::kPatience;
    while (!has_seen()) {
      if (detail::steady_now() > limit || !detail::has_several_cores()) {
        const std::uint64_t advanced = owner.token;
        if (!detail::membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
          detail::wait_for_stores_to_drain(owner, token);
        }
        owner.fenced.store(advanced, std::memory_order_release);
        break;
      }
      detail::acknowledge(own);  // two processors may be revoking each other
      detail::relax();
    }
  }
  for (detail::Backoff backoff; inside_.load(std::memory_order_acquire);) backoff.pause();
  return has_seen();
}

[[gnu::noinline]] void Lock::wait_until_free() noexcept {
  detail::Backoff backoff(detail::kFirstBackoffRound);
  do {
    detail::this_thread().contention.pauses += backoff.pause();
    detail::acknowledge(detail::this_bias());
  } while (taken_.load(std::memory_order_relaxed) ||
           taken_.exchange(true, std::memory_order_acquire));
}

[[gnu::noinline]] void Lock::acquire_shared() noexcept {
  Bias& own = detail::this_bias();
  detail::acknowledge(own);
  if (taken_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
    wait_until_free();
  }

  std::uint64_t token = coro::load_tearable(token_);  // only the holder of `taken_` changes it
  if (token != 0) {
    last_holder_ = token % detail::kEpoch;
    if (wait_for_owner(token)) coro::store_alone(token_, token = 0);
  }

  const std::uint16_t self = detail::index_of(coro::load_tearable(own.seen));
  const bool changed_hands = last_holder_ != self && last_holder_ != 0;
  detail::Contention& contention = detail::this_thread().contention;
  ++contention.unbiased_acquisitions;
  if (changed_hands) {
    ++contention.handovers;
    if (contention.last_rival != last_holder_) ++contention.rival_changes;
    contention.last_rival = last_holder_;
    streak_left_ = detail::kStreak;
  } else if (streak_left_ > 0) {
    --streak_left_;
  }
  last_holder_ = self % detail::kEpoch;

  if (own.probation > 0) {
    if (--own.probation == 0 && detail::can_bias())
      own.offer = own.seen.load(std::memory_order_relaxed);
  }
  if (token == 0 && streak_left_ == 0) coro::store_alone(token_, own.offer);
}

}  // namespace sinew
