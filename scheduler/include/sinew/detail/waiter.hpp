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
#include <sinew/errors.hpp>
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
struct SharedDeadline;

/// A Shield or a deadline. Frames are listed innermost first, and only their waiter reads the list.
struct CancelFrame {
  CancelFrame* outer = nullptr;
  int uncaught = 0;  // exceptions in flight on entry: more than this means unwinding
  bool shield = false;
  bool polled = false;  // no monitor would ring its alarm for a waiter that never parks
  std::atomic<bool> expired{false};
  /// A call inside it has failed because it expired. An exception that follows is the timeout.
  bool interrupted = false;
  /// That call gave an error code. A block that has no result to pass this on by must give false.
  bool call_failed = false;
  /// Work inside it was cancelled where nothing could be thrown, so the block gives no result.
  bool cut_short = false;
  TimePoint deadline = TimePoint::max();
  /// Set if the children of a Scope share this deadline, or if this is such a child's copy of it.
  std::atomic<SharedDeadline*> shared{nullptr};
};

/// The priority that a mutex's waiters lend to its holder.
struct InheritedPriority {
  InheritedPriority* lower =
      nullptr;  // in the holder's tree: see src/runtime/wait/priority_inheritance.cpp
  InheritedPriority* higher = nullptr;
  std::uint8_t priority = 0;
};

struct Waiter : Link<InRunQueue> {
  explicit Waiter(const Bias& bias) noexcept : lock(bias) {}

  [[nodiscard]] bool is_cancelled() const noexcept { return cancellation != CancelReason::none; }

  // The first cache line has all that a yield touches. A plain thread uses no link or context.
  [[no_unique_address]] coro::Context context;           // so that the flags fill its padding
  std::atomic<std::uint8_t> priority{kDefaultPriority};  // with loans
  std::atomic<std::uint8_t> base_priority{kDefaultPriority};
  /// Set while there may be a cancellation or an error to deliver.
  std::atomic<bool> alert{false};
  /// Of the waiter as a whole; each deadline has its own flag. The first reason stays.
  std::atomic<CancelReason> cancellation{CancelReason::none};
  bool waiting = false;
  bool is_task = false;
  bool movable = false;   // a task that is not pinned
  bool enrolled = false;  // shutdown knows where to find it
  /// Hints about a task's last turn and what ended its wait: see RunQueue::push_woken(). They are
  /// renewed only by switches through the scheduler loop, so among quick tasks they may be stale.
  std::atomic<std::uint8_t> overtakings_left{0};
  std::atomic<bool> woken_by_event{false};
  /// How much it has sent since it was cancelled: see begin_send().
  std::uint16_t send_grace_used = 0;

  /// Set and cleared under that processor's queue lock, so exact for whoever holds it.
  std::atomic<Processor*> queued_on{nullptr};
  [[no_unique_address]] Lock lock;
  bool shared = false;  // it has had more than one reference
  /// These three are as for a CancelFrame, but about `cancellation`.
  bool interrupted : 1 = false;
  bool call_failed : 1 = false;
  bool cut_short : 1 = false;
  /// Null if the wait ended with nothing done. Until it ends this is, for dumps, what is awaited,
  /// or null if that is `cases`.
  Operation* winner = nullptr;
  union {
    Waiter* next_woken = nullptr;
    const std::span<Operation*>* cases;
  };
  CancelFrame* frames = nullptr;
  InheritedPriority* loans = nullptr;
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

/// deliver_alert(), but only once the waiter has used up its grace for sending.
[[gnu::cold]] void deliver_alert_after_grace(Waiter& self);

/// begin_wait() for a send or a write. In a cancelled task those still go through if they need no
/// waiting, because destructors use them to give things back, and cannot throw.
[[gnu::always_inline]] inline Waiter& begin_send() {
  Waiter& self = current_waiter();
  if (self.alert.load(std::memory_order_relaxed)) [[unlikely]] {
    deliver_alert_after_grace(self);
  }
  return self;
}

}  // namespace sinew::detail
