// The alarms of one processor or plain thread, earliest first.
//
// It is a pairing heap threaded through the alarms themselves: it never allocates, has no ticks to
// round to or wrap around, and sets and clears a timeout that never rings in constant time.
// Any thread may use it, which is how a stuck processor's alarms still ring.
#pragma once

#include <atomic>
#include <sinew/detail/alarm.hpp>

namespace sinew::detail {

class AlarmQueue {
 public:
  /// TimePoint::max() if there is none. Needs no lock.
  [[nodiscard]] TimePoint earliest() const noexcept {
    return earliest_.load(std::memory_order_relaxed);
  }

  /// Rings those that are due at `time`, in order, and wakes their waiters.
  void ring_due(TimePoint time) noexcept;

  /// The rest need this held.
  Lock& lock() noexcept { return lock_; }
  void insert(Alarm& alarm, TimePoint deadline) noexcept;
  /// Returns false if it was not set.
  bool remove(Alarm& alarm) noexcept;

  [[nodiscard]] static bool is_set(const Alarm& alarm) noexcept { return alarm.sequence_ != 0; }
  [[nodiscard]] static TimePoint deadline(const Alarm& alarm) noexcept { return alarm.deadline_; }

 private:
  static Alarm* meld(Alarm* first, Alarm* second) noexcept;
  static Alarm* meld_siblings(Alarm* first) noexcept;
  void set_root(Alarm* root) noexcept;

  Lock lock_;
  Alarm* root_ = nullptr;
  std::uint64_t last_sequence_ = 0;
  std::atomic<TimePoint> earliest_{TimePoint::max()};
};

}  // namespace sinew::detail
