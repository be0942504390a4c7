// `size_` counts the children and those who have been promised a place. A child is in `children_`
// from before it can run until it has nothing left to do, so holding `lock_` keeps it alive.
//
// The first error lies in the owner's list until one taker removes it, under the owner's lock.
#include <memory>
#include <sinew/cancel.hpp>
#include <sinew/scope.hpp>

#include "processor/switch.hpp"
#include "program/report.hpp"
#include "task/scope_access.hpp"
#include "wait/waiter.hpp"

namespace sinew {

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
    return enlist_unless([this] { return has_room(); });
  }
  void result() const noexcept {}
  Awaited awaited() const noexcept override {
    return {.action = "for room in scope", .object = &scope_};
  }

 private:
  [[nodiscard]] bool has_room() const noexcept { return scope_.size_ < scope_.options_.limit; }

  Scope& scope_;
};

Scope::Scope() : Scope(ScopeOptions{}) {}

Scope::Scope(ScopeOptions options)
    : options_(std::move(options)), owner_(detail::current_waiter()) {
  if (options_.limit == 0) detail::misuse("a Scope's limit must be at least 1");
  pending_.errand = owner_.errand;
  detail::retain(owner_);  // a scope on the heap may outlive the task that made it
}

Scope::~Scope() noexcept(false) {
  if (is_settled()) {
    detail::release(owner_);
    return;
  }
  const auto finish = [](Scope* scope) {
    if (const std::exception_ptr error = scope->take_error()) {
      detail::report_unjoined("a task in a Scope", error);
    }
    detail::release(scope->owner_);
  };
  const std::unique_ptr<Scope, decltype(finish)> finisher(this);
  if (std::uncaught_exceptions() > uncaught_) {
    cancel_and_drain();
    return;
  }
  join(true);
}

/// Whether a join would return at once and throw nothing, as it usually would after one.
bool Scope::is_settled() noexcept {
  const Locked locked(lock_);
  return size_ == 0 && !failed_ && detail::this_waiter() == &owner_ &&
         !owner_.alert.load(std::memory_order_relaxed);
}

void Scope::join(bool hides_cancellation) {
  Joining operation = joining();
  try {
    wait(operation);
  } catch (const Cancelled&) {
    const bool cut_short = cancel_and_drain();
    rethrow_error();
    if (!hides_cancellation) throw;
    if (cut_short) detail::note_cut_short(detail::current_waiter());
  } catch (...) {
    cancel_and_drain();
    throw;
  }
}

bool Scope::cancel_and_drain() {
  Draining draining(*this);
  const bool had_children = !draining.attempt();
  cancel();
  const Shield shield;
  wait(draining);
  return had_children;
}

Scope::Draining::Draining(Scope& scope)
    : QueuedOperation(scope.lock_, scope.joiners_), scope_(&scope) {
  const detail::Waiter* const self = detail::this_waiter();
  if (self != nullptr && self->is_task &&
      static_cast<const detail::TaskRecord*>(self)->scope == &scope) {
    detail::misuse("a task cannot join the Scope that it is a child of");
  }
}

bool Scope::Draining::attempt() {
  const Locked locked(scope_->lock_);
  return scope_->size_ == 0;
}

bool Scope::Draining::enlist() noexcept {
  return enlist_unless([this] {
    detail::ScopeAccess::hurry_eldest(*scope_);
    return scope_->size_ == 0;
  });
}

void Scope::cancel() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  cancel_children(wakeups);
}

void Scope::cancel_children(Wakeups& wakeups) noexcept {
  if (std::exchange(cancelled_, true)) return;
  for (auto* child = children_.first(); child != nullptr; child = children_.after(*child)) {
    detail::cancel(*child, wakeups);
  }
}

void Scope::fail(std::exception_ptr error) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (std::exchange(failed_, true)) return;
  {
    const Locked owner_locked(owner_.lock);
    pending_.error = std::move(error);
    pending_.next = std::exchange(owner_.errors, &pending_);
  }
  detail::alert(owner_, wakeups);
  cancel_children(wakeups);
}

std::exception_ptr Scope::take_error() noexcept {
  const Locked locked(owner_.lock);
  if (pending_.error) detail::remove_from(owner_.errors, pending_, &detail::PendingError::next);
  return std::exchange(pending_.error, nullptr);
}

void Scope::rethrow_error() {
  if (const std::exception_ptr error = take_error()) std::rethrow_exception(error);
}

namespace detail {

void ScopeAccess::enter(Scope& scope, TaskRecord& child) {
  // Starting a child is no wait unless it has to be, so a cancelled task can still start one.
  if (try_enter(scope, child)) return;
  wait(Scope::Entering(scope));
  const Locked locked(scope.lock_);
  adopt(scope, child);
}

void ScopeAccess::fail(Scope& scope, TaskRecord& child) noexcept {
  child.observed = true;
  if (!scope.options_.on_error) return scope.fail(child.error);
  try {
    scope.options_.on_error(child.error);
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the child is ending anyway
  } catch (...) {
    scope.fail(std::current_exception());
  }
}

bool ScopeAccess::is_cancelled(Scope& scope) noexcept {
  const Locked locked(scope.lock_);
  return scope.cancelled_;
}

}  // namespace detail
}  // namespace sinew
