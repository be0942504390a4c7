// Keeps a scheduler's state in memory, so that whatever points to it can outlive the Scheduler.
#pragma once

#include <utility>

namespace sinew {
class Scheduler;
}

namespace sinew::detail {

class SchedulerState;

class SchedulerReference {
 public:
  /// The calling task's scheduler, or else the default one.
  SchedulerReference();
  explicit SchedulerReference(SchedulerState& state) noexcept;
  explicit SchedulerReference(const Scheduler& scheduler) noexcept;
  SchedulerReference(SchedulerReference&& other) noexcept
      : state_(std::exchange(other.state_, nullptr)) {}
  SchedulerReference& operator=(SchedulerReference&&) = delete;
  ~SchedulerReference();

  /// Keeps the state for ever. For a scheduler that is destroyed while one of its own tasks is
  /// running.
  void leak() noexcept { state_ = nullptr; }

  SchedulerState& operator*() const noexcept { return *state_; }
  SchedulerState* operator->() const noexcept { return state_; }

 private:
  SchedulerState* state_;
};

}  // namespace sinew::detail
