// Tasks that end before the block that started them does.
#pragma once

#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <sinew/task.hpp>

namespace sinew {

struct ScopeOptions {
  /// For servers: is called on the failing child's task with each error, and the siblings are
  /// spared. An error that it throws itself fails the scope.
  std::function<void(std::exception_ptr)> on_error{};
  /// How many children may exist at once. At the limit, go() and spawn() wait.
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

namespace detail {

/// A child's error, on its way to the waiter that owns the scope.
struct PendingError {
  PendingError* next = nullptr;
  /// The owner's count of callbacks when it made the scope: see Waiter.
  std::uint32_t callback_count = 0;
  /// One of the owner's waits has thrown it. Only the owner uses this.
  bool has_interrupted_owner = false;
  std::exception_ptr error;  // null unless it is in the owner's list
};

struct ScopeAccess;

}  // namespace detail

/// Has go() and spawn(), as in task.hpp; any task may call them. No child outlives the scope, so
/// children may refer to whatever was declared before it.
///
/// The first error to escape a child cancels the others, and interrupts the present or next wait of
/// the task that made the scope. Even if that task catches it there, join() throws it too, and so
/// does the destructor if no join has. Later errors are taken to be its consequences, and dropped.
///
/// A scope that is made inside a timed block passes the deadline on to its children, which are
/// cancelled when it comes, whatever their owner is doing. That ends with the block.
class Scope : public detail::Launcher<Scope> {
  /// Completes when no child is left, and reports nothing about them.
  class Draining : public QueuedOperation {
   public:
    explicit Draining(Scope& scope);
    bool attempt() final;
    bool enlist() noexcept override;
    void result() const noexcept {}
    Awaited awaited() const noexcept final {
      return {.action = "for scope", .object = scope_, .holder = scope_};
    }

   protected:
    Scope* scope_;
  };

 public:
  Scope();
  /// Throws UsageError if the limit is 0.
  explicit Scope(ScopeOptions options);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  /// Joins, after cancelling the children if the caller is unwinding or cancelled. It never throws
  /// Cancelled; but if it cuts children short, the timed-out block or cancelled task around it
  /// gives no result. A child's error that it cannot throw, during unwinding, is printed as
  /// unjoined.
  ~Scope() noexcept(false);

  /// Waits until no child is left. If the caller is cancelled it cancels them, still waits, and
  /// then throws Cancelled. If a deadline or a shutdown has cancelled children but not the caller,
  /// it throws TaskCancelled. A child that joins its own scope gets UsageError.
  void join();

  class [[nodiscard]] Joining : public Draining {
   public:
    explicit Joining(Scope& scope)
        : Draining(scope), came_before_error_(!scope.has_interrupted_caller()) {}
    void abandon() noexcept override;
    void result() const { scope_->check_children(true); }

   private:
    /// No child's error had been thrown in the caller when this was made.
    bool came_before_error_;
  };

  /// Unlike join(), this leaves the children alone if it loses or is cancelled.
  Joining joining() { return Joining(*this); }

  /// Cancels every child, present and future.
  void cancel() noexcept { cancel(CancelReason::requested); }

 private:
  friend detail::Launcher<Scope>;
  friend detail::ScopeAccess;
  class Entering;
  class HandingOver;

  [[gnu::always_inline]] void launch(detail::TaskRecord& task, const TaskOptions* options) {
    detail::launch(task, nullptr, this, options);
  }
  void note_owner();
  [[nodiscard]] bool is_settled() noexcept;
  /// The destructor of a scope that is not settled.
  void settle();
  void cancel(CancelReason reason) noexcept;
  void cancel_children(CancelReason reason, Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);
  /// Returns whether there were children to cancel.
  bool cancel_and_drain();
  /// The body of join() and, with false, of the destructor.
  void drain(bool is_join);
  /// Records the first error, tells the owner and cancels the children.
  void fail(std::exception_ptr error) noexcept;
  [[nodiscard]] bool has_interrupted_caller() const noexcept {
    return detail::this_waiter() == &owner_ && pending_.has_interrupted_owner;
  }
  std::exception_ptr take_pending_error() noexcept;
  /// For when no child is left. Unless all of them finished, it throws, or makes the caller's block
  /// or task give no result.
  void check_children(bool is_join);
  /// If the caller shares the cancellation that ended the children, throws Cancelled or sees that
  /// its block or task gives no result. Otherwise returns false.
  bool pass_on_cancellation(bool may_throw);

  const ScopeOptions options_;
  /// The task or thread that made the scope.
  detail::Waiter& owner_;
  int uncaught_ = 0;
  /// It holds a reference to `owner_`, since it is not on that task's stack and may outlive it.
  bool retains_owner_ = false;
  /// The deadline of the timed block that it was made in, if any.
  std::shared_ptr<detail::SharedDeadline> deadline_;
  /// It is under the owner's lock.
  detail::PendingError pending_;

  Lock lock_{detail::this_bias()};
  detail::List<detail::ChildRecord, detail::InScope> children_ SINEW_GUARDED_BY(lock_);
  std::size_t size_ SINEW_GUARDED_BY(lock_) = 0;
  WaitQueue joiners_ SINEW_GUARDED_BY(lock_);
  /// The callers of go() and spawn() that wait for room.
  WaitQueue entrants_ SINEW_GUARDED_BY(lock_);
  std::exception_ptr error_ SINEW_GUARDED_BY(lock_);  // the first
  CancelReason cancellation_ SINEW_GUARDED_BY(lock_) = CancelReason::none;
  /// A deadline or a shutdown has ended a child.
  bool cut_short_ SINEW_GUARDED_BY(lock_) = false;
  /// A join has reported `error_` or `cut_short_`, and no child has been started since.
  bool reported_ SINEW_GUARDED_BY(lock_) = false;
};

}  // namespace sinew
