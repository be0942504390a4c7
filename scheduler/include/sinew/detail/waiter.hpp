// The part of a task, or of a plain thread, that waits.
//
// `lock` guards `waiting`, `winner`, `references`, the two lists that others add to, and changes
// to `alert` and the priorities. A wait has exactly one winner because only one holder of the lock
// can find `waiting` set and clear it. That one, and nobody else, then wakes the waiter.
#pragma once

#include <atomic>
#include <cstdint>
#include <sinew/clock.hpp>
#include <sinew/coro/context.hpp>
#include <sinew/detail/list.hpp>
#include <sinew/lock.hpp>
#include <span>

namespace sinew {
class Mutex;
class Operation;

/// Higher runs first.
inline constexpr int kMinPriority = 0;
inline constexpr int kDefaultPriority = 128;
inline constexpr int kMaxPriority = 255;
}  // namespace sinew

namespace sinew::detail {

struct InRunQueue;
struct LocalValue;
struct PendingError;

/// A Shield or a deadline. Frames are listed innermost first, and only their waiter reads the list.
struct CancelFrame {
  CancelFrame* outer = nullptr;
  int uncaught = 0;  // exceptions in flight on entry: more than this means unwinding
  bool shield = false;
  bool polled = false;  // no monitor would ring its alarm for a waiter that never parks
  std::atomic<bool> expired{false};
  bool cut_short = false;   // work inside it was cancelled where nothing could be thrown
  bool unfinished = false;  // the same, but the work gave a result that says how far it got
  TimePoint deadline = TimePoint::max();
};

/// The priority that a mutex's waiters lend to its holder.
struct Loan {
  Loan* lower = nullptr;  // in the holder's tree: see src/wait/loans.cpp
  Loan* higher = nullptr;
  std::uint8_t priority = 0;
};

struct Waiter : Link<InRunQueue> {
  explicit Waiter(const Bias& bias) noexcept : lock(bias) {}

  // The first cache line has all that a yield touches. A plain thread uses no link or context.
  [[no_unique_address]] coro::Context context;           // so that the flags fill its padding
  std::atomic<std::uint8_t> priority{kDefaultPriority};  // with loans
  std::atomic<std::uint8_t> base_priority{kDefaultPriority};
  /// Set while there may be a cancellation or an error to deliver.
  std::atomic<bool> alert{false};
  std::atomic<bool> cancel_requested{false};
  bool waiting = false;
  bool is_task = false;
  bool movable = false;   // a task that is not pinned
  bool enrolled = false;  // shutdown knows where to find it

  /// Set and cleared under that processor's queue lock, so exact for whoever holds it.
  std::atomic<Processor*> queued_on{nullptr};
  [[no_unique_address]] Lock lock;
  bool shared = false;     // it has had more than one reference
  bool cut_short = false;  // as for a CancelFrame
  /// Null if the wait ended with nothing done. Until it ends this is, for dumps, what is awaited,
  /// or null if that is `cases`.
  Operation* winner = nullptr;
  union {
    Waiter* next_woken = nullptr;
    const std::span<Operation*>* cases;
  };
  CancelFrame* frames = nullptr;
  Loan* loans = nullptr;
  PendingError* errors = nullptr;
  LocalValue* locals = nullptr;
  Mutex* held = nullptr;  // the latest first; only the waiter itself uses this list
  std::uint32_t references = 1;
  /// One that runs other people's callbacks counts them, and hears only from the scopes that the
  /// present one made.
  std::uint32_t errand = 0;
};

[[gnu::cold]] Waiter& make_thread_waiter();

[[gnu::always_inline]] inline Waiter& current_waiter() {
  Waiter* const waiter = this_waiter();
  return waiter != nullptr ? *waiter : make_thread_waiter();
}

/// Throws the cancellation or error that is due to the calling waiter, if there is one.
[[gnu::cold]] void deliver_alert(Waiter& self);

[[gnu::always_inline]] inline void check_alert(Waiter& self) {
  if (self.alert.load(std::memory_order_relaxed)) [[unlikely]] {
    deliver_alert(self);
  }
}

/// What every wait does first, even one that turns out to be ready.
[[gnu::always_inline]] inline Waiter& begin_wait() {
  Waiter& self = current_waiter();
  check_alert(self);
  return self;
}

}  // namespace sinew::detail
