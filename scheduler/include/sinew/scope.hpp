// Tasks that end before the block that started them does.
#pragma once

#include <exception>
#include <functional>
#include <limits>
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
  std::uint32_t errand = 0;  // the owner's, when it made the scope
  std::exception_ptr error;  // null unless it is in the owner's list
};

struct ScopeAccess;

}  // namespace detail

/// Has go() and spawn(), as in task.hpp; any task may call them. No child outlives the scope, so
/// children may refer to whatever was declared before it.
///
/// The first error to escape a child cancels the others, and is rethrown once: from the present or
/// next wait of the task that made the scope, or else from join() or the destructor. Later errors
/// are taken to be its consequences, and dropped.
class Scope : public detail::Launcher<Scope> {
  class Draining : public QueuedOperation {
   public:
    explicit Draining(Scope& scope);
    bool attempt() final;
    bool enlist() noexcept final;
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
  /// then throws Cancelled. A child that joins its own scope gets UsageError.
  void join() { join(false); }

  class [[nodiscard]] Joining final : public Draining {
   public:
    using Draining::Draining;
    void result() const { scope_->rethrow_error(); }
  };

  /// Unlike join(), this leaves the children alone if it loses or is cancelled.
  Joining joining() { return Joining(*this); }

  /// Cancels every child, present and future.
  void cancel() noexcept;

 private:
  friend detail::Launcher<Scope>;
  friend detail::ScopeAccess;
  class Entering;

  [[gnu::always_inline]] void launch(detail::TaskRecord& task, const TaskOptions* options) {
    detail::launch(task, nullptr, this, options);
  }
  [[nodiscard]] bool is_settled() noexcept;
  void cancel_children(Wakeups& wakeups) noexcept;
  /// Returns whether there were children to cancel.
  bool cancel_and_drain();
  void join(bool hides_cancellation);
  void fail(std::exception_ptr error) noexcept;
  std::exception_ptr take_error() noexcept;
  void rethrow_error();

  const ScopeOptions options_;
  detail::Waiter& owner_;
  const int uncaught_ = std::uncaught_exceptions();
  detail::PendingError pending_;  // under the owner's lock

  Lock lock_;
  detail::List<detail::TaskRecord, detail::InScope> children_;
  std::size_t size_ = 0;
  WaitQueue joiners_;
  WaitQueue entrants_;
  bool cancelled_ = false;
  bool failed_ = false;
};

}  // namespace sinew
