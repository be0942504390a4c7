// A count of permits that tasks can wait for.
#pragma once

#include <cstddef>
#include <sinew/wait_queue.hpp>

namespace sinew {

/// Shaped like std::counting_semaphore. Permits go to waiters by priority, and then in order.
class Semaphore {
 public:
  /// Throws UsageError if `permits` is negative.
  constexpr explicit Semaphore(std::ptrdiff_t permits = 0) : permits_(permits) {
    if (permits < 0) detail::misuse("a Semaphore cannot start with a negative count");
  }

  class [[nodiscard]] Acquiring : public QueuedOperation {
   public:
    explicit Acquiring(Semaphore& semaphore) noexcept
        : QueuedOperation(semaphore.lock_, semaphore.waiters_), semaphore_(&semaphore) {}
    bool attempt() final { return semaphore_->try_acquire(); }
    bool enlist() noexcept final {
      return enlist_unless(
          [this]() SINEW_REQUIRES(semaphore_->lock_) { return semaphore_->permits_ > 0; });
    }
    void result() const noexcept {}
    Awaited awaited() const noexcept override {
      return {.action = "for semaphore", .object = semaphore_};
    }

   private:
    Semaphore* semaphore_;
  };

  /// A wait like any other: it throws Cancelled, having taken no permit.
  [[gnu::always_inline]] void acquire() { wait(acquiring()); }
  Acquiring acquiring() noexcept { return Acquiring(*this); }

  bool try_acquire() noexcept {
    const Locked locked(lock_);
    if (permits_ == 0) return false;
    --permits_;
    return true;
  }

  /// Throws UsageError if `permits` is negative or the count would overflow.
  void release(std::ptrdiff_t permits = 1);

 private:
  Lock lock_;
  WaitQueue waiters_ SINEW_GUARDED_BY(lock_);
  std::ptrdiff_t permits_ SINEW_GUARDED_BY(lock_);
};

}  // namespace sinew
