// A waiter's reference count and its task-local values.
#include "runtime/wait/waiter.hpp"

#include <sinew/cancel.hpp>
#include <sinew/detail/task_record.hpp>
#include <sinew/task_local.hpp>

#include "runtime/wait/thread_waiter.hpp"

namespace sinew::detail {

void retain(Waiter& waiter) noexcept {
  const Locked locked(waiter.lock);
  ++waiter.references;
  if (!waiter.shared) waiter.shared = true;
}

void release(Waiter& waiter) noexcept {
  if (!drop_reference(waiter)) return;
  if (TaskRecord* const task = as_task(&waiter)) return free_block(task, task->size_class);
  delete static_cast<ThreadWaiter*>(&waiter);
}

std::uint64_t new_local_key() noexcept {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

void inherit_locals(const Waiter& parent, Waiter& child) {
  LocalValue** end = &child.locals;  // in the same order, so that they are destroyed in it too
  for (const LocalValue* local = parent.locals; local != nullptr; local = local->next) {
    *end = local->copy_for_child();
    if (*end != nullptr) end = &(*end)->next;
  }
}

void destroy_locals(Waiter& self) noexcept {
  const Shield shield;
  // One at a time, as a destructor may use another TaskLocal.
  while (self.locals != nullptr) delete std::exchange(self.locals, self.locals->next);
}

}  // namespace sinew::detail
