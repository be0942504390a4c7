// Where tasks wait for the C library's mutexes, condition variables and the like.
//
// Those objects have no room for a queue of tasks. So the queues are in a hash table, keyed by the
// object's address, as the kernel's are for futexes. A waiter first takes a *ticket*, which is its
// place in the queue; then checks again that it has to wait; and then waits for the ticket to be
// woken. A waker first changes the object, and then looks for tickets. So one of them sees the
// other.
//
// None of these waits can fail, so a cancellation does not end them.
#pragma once

#include <semaphore.h>

#include <array>
#include <ctime>
#include <optional>

#include "hook/parking.hpp"

namespace sinew::hook {

/// A time by one of the system's clocks, as the timed calls take it. By default it never comes.
class ClockDeadline {
 public:
  ClockDeadline() noexcept = default;
  ClockDeadline(clockid_t clock, Duration reading) noexcept : clock_(clock), reading_(reading) {}
  /// Nothing for a clock or a time that the C library has to refuse.
  template <class Timespec>
  static std::optional<ClockDeadline> from(clockid_t clock, const Timespec* time) noexcept {
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME) return std::nullopt;
    if (time == nullptr || time->tv_nsec < 0 || time->tv_nsec >= std::nano::den) {
      return std::nullopt;
    }
    return ClockDeadline(clock, time->tv_sec < 0 ? Duration::zero() : length_of(*time));
  }

  [[nodiscard]] bool is_never() const noexcept { return reading_ == Duration::max(); }
  /// Zero or less once it has passed.
  [[nodiscard]] Duration time_left() const noexcept;

 private:
  clockid_t clock_ = CLOCK_MONOTONIC;
  Duration reading_ = Duration::max();
};

/// What the clock will show `length` from now.
[[nodiscard]] timespec time_after(clockid_t clock, Duration length) noexcept;

/// What a ticket is for.
struct Purpose {
  /// As a dump says it: see Awaited.
  const char* action;
  /// A signal handler may end the wait, by wake_even_in_handler(). The ticket may then be woken
  /// for no reason.
  bool may_end_in_handler = false;
  /// So often that the wait is no deadlock, even if no other task or thread could end it.
  bool awaits_signals = false;
};

class Ticket;

/// The tickets of the addresses that have one hash value, the oldest first.
struct alignas(64) Bucket {
  Lock lock;
  /// How many there are. Wakers read it without the lock.
  std::atomic<std::uint32_t> size{0};
  /// A signal handler has asked for a wake-up here.
  std::atomic<bool> is_signalled{false};
  Ticket* first SINEW_GUARDED_BY(lock) = nullptr;
  Ticket* last SINEW_GUARDED_BY(lock) = nullptr;
};

/// Enough that a busy mutex seldom shares a bucket with something that has waiters.
inline constexpr int kBucketBits = 10;
extern std::array<Bucket, std::size_t{1} << kBucketBits> buckets;

[[gnu::always_inline]] inline Bucket& bucket_of(const void* address) noexcept {
  const auto key = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(address) >> 2);
  return buckets[key * 0x9e3779b9U >> (32 - kBucketBits)];  // Fibonacci hashing
}

class Ticket {
 public:
  Ticket(const void* address, const Purpose& purpose) noexcept;
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  /// A wake-up that wait() has not reported goes on to the next ticket.
  ~Ticket();

  /// Parks the task, or blocks the thread if it cannot. Returns false if the deadline came first.
  /// pthread_cancel() can end it only if `is_cancellation_point`.
  bool wait(const ClockDeadline& deadline = {}, bool is_cancellation_point = false);
  /// Whether no older ticket has the same address.
  [[nodiscard]] bool is_oldest() const noexcept;

  [[nodiscard]] static bool exists_for(const void* address) noexcept;
  /// Wakes up to `most` of the bucket's tickets, those for `address` or, if that is null, those
  /// whose wait may end in a signal handler. Returns their number.
  static int wake(Bucket& bucket, const void* address, int most) noexcept;

 private:
  class Parking;

  void park(const ClockDeadline& deadline) noexcept;
  void block(const ClockDeadline& deadline);
  /// Leaves the queue. Returns false if the ticket was woken instead.
  bool leave() noexcept;
  void unlink() noexcept SINEW_UNCHECKED_LOCKING;

  const void* address_;
  const Purpose& purpose_;
  Bucket& bucket_;
  /// How often the table had been emptied by a fork when this joined it.
  unsigned generation_;
  // The bucket's lock guards these three.
  Ticket* next_ = nullptr;
  Ticket* previous_ = nullptr;
  Parking* parking_ = nullptr;
  /// Set under the lock if the thread is blocked on `posted_`, which the waker then has to post.
  bool awaits_post_ = false;
  /// The waker's last access to the ticket, unless it has to post.
  std::atomic<bool> is_woken_{false};
  /// wait() has returned.
  bool is_used_ = false;
  sem_t posted_;
};

inline constexpr int kAll = std::numeric_limits<int>::max();

/// Whether there may be tickets for the address. For after a change to the object there.
[[gnu::always_inline]] inline bool may_have_tickets(const void* address) noexcept {
#ifdef __x86_64__
  std::atomic_signal_fence(std::memory_order_seq_cst);  // the change was a locked instruction
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
  return bucket_of(address).size.load(std::memory_order_relaxed) != 0;
}

/// Wakes up to `most` of the address's tickets, the oldest first. Returns their number.
[[gnu::always_inline]] inline int wake(const void* address, int most) noexcept {
  return may_have_tickets(address) ? Ticket::wake(bucket_of(address), address, most) : 0;
}

/// wake(), for the calls that a signal handler may make. The handler may have interrupted the
/// scheduler, so it leaves the work to a thread that is there for that.
int wake_even_in_handler(const void* address, int most) noexcept;

/// Marks the calling thread as being in a signal handler, for a scope.
struct [[nodiscard]] InSignalHandler {
  InSignalHandler() noexcept;
  InSignalHandler(const InSignalHandler&) = delete;
  InSignalHandler& operator=(const InSignalHandler&) = delete;
  ~InSignalHandler();
  [[nodiscard]] static bool is_active() noexcept;
};

/// may_park(), for the calls that the scheduler's callbacks make too, such as locking a mutex.
[[gnu::always_inline]] inline bool may_park_for_thread() noexcept {
  return may_park() && !detail::this_thread().must_not_park;
}

/// Calls `attempt()` until it gives anything but `busy`, waiting for the address in between. Gives
/// that, or ETIMEDOUT.
template <class Attempt>
int wait_until_not(int busy, const void* address, const Purpose& purpose,
                   const ClockDeadline& deadline, Attempt attempt) noexcept {
  for (bool has_time = true;;) {
    if (const int result = attempt(); result != busy) return result;
    if (!has_time) return ETIMEDOUT;
    Ticket ticket(address, purpose);
    if (const int result = attempt(); result != busy) return result;
    has_time = ticket.wait(deadline);
  }
}

}  // namespace sinew::hook
