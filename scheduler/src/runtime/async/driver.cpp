#include "runtime/async/driver.hpp"

#include <sinew/async.hpp>

#include "platform/fatal.hpp"
#include "runtime/task/scope_access.hpp"
#include "runtime/wait/deadline.hpp"

namespace sinew::detail {

void suspend_on_stack(Waiter& self, const Suspension& position) {
  position.request == Request::yield ? give_way() : Waiting::suspend(self);
}

constexpr std::uint8_t kDeadlineSizeClass = tight_size_class_for(sizeof(Deadline));

void begin_inherited_deadline(TaskRecord& task) {
  SharedDeadline& shared = ScopeAccess::deadline(*task.scope());
  if (shared.lifted.load(std::memory_order_relaxed)) return;
  new (allocate_block(kDeadlineSizeClass, sizeof(Deadline))) Deadline(shared);
}

void end_inherited_deadline(TaskRecord& task) noexcept {
  // No other frame is left by now.
  auto* const deadline = static_cast<Deadline*>(task.frames);
  if (deadline == nullptr) return;
  take_expiry_for_cancellation(task, *deadline);
  deadline->~Deadline();
  free_block(deadline, kDeadlineSizeClass);
}

void pass_error_on() noexcept {
  static_assert(sizeof(std::exception_ptr) == sizeof(void*));
  new (static_cast<void*>(&this_thread().passed_error))
      std::exception_ptr(std::current_exception());
}

void throw_passed_error() {
  // Moving from it leaves a null pointer, which needs no destructor.
  std::rethrow_exception(
      std::move(*std::launder(reinterpret_cast<std::exception_ptr*>(&this_thread().passed_error))));
}

void report_mislaid_frame() noexcept {
  fatal(
      "this version of GCC has laid out a coroutine wrongly, because it has co_await in many "
      "conditions and no variable: declare one");
}

void run_to_end(FrameHeader& frame) {
  Waiter& self = current_waiter();
  for (Suspension position{.frame = &frame}; !drive(self, position);) {
    suspend_on_stack(self, position);
  }
}

}  // namespace sinew::detail
