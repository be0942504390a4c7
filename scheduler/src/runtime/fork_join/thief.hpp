// A *thief* is the task that runs a stolen share of a parallel call: see region.hpp.
//
// The fork that it has robbed holds a reference to its record, which carries the outcome.
#pragma once

#include <sinew/detail/fork.hpp>
#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

class Region;

struct Thief final : TaskRecord {
  /// Makes one like `model`, which is the region's owner or another of its thieves. Throws
  /// std::bad_alloc.
  static Thief& make(Region& region, const TaskRecord& model, std::uint8_t priority);
  /// Whether the task is a thief that has not begun. Listeners have not been told of such a one.
  [[nodiscard]] static bool is_on_standby(const TaskRecord& task) noexcept;

  /// Makes it ready on the caller's processor.
  void launch() noexcept;
  /// Frees one that has not been launched.
  void free() noexcept { free_block(this, size_class); }
  /// Frees it if it is still in the run queue of the caller's processor, and returns whether it
  /// was.
  bool take_back() noexcept;
  /// Cancels its share, whether that has begun or not.
  void stop(CancelReason reason, Wakeups& wakeups) noexcept;

  Region& region;
  bool has_begun = false;

  // From the theft on, these are under the region's lock.

  bool has_finished = false;
  Fork* victim = nullptr;
  Share share{};
  /// The thief that has the following share of the same fork.
  Thief* neighbour = nullptr;
  /// Null unless it was the first of the fork's bodies to fail.
  std::exception_ptr error;

  /// The thief's own until it has finished, and then the owner's.
  std::unique_ptr<PartialResult> result;

 private:
  explicit Thief(Region& robbed) noexcept;
  void run() noexcept;
  void run_share();

  static const TaskType kType;
  /// The frame of its share, which stop() expires. It lies inside any Shield.
  CancelFrame frame_{.kind = CancelFrame::Kind::stolen_share};
};

}  // namespace sinew::detail
