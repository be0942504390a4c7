// What a task tells its Scope.
#pragma once

#include <sinew/scope.hpp>

namespace sinew::detail {

struct ScopeAccess {
  /// Waits while the scope is at its limit.
  static void enter(Scope& scope, TaskRecord& child);
  static void fail(Scope& scope, TaskRecord& child) noexcept;
  /// The scope may be gone once this returns.
  static void leave(Scope& scope, TaskRecord& child) noexcept;
  [[nodiscard]] static bool is_cancelled(Scope& scope) noexcept;
};

}  // namespace sinew::detail
