// Cancellation.
//
// A *cause* is the waiter's own cancellation, an expired deadline, or the error of a scope that it
// owns. Whoever records one then calls alert(), which takes the waiter's lock. A wait looks for
// causes under that lock as it begins, so it either finds the cause or is ended by the alert.
// `alert` stays set for as long as any cause exists, even one that is hidden for now.
#include <exception>
#include <sinew/cancel.hpp>
#include <sinew/detail/interruptions.hpp>
#include <sinew/scope.hpp>
#include <sinew/task_local.hpp>

#include "core/core.hpp"
#include "wait/waiter.hpp"

namespace sinew {
namespace detail {
namespace {

bool has_expired(const CancelFrame& frame) noexcept {
  return frame.expired.load(std::memory_order_relaxed) || (frame.polled && now() >= frame.deadline);
}

/// What code inside `frame`, with so many exceptions in flight, is to be told.
struct Causes {
  Causes(const Waiter& self, const CancelFrame* frame, int uncaught) noexcept {
    for (; frame != nullptr; frame = frame->outer) {
      if (frame->shield) return;
      if (uncaught <= frame->uncaught && has_expired(*frame)) cancellation = true;
    }
    if (uncaught > 0) return;
    sees_errors = true;
    if (self.cancel_requested.load(std::memory_order_relaxed)) cancellation = true;
  }

  bool cancellation = false;
  bool sees_errors = false;
};

bool may_have_cause(const Waiter& self) noexcept {
  for (const CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
    if (frame->expired || frame->polled) return true;
  }
  return self.cancel_requested || self.errors != nullptr;
}

PendingError* error_to_deliver(const Waiter& self) noexcept {
  PendingError* pending = self.errors;
  while (pending != nullptr && pending->errand != self.errand) pending = pending->next;
  return pending;
}

/// A local value that only the tasks which are watched for interruptions have.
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

void note_interruption(const Waiter& self) noexcept {
  if (InterruptionCount* const local = InterruptionCount::of(self)) ++*local->count;
}

bool is_watched(const Waiter& self) noexcept {
  if (!self.is_task) return false;
  const Core& core = *static_cast<const TaskRecord&>(self).core;
  return core.has_monitor() || core.clock.is_virtual();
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

void cancel(Waiter& waiter, Wakeups& wakeups) noexcept {
  waiter.cancel_requested.store(true, std::memory_order_relaxed);
  alert(waiter, wakeups);
}

bool has_alert_to_deliver(Waiter& self) noexcept {
  if (!may_have_cause(self)) {
    self.alert = false;
    // Look again, as ThreadWaiter::cancel_from_signal() takes no lock.
    if (!self.cancel_requested) return false;
    self.alert = true;
  }
  const Causes causes(self, self.frames, std::uncaught_exceptions());
  return causes.cancellation || (causes.sees_errors && error_to_deliver(self) != nullptr);
}

[[gnu::noinline]] bool deliver_error(Waiter& self) {
  std::exception_ptr error;
  {
    const Locked locked(self.lock);
    if (!has_alert_to_deliver(self)) return false;
    // An error goes first: it is thrown only once, whereas a cancellation lasts.
    PendingError* const pending = error_to_deliver(self);
    if (pending != nullptr && Causes(self, self.frames, std::uncaught_exceptions()).sees_errors) {
      error = std::exchange(pending->error, nullptr);
      remove_from(self.errors, *pending, &PendingError::next);
    }
  }
  if (error) {
    note_interruption(self);
    std::rethrow_exception(std::move(error));
  }
  return true;
}

void throw_cancelled() { throw Cancelled{}; }

void deliver_alert(Waiter& self) {
  if (deliver_error(self)) throw Cancelled{};
}

void note_cut_short(Waiter& self) noexcept {
  for (CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
    if (frame->shield) return;
    if (has_expired(*frame)) frame->cut_short = true;
  }
  if (self.cancel_requested) self.cut_short = true;
}

void note_unfinished(Waiter& self) noexcept {
  for (CancelFrame* frame = self.frames; frame != nullptr && !frame->shield; frame = frame->outer) {
    if (has_expired(*frame)) frame->unfinished = true;
  }
}

Deadline::Deadline(TimePoint deadline, bool passed) : waiter_(current_waiter()) {
  frame_.outer = std::exchange(waiter_.frames, &frame_);
  frame_.uncaught = std::uncaught_exceptions();
  frame_.expired.store(passed, std::memory_order_relaxed);
  frame_.deadline = deadline;
  frame_.polled = !is_watched(waiter_);
  if (passed || frame_.polled) waiter_.alert.store(true, std::memory_order_relaxed);
  if (!passed) set(deadline);
}

Deadline::~Deadline() {
  clear();
  if (waiter_.locals != nullptr && has_expired(frame_)) note_interruption(waiter_);
  remove_from(waiter_.frames, frame_, &CancelFrame::outer);
}

void Deadline::ring(Wakeups& wakeups) noexcept {
  frame_.expired.store(true, std::memory_order_relaxed);
  alert(waiter_, wakeups);
}

bool Deadline::is_sole_cause() const noexcept {
  return has_expired(frame_) && !Causes(waiter_, frame_.outer, frame_.uncaught).cancellation;
}

}  // namespace detail

std::optional<TimePoint> current_deadline() noexcept {
  const detail::Waiter* const self = detail::this_waiter();
  std::optional<TimePoint> earliest;
  for (const detail::CancelFrame* frame = self != nullptr ? self->frames : nullptr;
       frame != nullptr && !frame->shield; frame = frame->outer) {
    earliest = std::min(frame->deadline, earliest.value_or(TimePoint::max()));
  }
  return earliest;
}

bool cancelled() noexcept {
  const detail::Waiter* const self = detail::this_waiter();
  return self != nullptr && self->alert.load(std::memory_order_relaxed) &&
         detail::Causes(*self, self->frames, 0).cancellation;
}

}  // namespace sinew
