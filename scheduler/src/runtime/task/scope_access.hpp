// What a task tells its Scope.
#pragma once

#include <sinew/scope.hpp>

#include "runtime/processor/switch.hpp"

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
  /// For a child that has failed, or that a cancellation has interrupted.
  static void note_early_end(Scope& scope, TaskRecord& child, Outcome outcome) noexcept;
  static SharedDeadline& deadline(const Scope& scope) noexcept { return *scope.deadline_; }
  /// The scope may be gone once this returns.
  [[gnu::always_inline]] static void leave(Scope& scope, TaskRecord& child) noexcept {
    Wakeups wakeups;
    {
      const Locked locked(scope.lock_);
      decltype(scope.children_)::remove(child);
      if (SINEW_RARELY(scope.entrants_.complete_first(wakeups) != nullptr)) {
        return;  // who takes over its place
      }
      if (--scope.size_ == 0) {
        scope.joiners_.complete_all(wakeups);
      } else if (!scope.joiners_.empty()) {
        hurry_eldest(scope);
      }
    }
    wakeups.wake_ahead();
  }
  /// While the scope is being joined its children run ahead, one after another, so that a tree of
  /// scopes goes depth first. Needs the scope's lock.
  [[gnu::always_inline]] static void hurry_eldest(Scope& scope) noexcept {
    if (TaskRecord* const eldest = scope.children_.first()) run_ahead_if_unstarted(*eldest);
  }
  [[nodiscard]] static bool is_cancelled(Scope& scope) noexcept;

 private:
  static void fail(Scope& scope, TaskRecord& child) noexcept;
  /// For a child that has a place. Needs the scope's lock.
  static void adopt(Scope& scope, TaskRecord& child) noexcept {
    child.scope = &scope;
    if (SINEW_RARELY(scope.deadline_ != nullptr)) child.inherits_deadline = true;
    if (SINEW_RARELY(scope.cancellation_ != CancelReason::none)) {
      child.cancellation.store(scope.cancellation_, std::memory_order_relaxed);
      child.alert.store(true, std::memory_order_relaxed);
      scope.reported_ = false;
    }
    scope.children_.push_back(child);
  }
};

}  // namespace sinew::detail
