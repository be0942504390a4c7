// A *waiter* is the part of a task, or of a plain thread, that waits. To *claim* a waiter is to end
// its present wait, and to *alert* it is to make it check for a cancellation or an error.
//
// A wait has exactly one winner because only one holder of `lock` can find `waiting` set and clear
// it. That one, and nobody else, then wakes the waiter. Besides the fields that are marked, the
// lock orders changes to `winner`, `alert` and the two priorities.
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

/// The index of no processor.
inline constexpr std::uint16_t kNoProcessor = UINT16_MAX;
/// A bit of Waiter::queued_on, which no processor's index has.
inline constexpr std::uint16_t kHasLeftQueue = 1 << 15;

struct InRunQueue;
struct LocalValue;
struct PendingError;
struct SharedDeadline;

/// A Shield, a timed block or a parallel call that a waiter is inside. Its frames are listed
/// innermost first, and only the waiter itself reads the list.
struct CancelFrame {
  /// The last two belong to a parallel call, and have no deadline: see detail/fork.hpp.
  enum class Kind : std::uint8_t { block, fork_list, stolen_share };

  CancelFrame* outer = nullptr;
  /// How many exceptions were in flight on entry. With more than this, the block is being unwound.
  int uncaught = 0;
  bool shield = false;
  /// No monitor would fire its timer if the waiter never parked, so each check reads the clock.
  bool polled = false;
  std::atomic<bool> expired{false};
  /// A call inside it has failed because it expired. An exception that follows is the timeout.
  bool interrupted = false;
  /// That call reported the failure as an error code. A block that returns nothing cannot pass the
  /// code on, and so must give false.
  bool call_failed = false;
  /// Work inside it was cancelled where nothing could be thrown, so the block gives no result.
  bool cut_short = false;
  Kind kind = Kind::block;
  /// What cancel_reason() gives once it has expired.
  std::atomic<CancelReason> reason{CancelReason::deadline};
  TimePoint deadline = TimePoint::max();
  /// Set if the children of a Scope share this deadline, or if this is such a child's copy of it.
  std::atomic<SharedDeadline*> shared{nullptr};
};

/// Priority inheritance: the priority of a mutex's highest waiter, which its holder runs at if that
/// is higher than its own. A waiter's entries form a tree: see
/// src/runtime/wait/priority_inheritance.cpp.
struct InheritedPriority {
  InheritedPriority* lower = nullptr;
  InheritedPriority* higher = nullptr;
  std::uint8_t priority = 0;
};

struct Waiter : Link<InRunQueue> {
  explicit Waiter(const Bias& bias) noexcept : lock(bias) {}

  [[nodiscard]] bool is_cancelled() const noexcept { return cancellation != CancelReason::none; }
  /// The index of the processor in whose run queue it is, or kNoProcessor.
  [[nodiscard]] std::uint16_t queue_index() const noexcept {
    const std::uint16_t index = queued_on.load(std::memory_order_relaxed);
    return (index & kHasLeftQueue) == 0 ? index : kNoProcessor;
  }

  /// A task that has not started keeps the address of its parent in `winner`, only to be compared.
  void set_parent(Waiter& parent) noexcept { winner = reinterpret_cast<Operation*>(&parent); }
  [[nodiscard]] bool has_parent(const Waiter& parent) const noexcept {
    return static_cast<const void*>(winner) == &parent;
  }

  // A waiter that is waiting, or has been claimed and not yet woken, is in no run queue. These two
  // keep a pointer in its link meanwhile.

  /// After a claim, the next in the claimer's Wakeups.
  [[nodiscard]] Waiter* next_woken() const noexcept { return static_cast<Waiter*>(next); }
  void set_next_woken(Waiter* waiter) noexcept { next = waiter; }
  /// During a select, its operations.
  [[nodiscard]] const std::span<Operation*>& cases() const noexcept {
    return *reinterpret_cast<const std::span<Operation*>*>(next);
  }
  void set_cases(const std::span<Operation*>& operations) noexcept {
    next = reinterpret_cast<Link*>(const_cast<std::span<Operation*>*>(&operations));
  }

  // The first cache line has all that a yield touches. A plain thread uses no link or context.
  [[no_unique_address]] coro::Context context;  // so that the flags fill its padding
  /// The higher of `base_priority` and any that it has inherited.
  std::atomic<std::uint8_t> priority{kDefaultPriority};
  std::atomic<std::uint8_t> base_priority{kDefaultPriority};
  /// Set while there may be a cancellation or an error to deliver.
  std::atomic<bool> alert{false};
  /// Why the waiter as a whole was cancelled; each deadline has its own flag. The first reason
  /// stays.
  std::atomic<CancelReason> cancellation{CancelReason::none};
  /// It is in a wait that nobody has claimed yet.
  bool waiting SINEW_GUARDED_BY(lock) = false;
  bool is_task = false;
  /// It is a task, and is not pinned to a processor.
  bool movable = false;
  /// Shutdown knows where to find it: it is in a task registry, or is a plain thread's.
  bool registered = false;
  /// Hints about a task's last turn and what ended its wait: see RunQueue::push_woken(). They are
  /// renewed only by switches through the scheduler loop, so among quick tasks they may be stale.
  std::atomic<std::uint8_t> overtakings_left{0};
  std::atomic<bool> woken_by_event{false};
  /// How much of the grace for sending it has used since it was cancelled: see begin_send().
  std::uint16_t send_grace_used = 0;

  [[no_unique_address]] Lock lock;
  /// The index of the processor in whose run queue it is or, with kHasLeftQueue, was last. Changed
  /// under that queue's lock, and so exact for whoever holds that.
  std::atomic<std::uint16_t> queued_on{kNoProcessor};
  /// It has had more than one reference, so dropping one needs the lock.
  bool shared = false;
  /// These three are as for a CancelFrame, but about `cancellation`.
  bool interrupted : 1 = false;
  bool call_failed : 1 = false;
  bool cut_short : 1 = false;
  /// It has been pinned for want of a TLS block.
  bool lacks_tls_block : 1 = false;
  /// With every bit initialised, making a waiter only writes the byte and need not read it first.
  std::uint8_t spare_bits : 4 = 0;
  /// The operation that won, or null if the wait ended with nothing done. Until the wait ends it
  /// tells dumps what is awaited, and is null if that is cases().
  Operation* winner = nullptr;
  CancelFrame* frames = nullptr;
  /// The root of the tree of priorities that it has inherited.
  InheritedPriority* inherited SINEW_GUARDED_BY(lock) = nullptr;
  /// Errors of its scopes' children that are yet to be thrown in it.
  PendingError* errors SINEW_GUARDED_BY(lock) = nullptr;
  /// Its TaskLocal values.
  LocalValue* locals = nullptr;
  /// The mutexes that it holds, the latest first. Only the waiter itself uses this list.
  Mutex* held = nullptr;
  std::uint32_t references SINEW_GUARDED_BY(lock) = 1;
  /// A waiter that runs callbacks for others, such as an event dispatcher, counts them here. It is
  /// told only of errors in the scopes that the present callback made.
  std::uint32_t callback_count = 0;
};

/// Gives the calling plain thread its waiter, when it first needs one.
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

/// deliver_alert(), but only once the waiter has used up its grace for sending: see cancel.hpp.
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
