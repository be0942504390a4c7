// What others may do to a waiter. The caller keeps it alive, and does not hold its lock.
#pragma once

#include <sinew/operation.hpp>

namespace sinew::detail {

/// Ends its wait, if it has one, and makes it look for a cancellation or an error. The cause must
/// have been recorded first.
void alert(Waiter& waiter, Wakeups& wakeups) noexcept;
void cancel(Waiter& waiter, Wakeups& wakeups) noexcept;

/// Whether the waiter has something to throw now. Only for the waiter itself, holding its lock.
[[nodiscard]] bool has_alert_to_deliver(Waiter& self) noexcept;

/// deliver_alert() in two steps: the first returns whether the second is due. Each frame that
/// Cancelled passes costs half a microsecond, so it is thrown from a bare one. That is not marked
/// noreturn, since compilers make no tail call to such a function.
[[nodiscard]] bool deliver_error(Waiter& self);
void throw_cancelled();

/// For one who has swallowed Cancelled: whatever it was meant for must not give a result.
void note_cut_short(Waiter& self) noexcept;
/// The same, for one whose own result shows that: only a block with no result must not succeed.
void note_unfinished(Waiter& self) noexcept;

/// Throws UsageError unless it is from 0 to 255.
[[nodiscard]] std::uint8_t checked_priority(int priority);

/// Each of these moves the waiter to its new place in whatever queue holds it.
void set_base_priority(Waiter& waiter, std::uint8_t priority, Wakeups& wakeups) noexcept;
void lend(Waiter& waiter, Loan& loan, std::uint8_t priority, bool is_new,
          Wakeups& wakeups) noexcept;
void call_in(Waiter& waiter, Loan& loan, Wakeups& wakeups) noexcept;

/// Reads who holds something without its lock, for a dump, which an old answer does not harm.
[[gnu::no_sanitize_thread, gnu::noinline]] inline const void* glimpse(
    Waiter* const& holder) noexcept {
  return *static_cast<Waiter* const volatile*>(&holder);
}

void retain(Waiter& waiter) noexcept;
void release(Waiter& waiter) noexcept;

/// Returns whether that was the last, in which case the caller frees the waiter.
[[gnu::always_inline]] inline bool drop_reference(Waiter& waiter) noexcept {
  if (!waiter.shared) return true;
  const Locked locked(waiter.lock);
  return --waiter.references == 0;
}

/// For the waiter itself, as it ends.
void destroy_locals(Waiter& self) noexcept;

}  // namespace sinew::detail
