#include "hook/threads/wait_table.hpp"

#include <pthread.h>

#include <csignal>
#include <sinew/cancel.hpp>
#include <sinew/coro/thread_local.hpp>
#include <sinew/timed_operation.hpp>

#include "hook/next.hpp"
#include "platform/futex.hpp"
#include "platform/sanitizers.hpp"
#include "platform/signals.hpp"
#include "platform/thread.hpp"

namespace sinew::hook {

constinit std::array<Bucket, std::size_t{1} << kBucketBits> buckets;

namespace {

SINEW_THREAD_LOCAL(handler_depth, unsigned);

/// The thread that makes the wake-ups that signal handlers ask for. It lasts until the process
/// ends.
class Waker {
 public:
  /// If no thread can be started, the next ticket tries again.
  void start_once() noexcept {
    if (is_started_.load(std::memory_order_relaxed) || is_started_.exchange(true)) return;
    const ParkingForbidden forbidden;
    const detail::SignalsBlocked blocked;
    try {
      detail::Thread thread;
      thread.start<&Waker::run>({.name = "sinew-waker", .cpus = {}, .realtime_priority = {}},
                                *this);
      thread.detach();
    } catch (const std::exception&) {
      is_started_ = false;
    }
  }

  void ask(Bucket& bucket) noexcept {
    bucket.is_signalled = true;
    has_work_ = 1;
    detail::futex_wake(&has_work_);
  }

  void note_fork() noexcept { is_started_ = false; }

 private:
  void run() noexcept {
    while (true) {
      while (has_work_.exchange(0) == 0) detail::futex_wait(has_work_, 0);
      for (Bucket& bucket : buckets) {
        if (bucket.is_signalled.exchange(false)) Ticket::wake(bucket, nullptr, kAll);
      }
    }
  }

  std::atomic<bool> is_started_{false};
  detail::FutexWord has_work_{0};
};

constinit Waker waker;

constinit unsigned table_generation = 0;

/// The tickets, and perhaps the locks, belong to threads and tasks that the child lacks.
void empty_table_in_children(int /*count*/, char** /*arguments*/, char** /*environment*/) {
  pthread_atfork(nullptr, nullptr, [] {
    for (Bucket& bucket : buckets) std::construct_at(&bucket);
    ++table_generation;
    waker.note_fork();
  });
}
/// Before any library's constructor, so that the table is empty when their handlers unlock mutexes.
[[gnu::used, gnu::section(".preinit_array")]] constinit auto* run_first = empty_table_in_children;

/// Turns pthread_cancel() off for a scope.
class CancelStateKeeper {
 public:
  CancelStateKeeper() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  CancelStateKeeper(const CancelStateKeeper&) = delete;
  CancelStateKeeper& operator=(const CancelStateKeeper&) = delete;
  ~CancelStateKeeper() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

}  // namespace

Duration ClockDeadline::time_left() const noexcept {
  return is_never() ? Duration::max() : reading_ - time_of(clock_);
}

timespec time_after(clockid_t clock, Duration length) noexcept {
  const auto time = (time_of(clock) + length).count();
  return {.tv_sec = static_cast<time_t>(time / std::nano::den),
          .tv_nsec = static_cast<long>(time % std::nano::den)};
}

/// Completes when the ticket has been woken, or at a time.
class Ticket::Parking final : public TimedOperation {
 public:
  Parking(Ticket& ticket, TimePoint until) noexcept : ticket_(ticket), until_(until) {}

  bool attempt() override { return ticket_.is_woken_ || is_late_; }
  bool enlist() noexcept override {
    {
      const Locked locked(ticket_.bucket_.lock);
      if (attempt()) return false;
      ticket_.parking_ = this;
    }
    if (until_ != kNever) set_timer(until_);
    return true;
  }
  void withdraw() noexcept override {
    if (until_ != kNever) clear_timer();
    const Locked locked(ticket_.bucket_.lock);
    ticket_.parking_ = nullptr;
  }
  void result() const noexcept {}
  Awaited awaited() const noexcept override {
    return {.action = ticket_.purpose_.action,
            .object = ticket_.address_,
            .needs_nobody = ticket_.purpose_.awaits_signals};
  }

 private:
  void fire(Wakeups& wakeups) noexcept override {
    is_late_ = true;
    retry(wakeups);
  }

  Ticket& ticket_;
  TimePoint until_;
  std::atomic<bool> is_late_{false};
};

// NOLINTNEXTLINE(*-member-init): block() sets up `posted_`, if it is needed
Ticket::Ticket(const void* address, const Purpose& purpose) noexcept
    : address_(address),
      purpose_(purpose),
      bucket_(bucket_of(address)),
      generation_(table_generation) {
  if (purpose.may_end_in_handler) waker.start_once();
  {
    const Locked locked(bucket_.lock);
    previous_ = std::exchange(bucket_.last, this);
    (previous_ != nullptr ? previous_->next_ : bucket_.first) = this;
    bucket_.size.store(bucket_.size.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);  // pairs with may_have_tickets()
}

Ticket::~Ticket() {
  if (!is_used_ && !leave()) hook::wake(address_, 1);
}

void Ticket::unlink() noexcept {
  // After a fork, the table has forgotten a ticket that the forking thread was holding.
  if (generation_ != table_generation) return;
  (previous_ != nullptr ? previous_->next_ : bucket_.first) = next_;
  (next_ != nullptr ? next_->previous_ : bucket_.last) = previous_;
  bucket_.size.store(bucket_.size.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
}

bool Ticket::leave() noexcept {
  if (!is_woken_) {
    const Locked locked(bucket_.lock);
    if (!is_woken_) return unlink(), true;
  }
  if (awaits_post_) {
    const detail::ErrnoKeeper keeper;
    const CancelStateKeeper no_cancelling;
    while (SINEW_NEXT(sem_wait)(&posted_) != 0) {
    }
  }
  return false;
}

bool Ticket::is_oldest() const noexcept {
  const Locked locked(bucket_.lock);
  const Ticket* older = previous_;
  while (older != nullptr && older->address_ != address_) older = older->previous_;
  return older == nullptr;
}

bool Ticket::exists_for(const void* address) noexcept {
  if (!may_have_tickets(address)) return false;
  Bucket& bucket = bucket_of(address);
  const Locked locked(bucket.lock);
  const Ticket* ticket = bucket.first;
  while (ticket != nullptr && ticket->address_ != address) ticket = ticket->next_;
  return ticket != nullptr;
}

bool Ticket::wait(const ClockDeadline& deadline, bool is_cancellation_point) {
  if (may_park_for_thread()) {
    park(deadline);
  } else if (is_cancellation_point) {
    block(deadline);
  } else {
    const CancelStateKeeper no_cancelling;
    block(deadline);
  }
  is_used_ = true;
  return !leave();
}

void Ticket::park(const ClockDeadline& deadline) noexcept {
  const Shield shield;
  do {  // again if the clock was set back meanwhile
    sinew::wait(Parking(*this, deadline.is_never() ? kNever : later(now(), deadline.time_left())));
  } while (!is_woken_ && !time_is_virtual() && deadline.time_left() > Duration::zero());
}

void Ticket::block(const ClockDeadline& deadline) {
  /// Short enough for a 32-bit time_t.
  constexpr Duration kLongestSleep = std::chrono::hours(24);
  const detail::ErrnoKeeper keeper;
  sem_init(&posted_, 0, 0);
  {
    const Locked locked(bucket_.lock);
    if (is_woken_) return;
    awaits_post_ = true;
  }
  for (Duration left = deadline.time_left(); left > Duration::zero(); left = deadline.time_left()) {
    const timespec until = time_after(CLOCK_MONOTONIC, std::min(left, kLongestSleep));
    if (SINEW_NEXT(sem_clockwait)(&posted_, CLOCK_MONOTONIC, &until) != 0) continue;
    if (detail::has_thread_sanitizer()) __tsan_acquire(&posted_);  // it does not see that call
    awaits_post_ = false;
    return;
  }
}

int Ticket::wake(Bucket& bucket, const void* address, int most) noexcept {
  Wakeups wakeups;
  int count = 0;
  Ticket* blocked = nullptr;  // posted after the lock is free, since each post is a system call
  {
    const Locked locked(bucket.lock);
    for (Ticket* next = bucket.first; next != nullptr && count < most;) {
      Ticket& ticket = *std::exchange(next, next->next_);
      if (address != nullptr ? ticket.address_ != address : !ticket.purpose_.may_end_in_handler) {
        continue;
      }
      ++count;
      ticket.unlink();
      if (ticket.parking_ != nullptr) ticket.parking_->retry(wakeups);
      if (ticket.awaits_post_) ticket.next_ = std::exchange(blocked, &ticket);
      ticket.is_woken_.store(true, std::memory_order_release);
    }
  }
  while (blocked != nullptr) SINEW_NEXT(sem_post)(&std::exchange(blocked, blocked->next_)->posted_);
  return count;
}

int wake_even_in_handler(const void* address, int most) noexcept {
  std::atomic_thread_fence(std::memory_order_seq_cst);  // the change may have been a plain store
  if (!InSignalHandler::is_active()) return wake(address, most);
  if (may_have_tickets(address)) waker.ask(bucket_of(address));
  return 0;
}

bool InSignalHandler::is_active() noexcept { return handler_depth.value > 0; }
InSignalHandler::InSignalHandler() noexcept { ++handler_depth.value; }
InSignalHandler::~InSignalHandler() { --handler_depth.value; }

}  // namespace sinew::hook
