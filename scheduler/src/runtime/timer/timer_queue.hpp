// The alarms of one processor or plain thread, earliest first.
//
// They lie in pairing heaps, threaded through the alarms themselves: it never allocates, rounds no
// deadline, and sets and clears a timeout that never rings in constant time. Each alarm is on a
// stack of its own, and so costs a cache miss to compare. Alarms of one *slot* of time therefore
// share a heap, and ringing one disturbs only those that will ring next. Slots take turns at the
// heaps, which affects nothing but speed: the earliest alarm is the earliest of their roots.
// Any thread may use it, which is how a stuck processor's alarms still ring.
#pragma once

#include <array>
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
  struct Heap {
    Alarm* root = nullptr;
    TimePoint earliest;  // the root's, if there is one
    std::uint32_t insertions = 0;
  };

  /// A slot is about 130 µs, in which a busy processor rings a few hundred alarms at most.
  static constexpr int kSlotBits = 17;
  static constexpr std::size_t kHeaps = 64;

  static std::uint64_t slot_of(TimePoint time) noexcept {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) >> kSlotBits;
  }
  static std::size_t heap_of(TimePoint time) noexcept { return slot_of(time) % kHeaps; }
  static Alarm* meld(Alarm* first, Alarm* second) noexcept;
  static Alarm* meld_siblings(Alarm* first) noexcept;
  void replace_root(std::size_t index, Alarm* root) noexcept;

  Lock lock_;
  std::uint64_t occupied_ = 0;  // a bit for each heap
  std::uint64_t last_sequence_ = 0;
  std::atomic<TimePoint> earliest_{TimePoint::max()};
  std::array<Heap, kHeaps> heaps_;
};

}  // namespace sinew::detail
