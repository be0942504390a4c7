// A *reactor* is where a processor or a plain thread, its *owner*, waits for a deadline, a wake-up
// and descriptors at once. The owner gets one when it first awaits a descriptor; until then a futex
// is all that it needs.
//
// The descriptors are in a poll set, and so is the *doorbell*, an eventfd by which other threads
// wake the owner. The owner waits for the set in epoll_wait(), and a timerfd ends that wait at a
// deadline. No call here changes errno.
#pragma once

#include <array>
#include <memory>
#include <sinew/clock.hpp>

#include "runtime/reactor/poll_set.hpp"

namespace sinew::detail {

class Reactor {
 public:
  /// Throws std::system_error.
  Reactor();
  /// The same, but returns null if the process is out of descriptors or memory.
  static std::unique_ptr<Reactor> try_make() noexcept;

  /// For the child of a fork, which must neither use nor close a reactor of its parent's.
  static void leak(std::unique_ptr<Reactor> inherited) noexcept;

  // For any thread.

  [[nodiscard]] const std::shared_ptr<const PollSet>& set() const noexcept { return set_; }
  /// Ends the owner's present or next gather(), and makes the poll set readable. Safe in a signal
  /// handler.
  void ring_doorbell() const noexcept;
  /// Wakes the tasks whose descriptors are ready, when the owner is stuck and cannot poll.
  void poll_for_owner() const noexcept;

  // For the owner.

  /// Collects events, without waiting or until a deadline of the steady clock. May return early.
  void gather() noexcept;
  void gather(TimePoint deadline) noexcept;
  [[nodiscard]] bool has_events() const noexcept { return !events_.empty(); }
  /// Wakes whoever waits for the events that it has gathered. Returns whether there were any.
  bool dispatch() noexcept;

 private:
  /// How many events one call of epoll_wait() takes: enough to make the cost of the call small.
  static constexpr std::size_t kMostEvents = 128;

  void take_events(int milliseconds) noexcept;
  [[nodiscard]] int set_timer(TimePoint deadline) noexcept;

  std::shared_ptr<const PollSet> set_;
  /// The poll set is edge-triggered, so this eventfd is written and never read.
  UniqueFd doorbell_;
  /// The timerfd that ends epoll_wait() at a deadline. It is made when first needed.
  UniqueFd timer_;
  TimePoint timer_set_for_;

  Reactor* next_leaked_ = nullptr;

  /// Gathered and not yet dispatched. They lie in `room_`.
  std::span<epoll_event> events_;
  std::array<epoll_event, kMostEvents> room_{};
};

}  // namespace sinew::detail
