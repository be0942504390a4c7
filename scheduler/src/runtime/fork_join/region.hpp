// A *region* is a task's ForkList, with all that its thieves share. It is opened by the task's
// outermost parallel call, and by a nested one whose context differs, as under a timeout.
//
// *Finding a processor.* While a region has unclaimed bodies, it has one thief *on standby*: a task
// that is ready and has not started. Whatever runs that thief is a reason to share the work: an
// idle processor has stolen it, or the owner has waited. It robs the outermost fork that it can,
// puts another thief on standby if any bodies are left, and runs its share in a region of its own.
// So the scheduler knows nothing of forks, and its rules for priorities and for stuck processors
// hold for them. Usually the owner finishes first, and takes the thief back before it has had a
// stack.
//
// *Stealing.* A thief holds `lock_`, whereas the owner takes each step with
//
//     store (the innermost fork, or its next body);  load must_lock;  if set, take `lock_` once
//
// A thief first sets `must_lock`, and makes sure that the owner sees that: either the owner
// acknowledges it, or a membarrier runs a fence on the owner's core. So for each step, either the
// thief sees it, or the owner waits until the theft is over before it reads `end` or frees the
// fork. The biased Lock works in the same way, but after a revocation it needs thousands of atomic
// acquisitions, each of which would cost a loop of small bodies ten times the body.
//
// `must_lock` is also set while no thief is on standby, so that the next fork supplies one.
//
// The owner waits for every thief that has robbed it, but not for one on standby that has left its
// run queue. That one frees the region when it runs. `lock_` is taken before a run queue's or a
// waiter's.
#pragma once

#include <sinew/coro/float_mode.hpp>
#include <sinew/detail/fork.hpp>
#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// What goes down from a region's owner to its stolen bodies, besides its priority. It lies on the
/// owner's stack, and does not change.
struct ForkContext {
  coro::FloatMode float_mode = coro::FloatMode::current();
  std::shared_ptr<SharedDeadline> deadline{};
  /// Holds copies of the owner's inherited TaskLocal values, if it has any.
  const Waiter* locals = nullptr;
  /// No cancellation of the owner's task reaches the bodies, so a shutdown must not either.
  bool is_shielded = false;
};

class Region final : public ForkList {
 public:
  /// Runs a share in the calling task, in a new region unless the present one will do.
  static std::unique_ptr<PartialResult> run(TaskRecord& self, Job job, Share share,
                                            coro::FloatMode float_mode);

  // For thieves.

  /// Ends the thief's standby. Returns whether it has got a share, and so must call finish(). If it
  /// has not, the region may be gone.
  bool steal(Thief& thief) noexcept;
  /// `error` is null if the share has run to its end. The region may be gone once this returns.
  void finish(Thief& thief, std::exception_ptr error) noexcept;
  [[nodiscard]] const ForkContext& context() const noexcept { return context_; }

 private:
  friend ForkList;
  class Joining;

  Region(TaskRecord& owner, const ForkContext& context) noexcept;
  void close() noexcept;
  void destroy() noexcept;

  void meet_thieves(const Fork* fork);
  void stop_owner() noexcept SINEW_REQUIRES(lock_);
  /// The outermost fork that is worth robbing, or null. Sets `has_more` if there is another too.
  Fork* choose_victim(bool& has_more) noexcept SINEW_REQUIRES(lock_);
  /// Takes the fork's unclaimed bodies away, and cancels its thieves. Returns false instead if that
  /// has been done already.
  bool halt(Fork& fork, CancelReason why, Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);
  /// Unless another body has failed first, records the error and stops the thief's fork.
  void fail(Thief& thief, const std::exception_ptr& error) noexcept;
  /// If the fork is a stolen share of a call, fails the rest of that call at once. The owner could
  /// only do so after waiting for its own thieves, by when a later error might have taken its
  /// place.
  void pass_failure_up(const Fork& fork, const std::exception_ptr& error) noexcept;
  void abandon(Fork& fork);
  /// For when the fork's thieves have all finished.
  std::unique_ptr<PartialResult> collect(Fork& fork);

  const ForkContext& context_;
  /// The owner, if it is a thief that has opened this region for its share.
  Thief* const robber_;
  /// The owner has seen `must_lock_`. Cleared with it.
  std::atomic<bool> is_acknowledged_{false};
  /// How many steps the owner has taken since `must_lock_` was set.
  std::uint32_t locked_steps_ SINEW_GUARDED_BY(lock_) = 0;
  /// How many of the owner's forks have a stolen body that has failed.
  std::uint32_t failures_ SINEW_GUARDED_BY(lock_) = 0;
  bool is_closed_ SINEW_GUARDED_BY(lock_) = false;
  Thief* standby_ SINEW_GUARDED_BY(lock_) = nullptr;
  /// Holds the owner's Joining, if it has one.
  WaitQueue joiner_ SINEW_GUARDED_BY(lock_);
  Lock lock_;
};

}  // namespace sinew::detail
