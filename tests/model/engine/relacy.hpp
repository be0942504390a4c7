// Relacy, without the macros by which its main header redefines `new`, `errno` and memory orders.
#pragma once

// clang-format off: these depend on their order
#include <relacy/base.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/atomic.hpp>
#include <relacy/var.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
// clang-format on

namespace model {

/// In one execution: the check's own, two or three processors, the monitor and a few plain ones.
inline constexpr rl::thread_id_t kThreads = 8;

inline rl::thread_info<kThreads>& running_thread() noexcept {
  return static_cast<rl::thread_info<kThreads>&>(*rl::ctx().threadx_);
}

}  // namespace model
