// Cancelling a waiter, and deciding what its waits must throw.
//
// A *cause* is the waiter's own cancellation, an expired deadline, or the error of a scope that it
// owns. Whoever records one then calls alert(), which takes the waiter's lock. A wait looks for
// causes under that lock as it begins, so it either finds the cause or is ended by the alert.
// `alert` stays set for as long as any cause exists, even one that is hidden for now.
#include <cxxabi.h>

#include <algorithm>
#include <exception>
#include <sinew/cancel.hpp>
#include <sinew/coro/thread_local.hpp>
#include <sinew/detail/interruptions.hpp>
#include <sinew/promise.hpp>
#include <sinew/scope.hpp>
#include <sinew/task_local.hpp>

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/deadline.hpp"
#include "runtime/wait/followers.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew {
namespace detail {
namespace {

using namespace std::chrono_literals;

/// The grace for sending after a cancellation. Each send is charged the time since the last. The
/// least charge ends a tight loop before it can fill the memory, also in virtual time. The greatest
/// keeps a thread that the kernel suspends, or a slow destructor, from using it all up at once.
constexpr Duration kSendGrace = 100ms;
constexpr Duration kLeastSendCharge = 2us;
constexpr Duration kGreatestSendCharge = 4ms;

/// Which causes reach code inside `frame`, with `uncaught` exceptions in flight. A Shield hides
/// those outside it, and unwinding hides those of the blocks that are being unwound.
struct Causes {
  Causes(const Waiter& self, const CancelFrame* frame, int uncaught) noexcept {
    for (; frame != nullptr; frame = frame->outer) {
      if (frame->shield) return;
      if (uncaught > frame->uncaught || !has_expired(*frame)) continue;
      cancellation = true;
      reason = frame->reason.load(std::memory_order_relaxed);
    }
    if (uncaught > 0) return;
    sees_errors = true;
    if (self.is_cancelled()) cancellation = true;
  }

  bool cancellation = false;
  bool sees_errors = false;
  /// That of the outermost frame which has expired.
  CancelReason reason = CancelReason::none;
};

/// Whether any cause exists, hidden or not, or a deadline must be polled.
bool may_have_cause(const Waiter& self) noexcept SINEW_REQUIRES(self.lock) {
  for (const CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
    if (frame->expired || frame->polled) return true;
  }
  return self.is_cancelled() || self.errors != nullptr;
}

PendingError* error_to_deliver(const Waiter& self) noexcept SINEW_REQUIRES(self.lock) {
  PendingError* pending = self.errors;
  while (pending != nullptr && pending->callback_count != self.callback_count)
    pending = pending->next;
  return pending;
}

/// The counter behind Interruptions. It is kept as a task-local value, so that other tasks pay
/// nothing for it.
struct InterruptionCount final : LocalValue {
  static constexpr std::uint64_t kKey = 0;  // no TaskLocal's
  InterruptionCount() : LocalValue(kKey) {}

  static InterruptionCount* of(const Waiter& self) noexcept {
    LocalValue* local = self.locals;
    while (local != nullptr && local->key != kKey) local = local->next;
    return static_cast<InterruptionCount*>(local);
  }

  std::shared_ptr<std::atomic<std::uint32_t>> count =
      std::make_shared<std::atomic<std::uint32_t>>();
};

/// For before the caller acts on a frame that has expired: see deadline.hpp.
void expire_all_who_share(const CancelFrame& frame) noexcept {
  if (Wakeups wakeups; SharedDeadline* const shared = frame.shared) shared->expire(wakeups);
}

/// Marks each cause that would cancel the caller now as having interrupted it. Sets `flag`, unless
/// it is null, in each block that one of those causes covers.
void mark_causes(Waiter& self, bool CancelFrame::* flag) noexcept {
  const int uncaught = std::uncaught_exceptions();
  for (CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
    if (frame->shield) return;
    if (uncaught <= frame->uncaught && has_expired(*frame)) {
      frame->interrupted = true;
      expire_all_who_share(*frame);
    }
    if (flag != nullptr && Causes(self, frame, uncaught).cancellation) frame->*flag = true;
  }
  if (uncaught > 0 || !self.is_cancelled()) return;
  self.interrupted = true;
  if (flag != nullptr) self.call_failed = true;
  if (flag == &CancelFrame::cut_short) self.cut_short = true;
}

SINEW_THREAD_LOCAL(last_send, TimePoint);

/// Returns what this send costs, in units of kLeastSendCharge. The time of the last send is kept
/// for each thread, which saves room in every task and only matters while sends follow each other
/// closely. Not inlined, since the caller may have changed threads since it last used a
/// thread_local.
[[gnu::noinline]] std::uint16_t charge_for_send() noexcept {
  const TimePoint time = now();
  const Duration gap = time - std::exchange(last_send.value, time);
  return static_cast<std::uint16_t>(std::clamp(gap, kLeastSendCharge, kGreatestSendCharge) /
                                    kLeastSendCharge);
}

CancelReason reason_inside(const Waiter& self, const CancelFrame* frames) noexcept {
  if (!self.alert.load(std::memory_order_relaxed)) return CancelReason::none;
  const Causes causes(self, frames, 0);
  for (const CancelFrame* frame = frames; frame != nullptr && !frame->shield;
       frame = frame->outer) {
    if (has_expired(*frame)) expire_all_who_share(*frame);
  }
  if (causes.sees_errors && self.is_cancelled()) return self.cancellation;
  return causes.reason;
}

}  // namespace

Interruptions::Interruptions() noexcept {
  try {
    Waiter& self = current_waiter();
    InterruptionCount* local = InterruptionCount::of(self);
    if (local == nullptr) {
      local = new InterruptionCount;
      local->next = std::exchange(self.locals, local);
    }
    count_ = local->count;
    before_ = *count_;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): see any()
  }
}

void alert(Waiter& waiter, Wakeups& wakeups) noexcept {
  const Locked locked(waiter.lock);
  waiter.alert.store(true, std::memory_order_relaxed);
  wakeups.claim(waiter, nullptr);
}

void cancel(Waiter& waiter, CancelReason reason, Wakeups& wakeups) noexcept {
  if (!waiter.is_cancelled()) waiter.cancellation.store(reason, std::memory_order_relaxed);
  alert(waiter, wakeups);
  CancellationFollower::notify(waiter, wakeups);
}

bool has_alert_to_deliver(Waiter& self) noexcept {
  if (!may_have_cause(self)) {
    self.alert = false;
    // Look again, as ThreadWaiter::cancel_from_signal() takes no lock.
    if (!self.is_cancelled()) return false;
    self.alert = true;
  }
  const Causes causes(self, self.frames, std::uncaught_exceptions());
  return causes.cancellation || (causes.sees_errors && error_to_deliver(self) != nullptr);
}

bool must_throw_cancelled(Waiter& self) {
  std::exception_ptr error;
  {
    const Locked locked(self.lock);
    if (!has_alert_to_deliver(self)) return false;
    // An error goes first: it interrupts only one wait, whereas a cancellation lasts.
    PendingError* const pending = error_to_deliver(self);
    if (pending != nullptr && Causes(self, self.frames, std::uncaught_exceptions()).sees_errors) {
      error = std::exchange(pending->error, nullptr);
      pending->has_interrupted_owner = true;
      remove_from(self.errors, *pending, &PendingError::next);
    }
  }
  if (error) {
    note_end_of_interruption(self);
    note_independent_error(self);
    std::rethrow_exception(std::move(error));
  }
  note_interrupted(self);
  return true;
}

void deliver_alert(Waiter& self) {
  if (must_throw_cancelled(self)) throw_cancelled();
}

void deliver_alert_after_grace(Waiter& self) {
  {
    const Locked locked(self.lock);
    if (!has_alert_to_deliver(self)) return;
  }
  if (self.send_grace_used >= kSendGrace / kLeastSendCharge) return deliver_alert(self);
  self.send_grace_used += charge_for_send();
}

bool is_cancelled_inside(const Waiter& self, const CancelFrame* frame, int uncaught) noexcept {
  return Causes(self, frame, uncaught).cancellation;
}

void note_interrupted(Waiter& self) noexcept { mark_causes(self, nullptr); }

void note_failed_call(Waiter& self) noexcept { mark_causes(self, &CancelFrame::call_failed); }

void note_cut_short(Waiter& self) noexcept { mark_causes(self, &CancelFrame::cut_short); }

void note_independent_error(Waiter& self) noexcept {
  for (CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
    if (frame->shield) return;
    frame->interrupted = false;
  }
  self.interrupted = self.call_failed = false;
}

void note_end_of_interruption(Waiter& self) noexcept {
  if (InterruptionCount* const local = InterruptionCount::of(self)) ++*local->count;
  if (!is_cancelled_inside(self, self.frames, 0)) self.send_grace_used = 0;
}

bool is_handling(const std::type_info& type) noexcept {
  return std::current_exception() && *abi::__cxa_current_exception_type() == type;
}

bool may_follow_from_cancellation() noexcept {
  // There is no exception object in the unwinding of a cancelled pthread, which nobody may stop.
  return std::current_exception() && !is_handling(typeid(UsageError));
}

std::exception_ptr for_other_tasks(std::exception_ptr error) noexcept {
  if (*error.__cxa_exception_type() != typeid(Cancelled)) return error;
  try {
    throw TaskCancelled("the awaited work was cancelled, and passed its sinew::Cancelled on");
  } catch (...) {
    return std::current_exception();  // or std::bad_alloc, if there was no room for the message
  }
}

}  // namespace detail

void Shield::watch_for_errors() noexcept {
  watches_for_errors_ = true;
  frame_.uncaught = std::uncaught_exceptions();
}

void Shield::look_for_error() const noexcept {
  // During unwinding, what leaves the Shield has to be caught before the destructor ends.
  if (frame_.uncaught == 0 && std::uncaught_exceptions() > 0) note_independent_error(waiter_);
}

CancelReason cancel_reason() noexcept {
  const detail::Waiter* const self = detail::this_waiter();
  if (self == nullptr) return CancelReason::none;
  const CancelReason own = detail::reason_inside(*self, self->frames);
  if (own != CancelReason::none || self->is_task) return own;
  const detail::TaskRecord* const client = detail::BlockingPool::client();
  if (client == nullptr || !detail::Causes(*self, self->frames, 0).sees_errors) return own;
  // Deadlines on a host's clock cannot be checked from this thread.
  if (client->scheduler->is_hosted() && !client->scheduler->clock.is_steady()) return own;
  return detail::reason_inside(*client, client->frames->outer);
}

}  // namespace sinew
