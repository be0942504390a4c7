// The context switch: Boost.Context's, plus the state that C and C++ keep for each thread but that
// belongs to a coroutine. Coroutine and the scheduler are built on this; programs rarely need it.
#pragma once

#include <sinew/errno.h>

#include <atomic>
#include <boost/context/detail/fcontext.hpp>
#include <sinew/coro/stack.hpp>

namespace sinew::coro {

/// The layout of __cxa_eh_globals, which the Itanium C++ ABI fixes.
struct ExceptionGlobals {
  void* caught;
  unsigned uncaught;
#ifdef __ARM_EABI__
  void* propagating;
#endif
};

/// Where one OS thread keeps errno and its exceptions. Valid on that thread only.
struct ThreadState {
  int* error_number;
  ExceptionGlobals* exceptions;

  [[nodiscard]] static ThreadState current() noexcept;
};

/// What a suspended coroutine needs to go on.
struct Context {
  /// Null while the coroutine runs. Set only once its registers are saved, so a thread that reads
  /// a non-null value may resume it.
  std::atomic<void*> registers{nullptr};
  /// Where it will resume or, under a sanitizer, what the sanitizer must be told. jump.S writes it.
  void* note = nullptr;
  void* caught = nullptr;
  unsigned uncaught = 0;
  int error_number = 0;
#ifdef __ARM_EABI__
  void* propagating = nullptr;
#endif
};

using Transfer = boost::context::detail::transfer_t;
using Entry = void (*)(Transfer);

/// Makes `context` start in `entry` on `stack`. The entry calls enter() first and leave() last.
void prepare(Context& context, const Stack& stack, Entry entry) noexcept;
void enter(Transfer transfer) noexcept;
/// Switches to `to` for good. The calling stack may be reused once `to` runs.
[[noreturn]] void leave(ThreadState thread, Context& to) noexcept;

namespace detail {

/// Whether ASan or TSan is in the process. Found at run time, so that a program built with ASan
/// can use a Sinew built without.
extern bool sanitized;
void jump_annotated(Context& from, Context& to) noexcept;

#ifdef __x86_64__
extern "C" Transfer sinew_jump(void* to, Context* from, Transfer (*jump)(void*, void*)) noexcept;
#endif

inline void save(ThreadState thread, Context& context) noexcept {
  context.error_number = *thread.error_number;
  context.caught = thread.exceptions->caught;
  context.uncaught = thread.exceptions->uncaught;
#ifdef __ARM_EABI__
  context.propagating = thread.exceptions->propagating;
#endif
}

inline void restore(ThreadState thread, const Context& context) noexcept {
  *thread.error_number = context.error_number;
  thread.exceptions->caught = context.caught;
  thread.exceptions->uncaught = context.uncaught;
#ifdef __ARM_EABI__
  thread.exceptions->propagating = context.propagating;
#endif
}

}  // namespace detail

/// The first half of a switch, which may run out of line: moves errno and the exception state.
/// Returns what to pass to finish_switch(), or null if the whole switch has already happened.
[[nodiscard, gnu::always_inline]] inline void* start_switch(ThreadState thread, Context& from,
                                                            Context& to) noexcept {
  detail::save(thread, from);
  detail::restore(thread, to);
  if (detail::sanitized) [[unlikely]] {
    detail::jump_annotated(from, to);
    return nullptr;
  }
  void* const registers = to.registers.load(std::memory_order_relaxed);
  to.registers.store(nullptr, std::memory_order_relaxed);
  return registers;
}

/// The second half, which returns when `from` is resumed. It belongs inline in the code that
/// waits: each function return after a switch is a likely misprediction, dearer than the switch.
[[gnu::always_inline]] inline void finish_switch(Context& from, void* registers) noexcept {
  if (registers == nullptr) [[unlikely]] {
    return;
  }
#ifdef __x86_64__
  const Transfer back = detail::sinew_jump(registers, &from, boost::context::detail::jump_fcontext);
#else
  const Transfer back = boost::context::detail::jump_fcontext(registers, &from);
#endif
  static_cast<Context*>(back.data)->registers.store(back.fctx, std::memory_order_release);
}

/// Suspends the caller into `from` and resumes `to`.
[[gnu::always_inline]] inline void switch_context(ThreadState thread, Context& from,
                                                  Context& to) noexcept {
  finish_switch(from, start_switch(thread, from, to));
}

}  // namespace sinew::coro
