// Keeps a scheduler's state in memory, so that whatever points to it can outlive the Scheduler.
#pragma once

#include <utility>

namespace sinew {
class Scheduler;
}

namespace sinew::detail {

class Core;

class CoreReference {
 public:
  /// The calling task's scheduler, or else the default one.
  CoreReference();
  explicit CoreReference(Core& core) noexcept;
  explicit CoreReference(const Scheduler& scheduler) noexcept;
  CoreReference(CoreReference&& other) noexcept : core_(std::exchange(other.core_, nullptr)) {}
  CoreReference& operator=(CoreReference&&) = delete;
  ~CoreReference();

  /// For a scheduler that is destroyed under its own running task.
  void leak() noexcept { core_ = nullptr; }

  Core& operator*() const noexcept { return *core_; }
  Core* operator->() const noexcept { return core_; }

 private:
  Core* core_;
};

}  // namespace sinew::detail
