// Where a stackless task that has paused is to go on from: see driver.hpp.
#pragma once

#include <sinew/detail/frame.hpp>
#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// Where a chain of coroutines is suspended.
struct Suspension {
  /// The FrameHeader of the innermost. Null for a stackless task that has not started.
  void* frame = nullptr;
  /// For a wait, the Operation, or the span of them.
  void* subject = nullptr;
  Request request = Request::resume;
};

/// A paused task has no use for its Context, so that is where its Suspension is kept. A new task's
/// Context holds an empty one.
[[nodiscard]] inline Suspension suspension_of(const TaskRecord& paused) noexcept {
  const coro::Context& context = paused.context;
  return {.frame = context.note,
          .subject = context.exceptions.caught,
          .request = static_cast<Request>(context.exceptions.uncaught)};
}

inline void store_suspension(TaskRecord& task, const Suspension& suspension) noexcept {
  task.context.note = suspension.frame;
  task.context.exceptions.caught = suspension.subject;
  task.context.exceptions.uncaught = static_cast<unsigned>(suspension.request);
}

/// Calls `visit(address)` for the code of each coroutine of a paused task, the innermost first,
/// until that returns false.
template <class Visit>
void for_each_coroutine(const TaskRecord& paused, Visit visit) {
  const auto* frame = static_cast<const FrameHeader*>(suspension_of(paused).frame);
  while (frame != nullptr && visit(reinterpret_cast<std::uintptr_t>(frame->resume_function))) {
    frame = frame->caller();
  }
}

}  // namespace sinew::detail
