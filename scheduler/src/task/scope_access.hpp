// What a task tells its Scope.
#pragma once

#include <sinew/scope.hpp>

namespace sinew::detail {

struct ScopeAccess {
  /// Gives false if the scope is at its limit.
  static bool try_enter(Scope& scope, TaskRecord& child) noexcept {
    const Locked locked(scope.lock_);
    if (scope.size_ == scope.options_.limit) return false;
    ++scope.size_;
    adopt(scope, child);
    return true;
  }
  /// Waits instead.
  static void enter(Scope& scope, TaskRecord& child);
  static void fail(Scope& scope, TaskRecord& child) noexcept;
  /// The scope may be gone once this returns.
  static void leave(Scope& scope, TaskRecord& child) noexcept;
  [[nodiscard]] static bool is_cancelled(Scope& scope) noexcept;

 private:
  /// For a child that has a place. Needs the scope's lock.
  static void adopt(Scope& scope, TaskRecord& child) noexcept {
    child.scope = &scope;
    child.cancel_requested.store(scope.cancelled_, std::memory_order_relaxed);
    child.alert.store(scope.cancelled_, std::memory_order_relaxed);
    scope.children_.push_back(child);
  }
};

}  // namespace sinew::detail
