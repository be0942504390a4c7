// A *timer entry* is something that happens at a deadline: it waits in a timer queue, and then
// *fires*. Sleeps, timeouts and Timers are all timer entries.
#pragma once

#include <cstdint>
#include <sinew/clock.hpp>
#include <sinew/operation.hpp>

namespace sinew::detail {

class TimerQueue;

class TimerEntry {
 public:
  /// Called under the queue's lock, on any thread. It may end waits, and must run no user code.
  virtual void fire(Wakeups& wakeups) noexcept = 0;

  /// Puts it in the timer queue of the calling processor or plain thread. It must not be set
  /// already.
  void set_timer(TimePoint deadline) noexcept;
  /// Takes it out of its queue, if it is in one. On return fire() is not running.
  void clear_timer() noexcept;

 protected:
  TimerEntry() noexcept = default;
  TimerEntry(const TimerEntry&) noexcept = default;
  TimerEntry& operator=(const TimerEntry&) noexcept = default;
  ~TimerEntry() = default;

 private:
  friend TimerQueue;

  TimePoint deadline_;
  /// Orders entries with equal deadlines. It is 0 while the entry is in no queue.
  std::uint64_t sequence_ = 0;
  /// Links of the queue's pairing heap. `previous_` is the previous sibling, or else the parent.
  TimerEntry* child_ = nullptr;
  TimerEntry* sibling_ = nullptr;
  TimerEntry* previous_ = nullptr;
  /// The queue in which it was last set.
  TimerQueue* queue_ = nullptr;
};

}  // namespace sinew::detail
