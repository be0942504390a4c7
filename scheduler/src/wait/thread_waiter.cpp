#include "wait/thread_waiter.hpp"

#include <pthread.h>

#include "program/report.hpp"
#include "wait/waiter.hpp"

namespace sinew::detail {
namespace {

/// Not a thread_local object, which exit() would destroy before static destructors could use it.
pthread_key_t key_for_thread_end() noexcept {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, [](void* /*unused*/) { end_thread_waiter(); }) != 0) {
      fatal("no pthread key is left");
    }
    return made;
  }();
  return key;
}

}  // namespace

Waiter& make_thread_waiter() {
  auto* const waiter = new ThreadWaiter;
  pthread_setspecific(key_for_thread_end(), waiter);
  this_thread().waiter = waiter;
  return *waiter;
}

void end_thread_waiter() noexcept {
  Waiter* const waiter = this_waiter();
  if (waiter == nullptr) return;
  destroy_locals(*waiter);
  if (waiter->held != nullptr) fatal("a thread ended while holding a sinew::Mutex");
  this_thread().waiter = nullptr;
  release(*waiter);
}

void ThreadWaiter::raise(std::uint32_t flag) noexcept {
  FutexWord* const word = &state_;  // once woken, the thread may end and free this
  if ((word->fetch_or(flag) & kBlocked) != 0) futex_wake(word);
}

void ThreadWaiter::cancel_from_signal() noexcept {
  cancel_requested = true;
  alert = true;
  raise(kSignalled);
}

void ThreadWaiter::block() noexcept {
  const TimePoint start = steady_now();
  const TimePoint spin_until = habit_.spin_until(start);
  TimePoint time = start;
  for (std::uint32_t state = 0; ((state = state_) & kWoken) == 0; time = steady_now()) {
    if ((state & kSignalled) != 0) {
      state_ &= ~kSignalled;
      Wakeups wakeups;
      detail::alert(*this, wakeups);
    } else if (alarms_.earliest() <= time) {
      alarms_.ring_due(time);
    } else if (time < spin_until) {
      relax();
    } else if (state_.compare_exchange_strong(state, kBlocked)) {
      futex_wait(state_, kBlocked, alarms_.earliest());
      state_ &= ~kBlocked;
    }
  }
  state_ &= ~kWoken;
  habit_.record(time - start);
}

}  // namespace sinew::detail
