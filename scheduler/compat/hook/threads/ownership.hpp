// Who owns a lock that a task has taken.
//
// Usually that is the task, through its TLS block, and it may park while it holds the lock. In two
// cases the owner is the processor's thread instead, and parking is forbidden until the lock is
// released, since other tasks on the thread would pass for its owner:
//
//   - The task has no TLS block.
//   - The kernel or other processes read the owner's id, which must then be a real thread's. Those
//     are the *system locks*: process-shared, robust and priority-inheriting ones.
#pragma once

#include "hook/parking.hpp"
#include "runtime/tls/tls_switch.hpp"

namespace sinew::hook {

[[gnu::always_inline]] inline bool has_tls_block() noexcept {
  return detail::this_thread().tls_block != nullptr;
}

/// Each takes and returns the result of a call that locks, or unlocks, on behalf of the thread.
inline int note_taken_by_thread(int result) noexcept {
  if (result == 0 || result == EOWNERDEAD) forbid_parking();
  return result;
}
inline int note_released_by_thread(int result) noexcept {
  if (result == 0) allow_parking();
  return result;
}

/// The same for a lock that is no system lock.
[[gnu::always_inline]] inline int note_taken(int result) noexcept {
  detail::TlsBlock* const block = detail::this_thread().tls_block;
  if (block == nullptr) return note_taken_by_thread(result);
  if (result == 0) ++block->locks_held;
  return result;
}
[[gnu::always_inline]] inline int note_released(int result) noexcept {
  detail::TlsBlock* const block = detail::this_thread().tls_block;
  if (block == nullptr) return note_released_by_thread(result);
  if (result == 0 && block->locks_held > 0) --block->locks_held;
  return result;
}

/// Makes a call on a system lock, with the state of the OS thread. It may block that thread.
template <class Call>
[[gnu::noinline]] int call_as_thread(Call call) {
  detail::TlsBlock* const own = detail::this_thread().tls_block;
  if (own == nullptr) return call();
  detail::ProcessorThread& thread = detail::this_processor()->thread;
  detail::move_to(thread, nullptr);
  const int result = call();
  detail::move_to(thread, own);
  return result;
}

}  // namespace sinew::hook
