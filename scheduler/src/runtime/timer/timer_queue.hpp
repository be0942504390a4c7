// The timer entries of one processor or plain thread, earliest first.
//
// They lie in a pairing heap that is threaded through the entries themselves. So it never
// allocates, rounds no deadline, and sets and clears a timeout that never fires in constant time.
// Any thread may use it, which is how the monitor fires a stuck processor's timers.
#pragma once

#include <atomic>
#include <sinew/detail/timer_entry.hpp>

namespace sinew::detail {

class TimerQueue {
 public:
  /// TimePoint::max() if there is none.
  [[nodiscard]] TimePoint earliest() const noexcept {
    return earliest_.load(std::memory_order_relaxed);
  }

  /// Fires those that are due at `time`, in order, and wakes their waiters.
  void fire_due(TimePoint time) noexcept;

  void insert(TimerEntry& entry, TimePoint deadline) noexcept SINEW_REQUIRES(lock);
  /// Returns false if it was not set.
  bool remove(TimerEntry& entry) noexcept SINEW_REQUIRES(lock);
  /// Nothing if it is not set.
  [[nodiscard]] std::optional<TimePoint> deadline_of(const TimerEntry& entry) const noexcept
      SINEW_REQUIRES(lock) {
    return entry.sequence_ != 0 ? std::optional(entry.deadline_) : std::nullopt;
  }

  Lock lock;

 private:
  static TimerEntry* meld(TimerEntry* first, TimerEntry* second) noexcept;
  static TimerEntry* meld_siblings(TimerEntry* first) noexcept;
  void set_root(TimerEntry* root) noexcept SINEW_REQUIRES(lock);
  void add_tree(TimerEntry& tree) noexcept SINEW_REQUIRES(lock);

  TimerEntry* root_ SINEW_GUARDED_BY(lock) = nullptr;
  std::uint64_t insertions_ SINEW_GUARDED_BY(lock) = 0;
  std::uint64_t children_added_ SINEW_GUARDED_BY(lock) = 0;
  std::atomic<TimePoint> earliest_{TimePoint::max()};  // the root's deadline
};

}  // namespace sinew::detail
