// Moving a processor's thread from one TLS block to another, as it switches between tasks.
//
// The scheduler loop, and a task that has no block, run on the thread's own state, for which the
// functions here take a null block. What Sinew keeps for the OS thread, in ThisThread, is copied
// along at each move. A task's block is attached to its stack.
//
// A sanitizer keeps its own state in TLS, and must see both halves of a switch with the same. So
// under one, every switch is made on the thread's own state, and a task goes back to its block
// after it has been resumed.
#pragma once

#include <sinew/detail/task_record.hpp>

#include "platform/sanitizers.hpp"
#include "platform/thread_pointer.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew::detail {

/// The task must have a stack.
[[nodiscard]] inline TlsBlock* tls_block_of(const TaskRecord& task) noexcept {
  return static_cast<TlsBlock*>(task.stack.attachment());
}

/// Prepares for a move to `block`, and returns the thread pointer to set, or null if the thread is
/// there already.
[[nodiscard]] void* prepare_move(ProcessorThread& thread, TlsBlock* block) noexcept;

/// Always inlined, because TSan pairs each function's entry and exit within one thread's state.
[[gnu::always_inline]] inline void move_to(ProcessorThread& thread, TlsBlock* block) noexcept {
  void* const pointer = prepare_move(thread, block);
  if (pointer == nullptr) return;
  if (has_thread_sanitizer()) __tsan_release(&thread);
  set_thread_pointer(pointer);
  if (has_thread_sanitizer()) __tsan_acquire(&thread);
}

/// A switch for a processor whose `is_careful` is set. `block` is that of whatever is resumed.
void switch_carefully(ProcessorThread& thread, coro::Context& from, coro::Context& to,
                      TlsBlock* block) noexcept;

/// For a task that has just got its stack. Attaches a block to that, or pins the task, or finds
/// that neither is needed. Returns whether it has done either. A pin lasts until the task ends.
[[nodiscard]] bool attach_tls_block(Processor& processor, TaskRecord& task) noexcept;
/// Gives the block back, once the thread has moved off it.
void detach_tls_block(Processor& processor, TaskRecord& task) noexcept;

/// Tells ASan that the calling thread's stack is now `stack`, and returns what it was before.
std::span<std::byte> exchange_sanitized_stack(std::span<std::byte> stack) noexcept;

/// What a task does first on a stack, if its processor is careful. Returns whether it has to call
/// leave_own_tls() before it gives the stack up.
[[gnu::always_inline]] inline bool enter_own_tls(TaskRecord& task) noexcept {
  Processor& processor = *this_processor();
  if (!attach_tls_block(processor, task)) return false;
  if (TlsBlock* const block = tls_block_of(task)) {
    move_to(processor.thread, block);
    block->donor_stack = exchange_sanitized_stack({task.stack.bottom(), task.stack.top()});
    errno = 0;
  }
  return true;
}

[[gnu::always_inline]] inline void leave_own_tls(TaskRecord& task) noexcept {
  Processor& processor = *this_processor();
  if (const TlsBlock* const block = tls_block_of(task)) {
    exchange_sanitized_stack(block->donor_stack);
    move_to(processor.thread, nullptr);
    detach_tls_block(processor, task);
  }
}

}  // namespace sinew::detail
