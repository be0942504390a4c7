// Tells the runtime of each *module* (an executable or a shared library) whose code uses Sinew, as
// it is loaded. If the module has thread_local variables, tasks need thread state of their own.
#pragma once

#include <sinew/coro/lasting.hpp>

namespace sinew::detail {

/// `address` is any in the module.
void note_module(const void* address) noexcept;

/// Each module has its own copy of this.
[[gnu::visibility("hidden")]] inline constinit bool module_is_noted = false;

[[gnu::constructor(coro::kLoadThird + 1)]] static void note_this_module() noexcept {
  if (!module_is_noted) note_module(&module_is_noted);
  module_is_noted = true;
}

}  // namespace sinew::detail
