// A callback at a deadline.
#pragma once

#include <functional>
#include <optional>
#include <sinew/detail/timer_entry.hpp>
#include <sinew/event.hpp>

namespace sinew {

/// Posts an Event, never early, by the clock of that event's scheduler. Starting and cancelling
/// call no allocator. Any thread may call any function, the callback included. A started timer does
/// not keep run() going.
class Timer final : private detail::TimerEntry {
 public:
  /// The event must outlive the timer.
  explicit Timer(Event& event) noexcept : event_(event) {}
  /// With an event of its own, on the caller's scheduler or else the default one.
  explicit Timer(std::function<void()> callback, int priority = kDefaultPriority)
      : callback_(std::move(callback)),
        own_(std::in_place, std::ref(callback_), priority),
        event_(*own_) {}
  Timer(const Scheduler& scheduler, std::function<void()> callback, int priority = kDefaultPriority)
      : callback_(std::move(callback)),
        own_(std::in_place, scheduler, std::ref(callback_), priority),
        event_(*own_) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  /// Cancels it, and waits for a call of its own callback that is under way.
  ~Timer();

  /// Both replace an earlier start.
  void start_at(TimePoint deadline) noexcept;
  void start(AnyDuration length) noexcept;

  /// Gives true if that prevented a call: the time had not come, or the event was still posted.
  bool cancel() noexcept;

  /// When it is due; nothing unless it is counting.
  [[nodiscard]] std::optional<TimePoint> deadline() const noexcept;

 private:
  void fire(Wakeups& wakeups) noexcept override;
  [[nodiscard]] detail::TimerQueue& timers() const noexcept;
  /// Removes the timer from the queue, or else cancels the post that it has made. The caller holds
  /// the timer queue's lock, which this header cannot name.
  bool take_back() noexcept SINEW_UNCHECKED_LOCKING;

  std::function<void()> callback_;
  std::optional<Event> own_;
  Event& event_;
  detail::SchedulerState* scheduler_ = &*event_.scheduler_;
  // These two are under the timer queue's lock.
  bool closing_ = false;
  /// The number of the post that it made when it fired.
  std::optional<std::uint32_t> post_;
};

}  // namespace sinew
