#include "runtime/wait/waiter.hpp"

#include <sinew/cancel.hpp>
#include <sinew/task_local.hpp>

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/priority_inheritance.hpp"
#include "runtime/wait/thread_waiter.hpp"

namespace sinew::detail {
namespace {

/// Applies `change` under the waiter's lock, and then acts on the priority that results.
template <class Change>
void reprioritise(Waiter& waiter, Wakeups& wakeups, Change change) noexcept {
  {
    const Locked locked(waiter.lock);
    change();
    const std::uint8_t priority =
        std::max(waiter.base_priority.load(std::memory_order_relaxed), highest_loan(waiter.loans));
    if (priority == waiter.priority.load(std::memory_order_relaxed)) return;
    waiter.priority.store(priority, std::memory_order_relaxed);
    // A waiter enlists again at its new priority. If it waits for a mutex, that passes the loan on.
    if (wakeups.claim(waiter, nullptr)) return;
  }
  if (!waiter.is_task) return;
  auto& task = static_cast<TaskRecord&>(waiter);
  task.scheduler->processors.requeue(task);
}

}  // namespace

std::uint8_t checked_priority(int priority) {
  if (priority < kMinPriority || priority > kMaxPriority) {
    throw UsageError("a priority must be from 0 to 255, not " + std::to_string(priority));
  }
  return static_cast<std::uint8_t>(priority);
}

void set_base_priority(Waiter& waiter, std::uint8_t priority, Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups,
               [&] { waiter.base_priority.store(priority, std::memory_order_relaxed); });
}

void lend(Waiter& waiter, InheritedPriority& loan, std::uint8_t priority, bool is_new,
          Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups, [&] {
    if (!is_new) remove_loan(waiter.loans, loan);
    loan.priority = priority;
    add_loan(waiter.loans, loan);
  });
}

void call_in(Waiter& waiter, InheritedPriority& loan, Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups, [&] { remove_loan(waiter.loans, loan); });
}

void retain(Waiter& waiter) noexcept {
  const Locked locked(waiter.lock);
  ++waiter.references;
  if (!waiter.shared) waiter.shared = true;
}

void release(Waiter& waiter) noexcept {
  if (!drop_reference(waiter)) return;
  if (waiter.is_task) {
    auto& task = static_cast<TaskRecord&>(waiter);
    free_block(&task, task.size_class);
  } else {
    delete static_cast<ThreadWaiter*>(&waiter);
  }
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
