// libtask's QLock, RWLock and Rendez. Unlocking hands the lock directly to the next waiter, so a
// woken task has nothing left to do.
#include "libtask/program.hpp"
#include "platform/fatal.hpp"

using namespace sinew::libtask;

namespace {

void append(Tasklist& list, Task& task) noexcept {
  task.next_waiting = nullptr;
  (list.head != nullptr ? list.tail->next_waiting : list.head) = &task;
  list.tail = &task;
}

[[gnu::noinline]] void wait_in(Tasklist& list, const char* state) noexcept {
  Task& self = running();
  append(list, self);
  block(self, state);
}

/// Returns the task, or null if none waits.
[[gnu::noinline]] Task* wake_first(Tasklist& list) noexcept {
  Task* const task = list.head;
  if (task == nullptr) return nullptr;
  list.head = task->next_waiting;
  if (list.head == nullptr) list.tail = nullptr;
  wake(*task);
  return task;
}

int wake_all(Tasklist& list) noexcept {
  int count = 0;
  while (wake_first(list) != nullptr) ++count;
  return count;
}

}  // namespace

int canqlock(QLock* lock) {
  if (lock->owner != nullptr) return 0;
  lock->owner = &running();
  return 1;
}

void qlock(QLock* lock) {
  if (canqlock(lock) == 0) wait_in(lock->waiting, "qlock");
}

void qunlock(QLock* lock) {
  if (lock->owner == nullptr) sinew::detail::fatal("qunlock: the lock is not held");
  lock->owner = lock->waiting.head != nullptr ? wake_first(lock->waiting) : nullptr;
}

int canrlock(RWLock* lock) {
  if (lock->writer != nullptr || lock->wwaiting.head != nullptr) return 0;
  ++lock->readers;
  return 1;
}

void rlock(RWLock* lock) {
  if (canrlock(lock) == 0) wait_in(lock->rwaiting, "rlock");
}

void runlock(RWLock* lock) {
  if (lock->readers == 0) sinew::detail::fatal("runlock: no reader holds the lock");
  if (--lock->readers == 0) lock->writer = wake_first(lock->wwaiting);
}

int canwlock(RWLock* lock) {
  if (lock->writer != nullptr || lock->readers > 0) return 0;
  lock->writer = &running();
  return 1;
}

void wlock(RWLock* lock) {
  if (canwlock(lock) == 0) wait_in(lock->wwaiting, "wlock");
}

void wunlock(RWLock* lock) {
  if (lock->writer == nullptr) sinew::detail::fatal("wunlock: no writer holds the lock");
  lock->readers = wake_all(lock->rwaiting);
  lock->writer = lock->readers == 0 ? wake_first(lock->wwaiting) : nullptr;
}

void tasksleep(Rendez* rendez) {
  if (rendez->l != nullptr) qunlock(rendez->l);
  wait_in(rendez->waiting, "sleep");
  if (rendez->l != nullptr) qlock(rendez->l);
}

int taskwakeup(Rendez* rendez) { return wake_first(rendez->waiting) != nullptr ? 1 : 0; }

int taskwakeupall(Rendez* rendez) { return wake_all(rendez->waiting); }
