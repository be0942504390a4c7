// Scope. `size_` counts the children, and the callers of go() that have been given a place and not
// yet used it. A child is in `children_` from before it can run until it has nothing left to do, so
// holding `lock_` keeps it alive.
//
// The first error stays in `error_`. A copy lies in the owner's list, under the owner's lock, until
// it has interrupted one of the owner's waits or a join has thrown it.
#include <memory>
#include <sinew/cancel.hpp>
#include <sinew/promise.hpp>
#include <sinew/scope.hpp>

#include "runtime/processor/switch.hpp"
#include "runtime/task/scope_access.hpp"
#include "runtime/wait/deadline.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew {

/// The wait of go() or spawn() for room in a scope that is at its limit.
class Scope::Entering final : public QueuedOperation {
 public:
  explicit Entering(Scope& scope) noexcept
      : QueuedOperation(scope.lock_, scope.entrants_), scope_(scope) {}

  bool attempt() override {
    const Locked locked(scope_.lock_);
    if (!has_room()) return false;
    ++scope_.size_;
    return true;
  }
  bool enlist() noexcept override {
    return enlist_unless([this]() SINEW_REQUIRES(scope_.lock_) { return has_room(); });
  }
  void result() const noexcept {}
  Awaited awaited() const noexcept override {
    return {.action = "for room in scope", .object = &scope_};
  }

 private:
  [[nodiscard]] bool has_room() const noexcept SINEW_REQUIRES(scope_.lock_) {
    return scope_.size_ < scope_.options_.limit;
  }

  Scope& scope_;
};

/// The wait of a plain join, whose first round hands the processor over to a child if it can.
class Scope::HandingOver final : public Joining {
 public:
  using Joining::Joining;

  [[gnu::always_inline]] bool enlist() noexcept override {
    if (processor_ == nullptr) return Joining::enlist();
    return enlist_unless(scope_->lock_, [this]() SINEW_REQUIRES(scope_->lock_) {
      detail::TaskRecord* const oldest = scope_->children_.first();
      if (oldest != nullptr && detail::hand_over_if_unstarted(*processor_, *oldest, [&] {
            return processor_->stacks.try_start(*oldest);
          })) {
        child_ = oldest;
      }
      return scope_->size_ == 0;
    });
  }

  /// wait(), but for the result.
  [[gnu::always_inline]] void await() {
    detail::Abandoner<HandingOver> loser{this};
    detail::Waiter& self = detail::begin_wait();
    if (!attempt()) {
      park(self);
      if (SINEW_RARELY(self.winner == nullptr)) detail::Waiting::persist(self, *this);
    }
    loser.operation = nullptr;
  }

 private:
  [[gnu::noinline]] void park(detail::Waiter& self) {
    detail::Processor* const processor = processor_ = detail::this_processor();
    const bool must_park = detail::Waiting::begin(self, *this);
    processor_ = nullptr;
    if (child_ != nullptr) [[likely]] {
      detail::sinew_this_thread.waiter = child_;
      return detail::switch_to(*processor, self.context, *child_);
    }
    if (must_park) detail::Waiting::suspend(self);
  }

  detail::Processor* processor_ = nullptr;
  detail::TaskRecord* child_ = nullptr;
};

[[gnu::always_inline]] inline void Scope::note_owner() {
  if (SINEW_RARELY(owner_.frames != nullptr)) deadline_ = detail::share_deadline(owner_);
  pending_.callback_count = owner_.callback_count;
  if (const detail::TaskRecord* const task = detail::as_task(&owner_)) [[likely]] {
    uncaught_ = static_cast<int>(detail::this_processor()->thread.state.exceptions->uncaught);
    const auto depth = reinterpret_cast<std::uintptr_t>(task->stack.top()) -
                       reinterpret_cast<std::uintptr_t>(this);
    if (depth <= coro::kMinStackSize) return;
  } else {
    uncaught_ = std::uncaught_exceptions();
  }
  retains_owner_ = true;
  detail::retain(owner_);
}

Scope::Scope() : owner_(detail::current_waiter()) { note_owner(); }

Scope::Scope(ScopeOptions options)
    : options_(std::move(options)), owner_(detail::current_waiter()) {
  if (options_.limit == 0) detail::misuse("a Scope's limit must be at least 1");
  note_owner();
}

/// Whether a join would return at once and throw nothing, as it usually would after one.
[[gnu::always_inline]] inline bool Scope::is_settled() noexcept {
  const Locked locked(lock_);
  return size_ == 0 && !error_ && !cut_short_ && detail::this_waiter() == &owner_ &&
         !owner_.alert.load(std::memory_order_relaxed);
}

Scope::~Scope() noexcept(false) {
  if (SINEW_RARELY(!is_settled())) {
    settle();
  } else if (SINEW_RARELY(retains_owner_)) {
    detail::release(owner_);
  }
}

[[gnu::always_inline]] inline void Scope::drain(bool is_join) {
  HandingOver operation(*this);
  try {
    operation.await();
  } catch (const Cancelled&) {
    const bool had_children = cancel_and_drain();
    if (had_children && !is_join) detail::note_cut_short(detail::current_waiter());
    check_children(is_join);
    if (is_join) throw;
    return;
  } catch (...) {
    cancel_and_drain();
    throw;
  }
  if (SINEW_RARELY(!is_settled())) check_children(is_join);
}

[[gnu::noinline]] void Scope::settle() {
  const auto finish = [](Scope* scope) {
    if (const std::exception_ptr error = scope->take_pending_error()) {
      detail::observer::error_unjoined(nullptr, error);
    }
    if (scope->retains_owner_) detail::release(scope->owner_);
  };
  const std::unique_ptr<Scope, decltype(finish)> finisher(this);
  if (std::uncaught_exceptions() > uncaught_) {
    cancel_and_drain();
    return;
  }
  drain(false);
}

void Scope::join() { drain(true); }

bool Scope::cancel_and_drain() {
  Draining draining(*this);
  const bool had_children = !draining.attempt();
  detail::ScopeAccess::cancel_with_caller(*this);
  const Shield shield;
  wait(draining);
  return had_children;
}

void Scope::check_children(bool is_join) {
  std::exception_ptr error;
  bool was_timed_out = false;
  {
    const Locked locked(lock_);
    if (!error_ && !cut_short_) return;
    if (std::exchange(reported_, true) && !is_join) return;
    error = error_;
    was_timed_out = cancellation_ == CancelReason::deadline;
  }
  if (error) {
    take_pending_error();
    detail::note_independent_error(detail::current_waiter());
    std::rethrow_exception(std::move(error));
  }
  // A destructor throws only for children that were started after a join had timed out. Other
  // scopes may be destroyed where nothing can be thrown, long after a shutdown or their block.
  if (!pass_on_cancellation(is_join) && (is_join || was_timed_out)) {
    throw TaskCancelled("the tasks of the joined Scope were cancelled before they had finished");
  }
}

bool Scope::pass_on_cancellation(bool may_throw) {
  detail::Waiter& self = detail::current_waiter();
  detail::cancel_if_stopping(self);
  if (may_throw) detail::check_alert(self);
  detail::note_cut_short(self);
  if (deadline_ && detail::cut_blocks_short(self, *deadline_)) return true;
  if (self.is_cancelled()) self.cut_short = true;  // also from under a Shield
  return self.is_cancelled() || cancelled();
}

/// If the scope's own error has ended this wait, the join has thrown it.
void Scope::Joining::abandon() noexcept {
  if (!came_before_error_ || !scope_->has_interrupted_caller()) return;
  const Locked locked(scope_->lock_);
  scope_->reported_ = true;
}

Scope::Draining::Draining(Scope& scope)
    : QueuedOperation(scope.lock_, scope.joiners_), scope_(&scope) {
  const detail::TaskRecord* const caller = detail::as_task(detail::this_waiter());
  if (caller != nullptr && caller->scope() == &scope) {
    detail::misuse("a task cannot join the Scope that it is a child of");
  }
}

bool Scope::Draining::attempt() {
  const Locked locked(scope_->lock_);
  return scope_->size_ == 0;
}

bool Scope::Draining::enlist() noexcept {
  return enlist_unless([this]() SINEW_REQUIRES(scope_->lock_) {
    detail::ScopeAccess::run_oldest_ahead(*scope_);
    return scope_->size_ == 0;
  });
}

void Scope::cancel(CancelReason reason) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  // A caller that has been told of the timeout, and now cancels, is not told again.
  if (reason == CancelReason::requested && reported_) cut_short_ = false;
  cancel_children(reason, wakeups);
}

void Scope::cancel_children(CancelReason reason, Wakeups& wakeups) noexcept {
  if (cancellation_ != CancelReason::none) return;
  cancellation_ = reason;
  for (auto* child = children_.first(); child != nullptr; child = children_.after(*child)) {
    detail::cancel(*child, reason, wakeups);
  }
}

void Scope::fail(std::exception_ptr error) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (error_) return;
  error_ = std::move(error);
  reported_ = false;
  {
    const Locked owner_locked(owner_.lock);
    pending_.error = error_;
    pending_.next = std::exchange(owner_.errors, &pending_);
  }
  detail::alert(owner_, wakeups);
  cancel_children(CancelReason::failure, wakeups);
}

std::exception_ptr Scope::take_pending_error() noexcept {
  const Locked locked(owner_.lock);
  if (pending_.error) detail::remove_from(owner_.errors, pending_, &detail::PendingError::next);
  return std::exchange(pending_.error, nullptr);
}

namespace detail {

void ScopeAccess::enter(Scope& scope, TaskRecord& child) {
  // Starting a child is no wait unless it has to be, so a cancelled task can still start one.
  if (try_enter(scope, child)) return;
  wait(Scope::Entering(scope));
  const Locked locked(scope.lock_);
  adopt(scope, child);
}

void ScopeAccess::fail(Scope& scope, const TaskRecord& child,
                       const std::exception_ptr& error) noexcept {
  if (!scope.options_.on_error) return scope.fail(error);
  try {
    scope.options_.on_error(error);
  } catch (const Cancelled&) {
    if (!child.is_cancelled()) scope.fail(for_other_tasks(std::current_exception()));
  } catch (...) {
    scope.fail(std::current_exception());
  }
}

void ScopeAccess::note_early_end(Scope& scope, TaskRecord& child, TaskOutcome outcome,
                                 const std::exception_ptr& error) noexcept {
  if (outcome == TaskOutcome::threw) return fail(scope, child, error);
  // A child's timeout counts even if the child has handled it, whereas a shutdown counts only if
  // the child did not finish. For the other reasons, the program has asked for the cancellation or
  // gets an error.
  const CancelReason reason = child.cancellation;
  const bool is_unfinished = outcome == TaskOutcome::cancelled || child.cut_short;
  const bool was_stopped = reason == CancelReason::shutdown && is_unfinished;
  if (reason != CancelReason::deadline && !was_stopped) return;
  const Locked locked(scope.lock_);
  scope.cut_short_ = true;
  if (!scope.error_) scope.reported_ = false;
}

bool ScopeAccess::is_cancelled(Scope& scope) noexcept {
  const Locked locked(scope.lock_);
  return scope.cancellation_ != CancelReason::none;
}

}  // namespace detail
}  // namespace sinew
