// A callback that costs no stack and no allocation.
#pragma once

#include <array>
#include <new>
#include <sinew/detail/list.hpp>
#include <sinew/detail/scheduler_reference.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew {

namespace detail {
class EventQueue;
struct InEventQueue;
}  // namespace detail

/// What fits inside an Event: a function, a lambda that captures one pointer or reference, or
/// std::ref of any callable.
template <class Fn>
concept EventCallback = std::invocable<Fn&> && std::is_trivially_copyable_v<Fn> &&
                        sizeof(Fn) <= sizeof(void*) && alignof(Fn) <= alignof(void*);

/// Each post() has the scheduler call the callback once, in turn with its tasks at the event's
/// priority. Any thread may call any function, the callback included.
///
/// A scheduler calls its events one at a time, by priority and then in order of posting. A callback
/// that waits goes on from there as a task of its own, beside the calls that follow; its own event
/// is not called again until it has returned. An exception that escapes a callback ends the
/// process. A posted event does not keep run() going.
class Event : public detail::Link<detail::InEventQueue> {
 public:
  /// On the caller's scheduler, or outside any task on the default one. A scheduler's first event
  /// takes the stack on which they are called, and throws if there is none to be had.
  template <EventCallback Fn>
  explicit Event(Fn callback, int priority = kDefaultPriority)
      : Event(detail::SchedulerReference(), callback, priority) {}

  template <EventCallback Fn>
  Event(const Scheduler& scheduler, Fn callback, int priority = kDefaultPriority)
      : Event(detail::SchedulerReference(scheduler), callback, priority) {}

  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  /// Cancels it, and waits for a call that is under way, unless that call is the one destroying it.
  ~Event();

  /// Gives false if it is already posted, in which case it is still called once, or if the
  /// scheduler is stopping. A post during a call leads to another call afterwards.
  bool post() noexcept;
  /// Takes back a post. Gives false if there was none, or its call has begun.
  bool cancel() noexcept;

  [[nodiscard]] bool posted() const noexcept;
  [[nodiscard]] bool running() const noexcept;

  [[nodiscard]] int priority() const noexcept;
  /// Throws UsageError outside 0 to 255.
  void set_priority(int priority);

  class [[nodiscard]] Waiting final : public QueuedOperation {
   public:
    explicit Waiting(Event& event) noexcept;
    bool attempt() override;
    bool enlist() noexcept override;
    void result() const noexcept {}
    Awaited awaited() const noexcept override { return {.action = "for event", .object = event_}; }

   private:
    Event* event_;
    std::uint32_t calls_;
  };

  /// Waits until a call of the callback next returns. The event must outlive the wait.
  void wait() { sinew::wait(waiting()); }
  /// Counts from now, so an operation made before a post() cannot miss it.
  Waiting waiting() noexcept { return Waiting(*this); }

 private:
  friend detail::EventQueue;
  friend class Timer;

  template <class Fn>
  Event(detail::SchedulerReference scheduler, Fn callback, int priority)
      : scheduler_(std::move(scheduler)),
        call_([](void* stored) { (*static_cast<Fn*>(stored))(); }) {
    new (callback_.data()) Fn(callback);
    set_up(priority);
  }
  void set_up(int priority);

  [[nodiscard]] bool is_posted() const noexcept { return post_ % 2 == 1; }

  detail::SchedulerReference scheduler_;
  void (*call_)(void*);
  alignas(void*) std::array<std::byte, sizeof(void*)> callback_{};
  // The rest is under the lock of the scheduler's EventQueue.
  WaitQueue waiters_;
  /// Goes up at each post, and again when that is called or cancelled. So it is odd while the event
  /// is posted, and its value then identifies that post.
  std::uint32_t post_ = 0;
  /// How many calls have returned. It wraps round.
  std::uint32_t calls_ : 22 = 0;
  /// Its present call has waited, and goes on as a task of its own.
  bool detached_ : 1 = false;
  /// Its destructor is waiting for a call to end.
  bool closing_ : 1 = false;
  std::uint8_t priority_ = kDefaultPriority;
};

static_assert(sizeof(Event) <= 56);

}  // namespace sinew
