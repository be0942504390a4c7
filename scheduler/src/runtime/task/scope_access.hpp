// What a task does to its Scope as it starts and ends. It is inline, for the fast paths of both.
#pragma once

#include <sinew/cancel.hpp>
#include <sinew/scope.hpp>

#include "runtime/task/hand_over.hpp"

namespace sinew::detail {

struct ScopeAccess {
  /// Makes the task a child of the scope. Returns false instead if the scope is at its limit.
  static bool try_enter(Scope& scope, TaskRecord& child) noexcept {
    const Locked locked(scope.lock_);
    if (scope.size_ == scope.options_.limit) return false;
    ++scope.size_;
    adopt(scope, child);
    return true;
  }
  /// The same, but waits for room.
  static void enter(Scope& scope, TaskRecord& child);
  /// For a child that has failed, or that a cancellation has interrupted.
  static void note_early_end(Scope& scope, TaskRecord& child, TaskOutcome outcome,
                             const std::exception_ptr& error) noexcept;
  static SharedDeadline& deadline(const Scope& scope) noexcept { return *scope.deadline_; }
  /// Removes a child that has ended. The scope may be gone once this returns. If the child gives
  /// its `processor`, and gets a successor, it must go on to hand_over_after_exit().
  [[gnu::always_inline]] static Successor leave(Scope& scope, TaskRecord& child,
                                                Processor* processor = nullptr) noexcept {
    Wakeups wakeups;
    {
      const Locked locked(scope.lock_);
      decltype(scope.children_)::remove(static_cast<ChildRecord&>(child));
      if (SINEW_RARELY(scope.entrants_.complete_first(wakeups) != nullptr)) {
        return {};  // that caller of go() takes over the place
      }
      --scope.size_;
      if (scope.joiners_.empty()) return {};
      if (scope.size_ > 0) {
        if (processor != nullptr && !scope.children_.empty()) [[likely]] {
          return hand_over_to_sibling(*processor, child, scope.children_.front());
        }
        run_oldest_ahead(scope);
        return {};
      }
      do {
        scope.joiners_.complete_first(wakeups);
      } while (SINEW_RARELY(!scope.joiners_.empty()));
    }
    if (processor != nullptr) return hand_over_to_joiner(*processor, child, wakeups);
    wakeups.wake_ahead();
    return {};
  }
  /// While the scope is being joined, its unstarted children run ahead of other tasks, oldest
  /// first, so that a tree of scopes goes depth first. Without this a tree needs a stack for each
  /// branch.
  [[gnu::always_inline]] static void run_oldest_ahead(Scope& scope) noexcept
      SINEW_REQUIRES(scope.lock_) {
    if (TaskRecord* const oldest = scope.children_.first()) run_ahead_if_unstarted(*oldest);
  }
  [[nodiscard]] static bool is_cancelled(Scope& scope) noexcept;

  // The steps of Scope::join(), for its awaitable form.

  [[nodiscard]] static Scope::Draining draining(Scope& scope) { return Scope::Draining(scope); }
  [[nodiscard]] static Scope::Draining& as_draining(Scope::Joining& joining) noexcept {
    return joining;
  }
  static void cancel_with_caller(Scope& scope) noexcept {
    const CancelReason reason = cancel_reason();
    scope.cancel(reason != CancelReason::none ? reason : CancelReason::failure);
  }
  static void check_children(Scope& scope) { scope.check_children(/*is_join=*/true); }

 private:
  static void fail(Scope& scope, const TaskRecord& child, const std::exception_ptr& error) noexcept;
  /// Lists a child that `size_` already counts.
  static void adopt(Scope& scope, TaskRecord& task) noexcept SINEW_REQUIRES(scope.lock_) {
    auto& child = static_cast<ChildRecord&>(task);
    child.parent_scope = &scope;
    child.in_scope = true;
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
