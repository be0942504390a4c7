// The context switch: Boost.Context's, plus the state that C and C++ keep for each thread but that
// belongs to a coroutine. Coroutine and the scheduler are built on this; programs rarely need it.
#pragma once

#include <sinew/errno.h>
#include <sinew/coro/standard.hpp>

#include <atomic>
#include <boost/context/detail/fcontext.hpp>
#include <cstring>
#include <sinew/coro/atomic.hpp>
#include <sinew/coro/float_mode.hpp>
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

/// The saved state from which a suspended coroutine resumes.
struct Context {
  /// Null while the coroutine runs. Set only once its registers are saved, so a thread that reads
  /// a non-null value may resume it.
  Atomic<void*> registers{nullptr};
  /// Where it will resume or, under a sanitizer, what the sanitizer must be told. jump.S writes it.
  void* note = nullptr;
  ExceptionGlobals exceptions{};
  int error_number = 0;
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
void jump_annotated(ThreadState thread, Context& from, Context& to) noexcept;

#ifdef __x86_64__
extern "C" void sinew_jump(void* to, Context* from, Transfer (*jump)(void*, void*)) noexcept;
struct FloatModeKeeper {};
#else
/// Boost's switch keeps a coroutine's rounding mode only on x86.
struct FloatModeKeeper {
  ~FloatModeKeeper() { mode.restore(); }
  FloatMode mode = FloatMode::current();
};
#endif

[[gnu::always_inline]] inline void copy(ExceptionGlobals& to,
                                        const ExceptionGlobals& from) noexcept {
#ifdef __ARM_EABI__
  to = {from.caught, from.uncaught, from.propagating};  // memcpy() would be a third of a yield
#else
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);  // with the padding, in one instruction
#endif
}

/// All loads come before the stores, since the CPU cannot tell in advance that the stores do not
/// affect them.
[[gnu::always_inline]] inline void swap_state(const ThreadState& thread, Context& from,
                                              const Context& to) noexcept {
  int& error_number = *thread.error_number;
  ExceptionGlobals* const exceptions = thread.exceptions;
  ExceptionGlobals own;
  copy(own, *exceptions);
  const int own_error = error_number;
  copy(*exceptions, to.exceptions);
  error_number = to.error_number;
  copy(from.exceptions, own);
  from.error_number = own_error;
}

/// switch_context() for a caller that has read `to.registers`, and knows of no sanitizer.
[[gnu::always_inline]] inline void jump(const ThreadState& thread, Context& from, Context& to,
                                        void* registers) noexcept {
  to.registers.store(nullptr, std::memory_order_relaxed);
  swap_state(thread, from, to);
#ifdef __x86_64__
  sinew_jump(registers, &from, boost::context::detail::jump_fcontext);
#else
  const FloatModeKeeper keeper;
  const Transfer back = boost::context::detail::jump_fcontext(registers, &from);
  static_cast<Context*>(back.data)->registers.store(back.fctx, std::memory_order_release);
#endif
}

}  // namespace detail

/// Suspends the caller into `from` and resumes `to`.
///
/// Each function return after a switch is a likely misprediction, slower than the switch itself. So
/// make this a tail call, from a function that the waiting code calls directly.
[[gnu::always_inline]] inline void switch_context(const ThreadState& thread, Context& from,
                                                  Context& to) noexcept {
  if (detail::sanitized) [[unlikely]] {
    [[maybe_unused]] const detail::FloatModeKeeper keeper;
    return detail::jump_annotated(thread, from, to);
  }
  detail::jump(thread, from, to, to.registers.load(std::memory_order_relaxed));
}

/// leave(), for a coroutine that `to` switched to last, and whose calls have all returned since.
/// The top of the CPU's return predictor is then still that of `to`, so this makes no call, and
/// `to` resumes by a return. Without that, `fib` is 1.45 times slower. It is not for a process that
/// has a sanitizer.
///
/// It never returns, but does not say so, since compilers take all that leads to such a call for
/// cold code.
[[gnu::always_inline]] inline void return_to(const ThreadState& thread, Context& to) noexcept {
#ifdef __x86_64__
  Context ended{.note = to.note};
  void* const registers = to.registers.load(std::memory_order_relaxed);
  to.registers.store(nullptr, std::memory_order_relaxed);
  detail::swap_state(thread, ended, to);
  // The frame of a caller that makes other calls has nothing below the stack pointer.
  asm volatile("jmp *%2"
               :
               : "D"(registers), "S"(&ended), "r"(boost::context::detail::jump_fcontext)
               : "memory");
#else
  leave(thread, to);
#endif
}

/// The same, for a caller that does not know its thread.
void switch_context(Context& from, Context& to) noexcept;

}  // namespace sinew::coro
