// A limited number of connections, shared by many tasks.
//
// Each lease holds one of `limit` permits, and a connection is opened only under a permit that
// found none idle. So there are never more than `limit` connections, leased and idle together. The
// permit is kept until the connection has been cancelled and closed, and the timer that closes
// expired ones takes a permit too.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <list>
#include <sinew/cancel.hpp>
#include <sinew/detail/interruptions.hpp>
#include <sinew/semaphore.hpp>
#include <sinew/timer.hpp>

namespace sinew {

/// Lends connections of any type, which its destructor closes and which need not be movable. Any
/// tasks and threads may use it. Waiters are served by priority, and then in order of arrival. It
/// must outlive its leases.
template <class T>
class ConnectionPool {
  struct Entry;

 public:
  /// The functions run on the task that uses the pool, with no lock held. They may wait and throw.
  struct Options {
    /// The most connections that exist at once.
    std::size_t limit = 0;
    std::function<T()> connect{};
    /// Asked before an idle connection is lent again. One that fails is closed and replaced.
    std::function<bool(T&)> is_alive{};
    /// Connections that come back beyond this many are closed.
    std::size_t max_idle = std::numeric_limits<std::size_t>::max();
    /// A connection is closed once it has been idle for this long, or is idle and this old. If
    /// either is set, the pool has a Timer on the scheduler of the task that makes it.
    AnyDuration idle_timeout = Duration::max();
    AnyDuration max_age = Duration::max();
    /// Ends the work that the server may still be doing for a lease that was cut short or
    /// discarded. It is called before that connection is closed and its place is freed, under a
    /// Shield and for `cancel_timeout` at most. What it throws is dropped.
    std::function<void(T&)> cancel{};
    AnyDuration cancel_timeout = std::chrono::seconds(5);
  };

  /// The use of one connection. That goes back to the pool when the lease is destroyed, unless this
  /// happens through an exception, or the task has been cancelled, has had a timeout or has been
  /// given a Scope's child's error meanwhile: half of an exchange may be left in it, so it is
  /// discarded.
  class [[nodiscard]] Lease {
   public:
    Lease(Lease&& other) noexcept
        : pool_(std::exchange(other.pool_, nullptr)),
          interruptions_(std::move(other.interruptions_)) {
      held_.swap(other.held_);
    }
    Lease& operator=(Lease other) noexcept {
      std::swap(pool_, other.pool_);
      std::swap(interruptions_, other.interruptions_);
      held_.swap(other.held_);
      return *this;
    }
    ~Lease() {
      if (pool_ == nullptr) return;
      if (!held_.empty() && std::uncaught_exceptions() <= uncaught_ && !is_interrupted() &&
          !interruptions_.any()) {
        pool_->keep(held_);
        close();
      }
      discard();
    }

    /// Both throw UsageError once it has been discarded or moved from.
    T& operator*() const {
      if (held_.empty()) detail::misuse("this lease has no connection any more");
      return held_.front().connection;
    }
    T* operator->() const { return std::addressof(**this); }

    /// Cancels the connection's work and closes it, as it is broken, and makes room for a new one.
    void discard() noexcept {
      if (!held_.empty()) pool_->cancel_work(held_.front().connection);
      close();
      if (pool_ != nullptr) std::exchange(pool_, nullptr)->permits_.release();
    }

   private:
    friend ConnectionPool;
    explicit Lease(ConnectionPool& pool) noexcept : pool_(&pool) {}

    void close() noexcept {
      if (held_.empty()) return;
      const Shield shield;  // closing may wait
      held_.clear();
    }

    /// Whether the task is cancelled or has a child's error pending, so that a hooked call may have
    /// failed with ECANCELED.
    static bool is_interrupted() noexcept {
      detail::Waiter* const self = detail::this_waiter();
      if (self == nullptr || !self->alert.load(std::memory_order_relaxed)) return false;
      if (cancelled()) return true;
      const Locked locked(self->lock);
      return self->errors != nullptr;
    }

    ConnectionPool* pool_;
    detail::Interruptions interruptions_;
    /// The connection, if it has one. It is in a list so that handing it over never allocates.
    mutable std::list<Entry> held_;
    int uncaught_ = std::uncaught_exceptions();
  };

  /// Completes when it is the caller's turn. The check and the connecting follow in result(), so
  /// one that loses has touched no connection.
  class [[nodiscard]] Acquiring final : public Semaphore::Acquiring {
   public:
    explicit Acquiring(ConnectionPool& pool) noexcept
        : Semaphore::Acquiring(pool.permits_), pool_(&pool) {}
    Lease result() const { return pool_->lend(); }
    /// Dumps name this class, and not the semaphore.
    Awaited awaited() const noexcept override { return {}; }

   private:
    ConnectionPool* pool_;
  };

  /// Opens no connection yet. Throws UsageError without a limit or a way to connect.
  explicit ConnectionPool(Options options)
      : options_(std::move(options)),
        permits_(static_cast<std::ptrdiff_t>(std::min<std::size_t>(options_.limit, PTRDIFF_MAX))) {
    if (options_.limit == 0) detail::misuse("a ConnectionPool's limit must be at least 1");
    if (!options_.connect) detail::misuse("a ConnectionPool needs a function that connects");
    if (std::min(options_.idle_timeout.value(), options_.max_age.value()) != Duration::max()) {
      sweeper_ = &timer_.emplace([this] { close_expired(); });
    }
  }

  /// Waits for its turn, and gives the live connection that was used last, or else a new one.
  /// Passes on what `connect` and `is_alive` throw.
  Lease acquire() { return wait(acquiring()); }
  Acquiring acquiring() noexcept { return Acquiring(*this); }

  /// Gives nothing if it takes longer, checking and connecting included.
  std::optional<Lease> acquire_for(AnyDuration length) {
    if (length.value() == Duration::zero()) return try_acquire();
    return with_timeout(length, [this] { return acquire(); });
  }

  /// Gives nothing if every connection is leased. It may still wait to check or to connect.
  std::optional<Lease> try_acquire() {
    if (!permits_.try_acquire()) return std::nullopt;
    return lend();
  }

  /// How many open connections are not leased.
  [[nodiscard]] std::size_t idle() const noexcept {
    const Locked locked(lock_);
    return idle_.size();
  }

 private:
  struct Entry {
    explicit Entry(const std::function<T()>& connect) : connection(connect()) {}
    T connection;
    TimePoint opened = now();
    /// While it is idle, when it is to be closed.
    TimePoint expiry = TimePoint::max();
  };

  /// Finds or opens a connection for a caller that holds a permit. The lease takes the permit over,
  /// whatever happens.
  Lease lend() {
    Lease lease(*this);
    while (take_idle(lease.held_)) {
      const bool is_fresh = sweeper_ == nullptr || now() < lease.held_.front().expiry;
      if (is_fresh && (!options_.is_alive || options_.is_alive(*lease))) return lease;
      lease.close();
      throw_if_cancelled();  // or every other idle connection would fail its check too
    }
    lease.held_.emplace_back(options_.connect);
    return lease;
  }

  bool take_idle(std::list<Entry>& held) noexcept {
    const Locked locked(lock_);
    if (!idle_.empty()) held.splice(held.end(), idle_, idle_.begin());
    return !held.empty();
  }

  /// Leaves the connection in `held` if it is too old, or there is no room for it.
  void keep(std::list<Entry>& held) noexcept {
    Entry& entry = held.front();
    if (sweeper_ != nullptr) {
      const TimePoint time = now();
      entry.expiry =
          std::min(later(time, options_.idle_timeout), later(entry.opened, options_.max_age));
      if (entry.expiry <= time) return;
    }
    const Locked locked(lock_);
    if (idle_.size() >= options_.max_idle) return;
    idle_.splice(idle_.begin(), held);
    sweep_by(entry.expiry);
  }

  void cancel_work(T& connection) const noexcept {
    if (!options_.cancel) return;
    const Shield shield;
    try {
      with_timeout(options_.cancel_timeout, [&] { options_.cancel(connection); });
    } catch (...) {  // NOLINT(bugprone-empty-catch): closing the connection is all that is left
    }
  }

  void sweep_by(TimePoint time) noexcept SINEW_REQUIRES(lock_) {
    if (time >= next_sweep_) return;
    next_sweep_ = time;
    sweeper_->start_at(time);
  }

  bool take_expired(std::list<Entry>& held) noexcept {
    const TimePoint time = now();
    const Locked locked(lock_);
    for (auto entry = idle_.end(); entry != idle_.begin() && held.empty();) {
      if ((--entry)->expiry <= time) held.splice(held.end(), idle_, entry);
    }
    return !held.empty();
  }

  /// The timer's callback.
  void close_expired() noexcept {
    for (bool found = true; found && permits_.try_acquire();) {
      Lease lease(*this);
      found = take_expired(lease.held_);
      lease.close();
    }
    // If no permit was free, their holders are about to take the expired connections, or to give a
    // permit back. The pause keeps the timer from spinning meanwhile.
    const TimePoint soonest = later(now(), std::chrono::milliseconds(1));
    const Locked locked(lock_);
    next_sweep_ = TimePoint::max();
    const auto first = std::ranges::min_element(idle_, {}, &Entry::expiry);
    if (first != idle_.end()) sweep_by(std::max(first->expiry, soonest));
  }

  const Options options_;
  /// One for each connection that could still be leased.
  Semaphore permits_;
  mutable Lock lock_;
  /// The most recently returned comes first.
  std::list<Entry> idle_ SINEW_GUARDED_BY(lock_);
  /// When the timer is due.
  TimePoint next_sweep_ SINEW_GUARDED_BY(lock_) = TimePoint::max();
  /// Points into `timer_`, if that exists, also while its destructor waits for the callback.
  Timer* sweeper_ = nullptr;
  /// Last, so that its callback has ended before anything else is destroyed.
  std::optional<Timer> timer_;
};

}  // namespace sinew
