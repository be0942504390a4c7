#include <cxxabi.h>

#include <cstddef>
#include <cstdlib>
#include <sinew/coro/context.hpp>
#include <sinew/coro/thread_local.hpp>

#include "context/sanitizers.hpp"

// In both accessors the empty asm is a side effect that stops the compiler, even with LTO, from
// merging two calls that have a switch between them.
extern "C" [[gnu::noinline]] int* sinew_errno_location() noexcept {
  asm volatile("");
  return __errno_location();
}

namespace sinew::coro {

static_assert(offsetof(Context, note) == sizeof(void*), "jump.S relies on this");

namespace {
SINEW_THREAD_LOCAL(known_state, ThreadState);
}

[[gnu::noinline]] ThreadState ThreadState::current() noexcept {
  asm volatile("");
  return {__errno_location(), reinterpret_cast<ExceptionGlobals*>(abi::__cxa_get_globals())};
}

[[gnu::noinline]] void switch_context(Context& from, Context& to) noexcept {
  ThreadState& state = known_state.value;
  if (state.error_number == nullptr) state = ThreadState::current();
  switch_context(state, from, to);
}

void prepare(Context& context, const Stack& stack, Entry entry) noexcept {
  std::byte* const top =
      detail::sanitized ? detail::prepare_annotated(context, stack) : stack.top();
  // On Linux, Boost makes no use of the size.
  context.registers.store(boost::context::detail::make_fcontext(top, kMinStackSize, entry),
                          std::memory_order_relaxed);
}

void enter(Transfer transfer) noexcept {
  if (detail::sanitized) return detail::enter_annotated(transfer);
  static_cast<Context*>(transfer.data)->registers.store(transfer.fctx, std::memory_order_release);
}

void leave(ThreadState thread, Context& to) noexcept {
  if (detail::sanitized) detail::leave_annotated(thread, to);
  Context ended;
  switch_context(thread, ended, to);
  std::abort();
}

}  // namespace sinew::coro
