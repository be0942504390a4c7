// Set-up that is done once, by whichever task or thread first needs it.
#pragma once

#include <atomic>
#include <concepts>
#include <functional>
#include <sinew/semaphore.hpp>

namespace sinew {

/// Like std::once_flag, but the set-up may wait, and latecomers wait as tasks.
class Once {
 public:
  /// Calls `fn`, unless a call has returned already. If another is in progress, this waits for it,
  /// and can be cancelled meanwhile. If `fn` throws or is cancelled, the next caller tries again.
  /// Throws UsageError if `fn` calls this.
  template <std::invocable Fn>
  void call(Fn&& fn) {
    if (done()) [[likely]] {
      return;
    }
    const Turn turn(*this);
    if (done()) return;
    std::invoke(std::forward<Fn>(fn));
    done_.store(true, std::memory_order_release);
  }

  /// Whether a call has returned. If so, all that it did is visible to the caller.
  [[nodiscard]] bool done() const noexcept { return done_.load(std::memory_order_acquire); }

 private:
  /// Excludes other callers for as long as it exists.
  class Turn {
   public:
    explicit Turn(Once& once) : once_(once) {
      const detail::Waiter* const self = &detail::current_waiter();
      if (once.caller_ == self) detail::misuse("a Once's function has called that Once again");
      if (!once.turns_.try_acquire()) once.turns_.acquire();
      once.caller_ = self;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      once_.caller_ = nullptr;
      once_.turns_.release();
    }

   private:
    Once& once_;
  };

  std::atomic<bool> done_{false};
  /// Whose turn it is.
  std::atomic<const detail::Waiter*> caller_{nullptr};
  Semaphore turns_{1};
};

}  // namespace sinew
