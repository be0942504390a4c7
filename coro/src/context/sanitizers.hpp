// Tells ASan and TSan about each switch. Call these only when detail::sanitized is set.
#pragma once

#include <sinew/coro/context.hpp>

namespace sinew::coro::detail {

/// Returns the top of what is left of the stack.
std::byte* prepare_annotated(Context& context, const Stack& stack) noexcept;
void enter_annotated(Transfer transfer) noexcept;
[[noreturn]] void leave_annotated(ThreadState thread, Context& to) noexcept;

/// Clears the sanitizer's record of frames that never returned, so that the stack can be reused.
void forget_frames(const Stack& stack) noexcept;

}  // namespace sinew::coro::detail
