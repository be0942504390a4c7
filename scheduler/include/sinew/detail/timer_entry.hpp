// Something that happens at a deadline. Sleeps, timeouts and timers are all alarms.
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

  /// On the calling processor or plain thread. The alarm must not be set already.
  void set_timer(TimePoint deadline) noexcept;
  /// Returns false if it has rung. On return ring() is not running.
  void clear_timer() noexcept;

 protected:
  TimerEntry() noexcept = default;
  TimerEntry(const TimerEntry&) noexcept = default;
  TimerEntry& operator=(const TimerEntry&) noexcept = default;
  ~TimerEntry() = default;

 private:
  friend TimerQueue;

  TimePoint deadline_;
  std::uint64_t sequence_ = 0;  // orders equal deadlines; 0 outside the queue
  TimerEntry* child_ = nullptr;
  TimerEntry* sibling_ = nullptr;
  TimerEntry* previous_ = nullptr;  // the elder sibling or else the parent
  TimerQueue* queue_ = nullptr;
};

}  // namespace sinew::detail
