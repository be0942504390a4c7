// How a processor looks at the descriptors that its tasks await. It owns the processor's reactor,
// which is made when a task first waits for one. Until then a futex is all that it needs.
#pragma once

#include <memory>

#include "platform/relaxed.hpp"
#include "runtime/processor/flags.hpp"

namespace sinew::detail {

/// For its processor's own thread.
class Poller {
 public:
  explicit Poller(ProcessorFlags& flags) noexcept : flags_(flags) {}

  /// Null if it has none yet.
  [[nodiscard]] Reactor* reactor() const noexcept { return reactor_.get(); }
  /// For a task that is about to await a descriptor. Null if the process has none to spare for one.
  Reactor* need_reactor() noexcept;
  /// How often that has been called, modulo 2^32. Any thread may ask.
  [[nodiscard]] std::uint32_t descriptor_waits() const noexcept { return descriptor_waits_.get(); }
  /// For when nobody else can be using the reactor. Another is made when one is next needed.
  void drop_reactor() noexcept { set_reactor(nullptr); }
  /// Gives a hosted processor its reactor, at first and in the child of a fork. An earlier one
  /// belongs to the parent, and is left open. Throws std::system_error.
  void replace_reactor();

  /// Wakes the tasks whose descriptors are ready. Both return whether there were any. dispatch()
  /// goes by what the reactor has gathered already, as in a sleep.
  bool poll() noexcept;
  bool dispatch() noexcept;
  /// Whether a busy processor should poll at this maintenance.
  [[nodiscard]] bool is_due(TimePoint time) const noexcept {
    return reactor_ && time >= next_poll_;
  }
  [[nodiscard]] bool has_events() const noexcept { return reactor_ && reactor_->has_events(); }
  [[nodiscard]] bool may_have_descriptors() const noexcept { return may_have_descriptors_; }
  /// For a processor that is retiring: makes the tasks that rely on its reactor wait elsewhere.
  void hand_over_descriptors() noexcept;

  /// Counts a call of I/O by the running task, whose turn `switches` identifies. Returns whether
  /// the task has made so many in a row that it must yield.
  bool spend_io_budget(std::uint64_t switches) noexcept {
    if (std::exchange(budgeted_turn_, switches) != switches) calls_in_turn_ = 0;
    return ++calls_in_turn_ > kCallsInATurn;
  }

 private:
  /// Between 50 µs and a millisecond of calls. A peer that is always ready then starves nobody.
  static constexpr std::uint32_t kCallsInATurn = 32;

  void set_reactor(std::unique_ptr<Reactor> reactor) noexcept;

  ProcessorFlags& flags_;
  std::unique_ptr<Reactor> reactor_;
  TimePoint next_poll_;
  bool may_have_descriptors_ = false;
  Relaxed<std::uint32_t> descriptor_waits_;
  std::uint32_t calls_in_turn_ = 0;
  std::uint64_t budgeted_turn_ = 0;
};

}  // namespace sinew::detail
