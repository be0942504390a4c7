// What the runtime does to a waiter: alerting and cancelling it, changing its priority, and
// counting references to it. The caller keeps the waiter alive and, unless a function is marked
// otherwise, does not hold its lock.
#pragma once

#include <cxxabi.h>

#include <sinew/operation.hpp>
#include <typeinfo>

namespace sinew::detail {

/// Ends its wait, if it has one, and makes it look for a cancellation or an error. The cause must
/// have been recorded first.
void alert(Waiter& waiter, Wakeups& wakeups) noexcept;
void cancel(Waiter& waiter, CancelReason reason, Wakeups& wakeups) noexcept;

/// Whether the waiter has something to throw now. Only the waiter itself may ask.
[[nodiscard]] bool has_alert_to_deliver(Waiter& self) noexcept SINEW_REQUIRES(self.lock);

/// The first half of deliver_alert(). Throws the error that is due to the calling waiter, or else
/// returns whether Cancelled is due.
[[nodiscard]] bool must_throw_cancelled(Waiter& self);

/// `throw Cancelled{}`, as a tail call, which compilers do not make to a function that they know
/// never returns. The unwinder then has one frame less to visit twice, and each takes about 200 ns.
template <class Result = void>
[[gnu::always_inline]] inline Result throw_cancelled() {
  using Throw = Result (*)(void*, const std::type_info*, void (*)(void*));
  auto function = reinterpret_cast<Throw>(reinterpret_cast<void (*)()>(&abi::__cxa_throw));
  asm("" : "+r"(function));
  return function(new (abi::__cxa_allocate_exception(sizeof(Cancelled))) Cancelled,
                  &typeid(Cancelled), nullptr);
}

/// Whether code inside `frame`, with `uncaught` exceptions in flight, is cancelled.
[[nodiscard]] bool is_cancelled_inside(const Waiter& self, const CancelFrame* frame,
                                       int uncaught) noexcept;

// What the waiter itself records, so that a timed block or a task knows how it has ended.

/// A call is failing because of a cancellation. An exception that follows is a consequence of it.
void note_interrupted(Waiter& self) noexcept;
/// The same for a call that reports it by an error code, which a block's result can pass on.
void note_failed_call(Waiter& self) noexcept;
/// The same for a call that does not report it at all: the cancelled block or task must give no
/// result.
void note_cut_short(Waiter& self) noexcept;
/// The exception that is being thrown has a cause of its own, and must not pass for a timeout.
void note_independent_error(Waiter& self) noexcept;
/// An expired block has ended, or a child's error has been delivered.
void note_end_of_interruption(Waiter& self) noexcept;
/// Whether the exception being handled has exactly this type.
[[nodiscard]] bool is_handling(const std::type_info& type) noexcept;
/// Whether the exception being handled is of a kind that a failed call can lead to.
[[nodiscard]] bool may_follow_from_cancellation() noexcept;

/// Throws UsageError unless it is from 0 to 255.
[[nodiscard]] std::uint8_t checked_priority(int priority);

/// Each of these three also moves the waiter to its new place in whatever queue holds it.
void set_base_priority(Waiter& waiter, std::uint8_t priority, Wakeups& wakeups) noexcept;
/// Has the waiter inherit `priority` through `entry`, in place of whatever it inherited through
/// that before.
void inherit_priority(Waiter& waiter, InheritedPriority& entry, std::uint8_t priority,
                      Wakeups& wakeups) noexcept;
/// Ends that inheritance.
void end_inheritance(Waiter& waiter, InheritedPriority& entry, Wakeups& wakeups) noexcept;

/// Reads a mutex's holder without its lock. It is for dumps, where a stale answer does no harm.
[[gnu::no_sanitize_thread, gnu::noinline]] inline const void* read_unlocked(
    Waiter* const& holder) noexcept {
  return *static_cast<Waiter* const volatile*>(&holder);
}

void retain(Waiter& waiter) noexcept;
void release(Waiter& waiter) noexcept;

/// Returns whether that was the last reference, in which case the caller frees the waiter.
[[gnu::always_inline]] inline bool drop_reference(Waiter& waiter) noexcept {
  if (!waiter.shared) return true;
  const Locked locked(waiter.lock);
  return --waiter.references == 0;
}

/// Copies the parent's inherited TaskLocal values, before the child is launched. Passes on what a
/// copy constructor throws.
void inherit_locals(const Waiter& parent, Waiter& child);
/// Destroys the waiter's TaskLocal values. It calls this itself, as it ends.
void destroy_locals(Waiter& self) noexcept;

}  // namespace sinew::detail
