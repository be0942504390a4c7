// Waiting for a number of things to finish.
#pragma once

#include <cstddef>
#include <sinew/errors.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew {

/// A count that tasks wait to see at zero. It can be used again, and may be destroyed as soon as a
/// wait has returned.
///
/// A wait by a task that has just started others is taken for a join. Those tasks then run ahead of
/// older ones, and so does the waiter afterwards, so that a tree of wait groups runs depth first.
class WaitGroup {
 public:
  constexpr WaitGroup() noexcept = default;
  explicit WaitGroup(std::ptrdiff_t count) { add(count); }

  /// Throws UsageError, and changes nothing, if the count would fall below zero.
  [[gnu::always_inline]] void add(std::ptrdiff_t count = 1) {
    Wakeups wakeups;
    {
      const Locked locked(lock_);
      std::ptrdiff_t sum = 0;
      if (__builtin_add_overflow(count_, count, &sum) || sum < 0) [[unlikely]] {
        detail::misuse(count < 0 ? "a WaitGroup's count went below zero: more done() than add()"
                                 : "a WaitGroup's count overflowed");
      }
      count_ = sum;
      if (sum != 0) return;
      waiters_.complete_all(wakeups);
      if (!std::exchange(is_joined_, false)) return;
    }
    wakeups.wake_ahead_or_elsewhere();
  }

  [[gnu::always_inline]] void done() { add(-1); }

  class [[nodiscard]] Waiting : public QueuedOperation {
   public:
    explicit Waiting(WaitGroup& group) noexcept
        : QueuedOperation(group.lock_, group.waiters_), group_(&group) {}
    bool attempt() final {
      const Locked locked(group_->lock_);
      return group_->count_ == 0;
    }
    bool only_found_an_end() const noexcept final { return true; }
    bool enlist() noexcept final;
    void result() const noexcept {}
    Awaited awaited() const noexcept override {
      return {.action = "for wait group", .object = group_};
    }

   private:
    WaitGroup* group_;
  };

  [[gnu::always_inline]] void wait() { sinew::wait(waiting()); }
  Waiting waiting() noexcept { return Waiting(*this); }

 private:
  [[no_unique_address]] Lock lock_;
  /// A waiter is joining tasks that it has started.
  bool is_joined_ SINEW_GUARDED_BY(lock_) = false;
  WaitQueue waiters_ SINEW_GUARDED_BY(lock_);
  std::ptrdiff_t count_ SINEW_GUARDED_BY(lock_) = 0;
};

}  // namespace sinew
