// How a plain thread gets its waiter, sleeps in it, and gives it up.
#include "runtime/wait/thread_waiter.hpp"

#include <pthread.h>

#include <array>
#include <sinew/coro/lasting.hpp>
#include <sinew/dump.hpp>

#include "platform/fatal.hpp"
#include "platform/fork.hpp"
#include "platform/modules.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {
namespace {

/// Its destructor ends a thread's waiter. A thread_local object would not do, because exit()
/// destroys those before static destructors, which may still wait.
constinit pthread_key_t key_for_thread_end{};

[[gnu::constructor(coro::kLoadFirst)]] void make_key_for_thread_end() {
  if (pthread_key_create(&key_for_thread_end, [](void* /*unused*/) { end_thread_waiter(); }) != 0) {
    fatal("no pthread key is left");
  }
}

struct SpareRoom {
  alignas(ThreadWaiter) std::array<std::byte, sizeof(ThreadWaiter)> bytes{};
  std::atomic<bool> taken{false};
};
/// The reserve: enough for the threads that are likely to wait for the first time while memory is
/// out.
constinit std::array<SpareRoom, 64> spare_rooms;

}  // namespace

void* ThreadWaiter::operator new(std::size_t size) {
  if (void* const memory = ::operator new(size, std::nothrow)) return memory;
  for (SpareRoom& room : spare_rooms) {
    if (!room.taken.exchange(true)) return room.bytes.data();
  }
  throw std::bad_alloc();
}

void ThreadWaiter::operator delete(void* memory) noexcept {
  for (SpareRoom& room : spare_rooms) {
    if (memory == room.bytes.data()) return room.taken.store(false);
  }
  ::operator delete(memory);
}

Waiter& make_thread_waiter() {
  if (is_second_runtime) misuse(kSecondRuntimeMessage);
  auto* const waiter = new ThreadWaiter;
  pthread_setspecific(key_for_thread_end, waiter);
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

/// In the child of a fork, forgets the parent's reactor without closing it: the child may have
/// closed those descriptors itself, and reused their numbers.
void ThreadWaiter::drop_parents_reactor() noexcept {
  if (!reactor_ || reactor_generation_ == fork_generation.load()) return;
  state_ &= kRinger - 1;  // those who were ringing it are not in this process
  Reactor::leak(std::move(reactor_));
}

ThreadWaiter::~ThreadWaiter() {
  drop_parents_reactor();
  for (Backoff backoff; state_ >= kRinger;) backoff.pause();
}

Reactor* ThreadWaiter::need_reactor() noexcept {
  if (const ErrnoKeeper keeper; !reactor_ || reactor_generation_ != fork_generation.load()) {
    drop_parents_reactor();
    reactor_ = Reactor::try_make();
    reactor_generation_ = fork_generation.load();
  }
  polls_ = reactor_ != nullptr;
  return reactor_.get();
}

void ThreadWaiter::raise(std::uint32_t flag) noexcept {
  FutexWord* const word = &state_;  // once woken, the thread may end and free this
  std::uint32_t state = *word;
  while (!word->compare_exchange_weak(state,
                                      (state | flag) + ((state & kPolling) != 0 ? kRinger : 0))) {
  }
  if ((state & kBlocked) != 0) futex_wake(word);
  if ((state & kPolling) != 0) {
    reactor_->ring_doorbell();
    state_ -= kRinger;
  }
}

void ThreadWaiter::cancel_from_signal() noexcept {
  cancellation = CancelReason::shutdown;
  alert = true;
  raise(kSignalled);
}

void ThreadWaiter::block() noexcept {
  const TimePoint start = steady_now();
  const bool polls = std::exchange(polls_, false) && reactor_generation_ == fork_generation.load();
  const TimePoint spin_until = polls ? start : spin_.spin_until(start);
  TimePoint time = start;
  for (std::uint32_t state = 0; ((state = state_) & kWoken) == 0; time = steady_now()) {
    if ((state & kSignalled) != 0) {
      state_ &= ~kSignalled;
      Wakeups wakeups;
      detail::alert(*this, wakeups);
    } else if ((state & kAskedToDump) != 0) {
      state_ &= ~kAskedToDump;
      dump();
    } else if (timers_.earliest() <= time) {
      timers_.fire_due(time);
    } else if (time < spin_until) {
      relax();
    } else {
      sleep(state, polls);
    }
  }
  state_ &= ~kWoken;
  spin_.record(time - start);
}

void ThreadWaiter::sleep(std::uint32_t state, bool polls) noexcept {
  const std::uint32_t asleep = polls ? kPolling : kBlocked;
  if (!state_.compare_exchange_strong(state, state | asleep)) return;
  if (polls) {
    reactor_->gather(timers_.earliest());
  } else {
    futex_wait(state_, state | asleep, timers_.earliest());
  }
  state_ &= ~asleep;
  if (polls) reactor_->dispatch();
}

}  // namespace sinew::detail
