// The one way to wait. Everything that can be awaited is an Operation, and so works with wait(),
// select(), timeouts and cancellation, from tasks and from plain threads. docs/cpp/operations.md
// shows how to write one.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <sinew/detail/waiter.hpp>
#include <span>
#include <string_view>
#include <type_traits>

namespace sinew {

namespace detail {
struct Waiting;
}

/// The waiters whose waits the caller has ended. They are woken when this is destroyed.
///
/// Declare it before the Locked that guards the queue, so that they wake after the lock is free: a
/// woken task may destroy that lock at once.
class Wakeups {
 public:
  Wakeups() noexcept = default;
  Wakeups(const Wakeups&) = delete;
  Wakeups& operator=(const Wakeups&) = delete;
  [[gnu::always_inline]] ~Wakeups() {
    if (last_ != nullptr) wake_all(*last_);
  }

  /// Ends the waiter's wait, if it still has one. Operations use complete() or retry() instead.
  [[gnu::always_inline]] bool claim(detail::Waiter& waiter, Operation* winner) noexcept
      SINEW_REQUIRES(waiter.lock) {
    if (SINEW_RARELY(!waiter.waiting)) return false;
    waiter.waiting = false;
    waiter.winner = winner;
    waiter.set_next_woken(last_ != nullptr ? last_->next_woken() : &waiter);
    if (last_ != nullptr) last_->set_next_woken(&waiter);
    last_ = &waiter;
    return true;
  }

  /// Wakes them now, and lets the first run ahead of its equals. For the end of a joined task.
  void wake_ahead() noexcept {
    if (last_ != nullptr) wake_all_ahead(*std::exchange(last_, nullptr));
  }
  /// The same for a caller that may go on running, so that an idle processor should take it.
  void wake_ahead_or_elsewhere() noexcept {
    if (last_ != nullptr) wake_all_ahead_or_elsewhere(*std::exchange(last_, nullptr));
  }
  /// For the scheduler: null unless there is just one, and that is a task which any processor may
  /// run. A caller that makes it ready by itself must call forget().
  [[nodiscard]] detail::Waiter* only_movable() const noexcept {
    return last_ != nullptr && last_->next_woken() == last_ && last_->movable ? last_ : nullptr;
  }
  void forget() noexcept { last_ = nullptr; }

 private:
  static void wake_all_ahead_or_elsewhere(detail::Waiter& last) noexcept;
  static void wake_all(detail::Waiter& last) noexcept;
  static void wake_all_ahead(detail::Waiter& last) noexcept;

  /// The last of a circular list through Waiter::next_woken.
  detail::Waiter* last_ = nullptr;
};

/// What an operation waits for, as a dump or a trace says it: "waiting `action` `name`".
struct Awaited {
  /// Such as "to lock mutex". If it is null, the operation's class is named.
  const char* action = nullptr;
  /// The first of these three that is given follows the action.
  std::string_view name{};
  std::optional<int> number{};
  const void* object = nullptr;
  /// The waiter that must make progress before this operation can, for finding deadlocks. The
  /// pointer is compared, and never followed.
  const void* holder = nullptr;
  /// It is meant to last for ever, or until the program is stopped, and so is no deadlock.
  bool needs_nobody = false;
};

/// Something that can be awaited. A derived class also has `result()`, which is called once, after
/// the operation has completed, and gives what the wait returns.
///
/// A wait calls attempt(). If that fails it calls enlist() and parks, until someone calls
/// complete() or retry(), another operation wins, or the waiter is cancelled. Unless this operation
/// was completed, it then calls withdraw(), and may begin again. Between waits an operation can be
/// moved.
class Operation {
 public:
  /// A derived class that hands something over hides this with true. wait() then lets it complete
  /// in a cancelled task too, if it needs no waiting.
  static constexpr bool kSends = false;

  /// Completes the operation if that needs no waiting.
  virtual bool attempt() = 0;
  /// Puts the operation where whoever can complete it will find it. Returns false instead if
  /// attempt() might now succeed. The test and the listing must be one atomic step.
  virtual bool enlist() noexcept = 0;
  /// Undoes enlist(). On return nobody else may be touching the operation.
  virtual void withdraw() noexcept = 0;
  /// Called once if the wait ends, by another's win or by an exception, without this operation.
  virtual void abandon() noexcept {}
  /// Whether the attempt() that has just succeeded only found an end, such as a closed channel, and
  /// left it for others to find. A wait that has been cancelled meanwhile then throws instead.
  [[nodiscard]] virtual bool only_found_an_end() const noexcept { return false; }
  /// Whether enlist() only joins a queue in memory, from which whoever makes the operation ready
  /// completes or retries it at once. try_select() relies on that to be exact.
  [[nodiscard]] virtual bool is_queued() const noexcept { return false; }
  /// Any thread may call this while the operation is enlisted. It must take no lock.
  [[nodiscard]] virtual Awaited awaited() const noexcept { return {}; }

  /// Makes this enlisted operation the winner of its wait, unless the wait already has one. After
  /// true, and until `wakeups` is destroyed, the caller may store the result in the operation; it
  /// must also unlist it, as withdraw() will not be called.
  [[gnu::always_inline]] bool complete(Wakeups& wakeups) noexcept { return end(wakeups, this); }
  /// Ends the wait with nothing done, so that the waiter withdraws and attempts again.
  bool retry(Wakeups& wakeups) noexcept { return end(wakeups, nullptr); }
  /// Turns a successful complete() into a retry(), when the result could not be stored after all.
  void revoke() noexcept { waiter_->winner = nullptr; }

  /// Who waits. Valid from enlist() on.
  [[nodiscard]] detail::Waiter& waiter() const noexcept { return *waiter_; }

 protected:
  Operation() noexcept = default;
  Operation(const Operation&) noexcept = default;
  Operation& operator=(const Operation&) noexcept = default;
  ~Operation() = default;

 private:
  friend detail::Waiting;

  [[gnu::always_inline]] bool end(Wakeups& wakeups, Operation* winner) noexcept {
    const Locked locked(waiter_->lock);
    return wakeups.claim(*waiter_, winner);
  }

  detail::Waiter* waiter_ = nullptr;
};

template <class T>
concept Awaitable = std::derived_from<std::remove_cvref_t<T>, Operation> &&
                    requires(std::remove_cvref_t<T>& operation) { operation.result(); };

namespace detail {

/// The steps of one round of a wait: see src/runtime/wait/wait.cpp.
struct Waiting {
  /// Steps 1 and 2. Each returns whether the waiter now has to park. `operations` itself must last
  /// for the round.
  template <std::derived_from<Operation> Op>
  [[gnu::always_inline]] static bool begin(Waiter& self, Op& operation) {
    self.winner = &operation;
    arm(self);
    return enlist(self, operation) || !disarm(self);
  }
  static bool begin(Waiter& self, const std::span<Operation*>& operations);
  /// Step 3.
  static void suspend(Waiter& self) noexcept;

  /// Out of line, to keep waits small, but once for each type, so that enlist() is inlined here.
  template <class Op>
  [[gnu::noinline]] static void park(Waiter& self, Op& operation) {
    if (begin(self, operation)) [[likely]] {
      suspend(self);
    }
  }
  static void park_on_all(Waiter& self, const std::span<Operation*>& operations);
  /// For a round that had no winner: throws what is due, or returns whether the operation has now
  /// completed.
  static bool try_again(Waiter& self, Operation& operation);
  /// The same, but repeats rounds until it has.
  static void persist(Waiter& self, Operation& operation);
  /// A round that ends as soon as all are enlisted, and never switches. Returns the winner, if it
  /// had one. Sets `none_was_ready` if nobody claimed the waiter and all could be enlisted, which
  /// shows that at one instant none was ready.
  static Operation* probe(Waiter& self, const std::span<Operation*>& operations,
                          bool& none_was_ready) noexcept;
  /// Ends a round of park_on_all(). Returns the winner, or else throws what is due or returns null.
  static Operation* end(Waiter& self, std::span<Operation*> operations);

 private:
  /// Sets `waiting`, unless there is something to throw. This is the fast path, for a biased lock.
  [[gnu::always_inline]] static void arm(Waiter& self) {
    if (SINEW_RARELY(!self.registered) || SINEW_RARELY(this_thread().must_prepare_wait) ||
        !self.lock.enter_if_biased(this_bias())) {
      return arm_slowly(self);
    }
    const bool alerted = self.alert.load(std::memory_order_relaxed);
    self.waiting = !alerted;
    self.lock.leave_biased();
    if (SINEW_RARELY(alerted)) arm_slowly(self);
  }

  template <class Op>
  [[gnu::always_inline]] static bool enlist(Waiter& self, Op& operation) noexcept {
    Operation& base = operation;
    base.waiter_ = &self;
    if (operation.enlist()) [[likely]] {
      return true;
    }
    base.waiter_ = nullptr;
    return false;
  }

  /// Stops, and returns false, at an operation that may be ready.
  static bool enlist_all(Waiter& self, std::span<Operation*> operations) noexcept;
  static void withdraw_losers(const Waiter& self, std::span<Operation*> operations) noexcept;
  /// Ends a round that had no winner. Returns whether Cancelled is to be thrown.
  static bool withdraw_and_check(Waiter& self, Operation& operation);
  static void arm_slowly(Waiter& self);
  /// Ends the caller's own wait. Returns false if someone else has claimed it, and so will wake it.
  static bool disarm(Waiter& self) noexcept;
};

/// Calls abandon() on the way out of a wait, unless the operation won.
template <class Op>
struct Abandoner {
  Op* operation;
  [[gnu::always_inline]] ~Abandoner() {
    if (operation != nullptr) operation->abandon();
  }
};

/// For a wait whose attempt has succeeded. A cancellation may have come since the wait last looked,
/// and the end that it found may be the work of a task that the same cancellation is unwinding.
template <class Op>
[[gnu::always_inline]] inline void check_for_false_end(Waiter& self, const Op& operation) {
  if (SINEW_RARELY(self.alert.load(std::memory_order_relaxed)) && operation.only_found_an_end()) {
    deliver_alert(self);
  }
}

/// attempt(), for a wait that can be cancelled.
template <class Op>
[[gnu::always_inline]] inline bool attempt_in_wait(Waiter& self, Op& operation) {
  if (!operation.attempt()) return false;
  check_for_false_end(self, operation);
  return true;
}

/// The rest of a wait whose first attempt has failed.
template <class Op>
[[gnu::always_inline]] inline void park_until_complete(Waiter& self, Op& operation) {
  Waiting::park(self, operation);
  if (SINEW_RARELY(self.winner == nullptr)) Waiting::persist(self, operation);
}

/// wait() without the result(), for a caller that looks at the operation's error. A handler around
/// a whole wait could also catch the error of a Scope's child, and mistake that for the
/// operation's.
template <Awaitable Op>
[[gnu::always_inline]] inline void await_completion(Op& operation) {
  Abandoner<Op> loser{&operation};
  Waiter& self = Op::kSends ? begin_send() : begin_wait();
  if (!attempt_in_wait(self, operation)) park_until_complete(self, operation);
  loser.operation = nullptr;
}

}  // namespace detail

/// Waits until the operation completes, and returns its result. Throws Cancelled, with nothing
/// consumed, if the caller is cancelled first.
template <Awaitable Op>
[[gnu::always_inline]] inline decltype(auto) wait(Op&& operation) {
  detail::await_completion(operation);
  return operation.result();
}

}  // namespace sinew
