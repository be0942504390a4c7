#include "hook/parking.hpp"

#include <array>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/readiness.hpp>
#include <sinew/select.hpp>
#include <sinew/task.hpp>
#include <sinew/timed_operation.hpp>
#include <sinew/wait_group.hpp>
#include <system_error>
#include <thread>
#include <vector>

namespace sinew::hook {
namespace {

/// An operation that completes at a deadline, or when the hooked call must fail because of a
/// cancellation. While it exists the task is shielded, so that no wait throws.
class DeadlineOrCancellation final : public TimedOperation {
 public:
  DeadlineOrCancellation(TimePoint until, bool is_sleep) noexcept
      : until_(until), is_sleep_(is_sleep) {}

  bool attempt() override {
    if (!self_.alert.load(std::memory_order_relaxed)) return false;
    // Ask as if this operation's own shield were not there.
    detail::CancelFrame* const shield = std::exchange(self_.frames, self_.frames->outer);
    const bool interrupted = is_interrupted();
    const bool is_due = interrupted && has_unreported_cancellation();
    if (interrupted && !is_due && !is_sleep_ && next_failure_time() < until_) {
      until_ = next_failure_time();
      outcome_at_timer_ = ECANCELED;
    }
    self_.frames = shield;
    return is_due;
  }
  /// Only the timer is registered: a cancellation that comes later wakes the task anyway.
  bool enlist() noexcept override {
    if (attempt()) return false;
    if (until_ != kNever) set_timer(until_);
    return true;
  }
  void withdraw() noexcept override {
    if (until_ != kNever) clear_timer();
  }
  [[nodiscard]] int result() const noexcept { return outcome_; }
  /// A call that waits for nothing else is a sleep, and no deadlock even if it is endless.
  Awaited awaited() const noexcept override {
    return {.action = until_ != kNever ? "for a time" : "to be cancelled", .needs_nobody = true};
  }

 private:
  void fire(Wakeups& wakeups) noexcept override {
    if (complete(wakeups)) outcome_ = outcome_at_timer_;
  }

  detail::Waiter& self_ = *detail::this_waiter();
  Shield shield_;
  TimePoint until_;
  bool is_sleep_;
  int outcome_at_timer_ = ETIMEDOUT;
  int outcome_ = ECANCELED;
};

/// Waits for any of `operations`, whose last element is a spare that this fills in. The caller must
/// pass ECANCELED on to cancellation_error().
[[gnu::always_inline]] inline int await_any(std::span<Operation*> operations,
                                            TimePoint deadline) noexcept {
  DeadlineOrCancellation limit(deadline, false);
  operations.back() = &limit;
  return &wait_any(operations) == &limit ? limit.result() : 0;
}

[[gnu::always_inline]] inline int reported(int outcome) noexcept {
  return outcome == ECANCELED ? cancellation_error() : outcome;
}

[[gnu::always_inline]] inline int await_time(TimePoint deadline, bool is_sleep) noexcept {
  const int outcome = wait(DeadlineOrCancellation(deadline, is_sleep));
  return outcome == ETIMEDOUT ? 0 : outcome;
}

/// Turns the exceptions for a lack of memory or threads into error numbers.
template <class Wait>
[[gnu::always_inline]] inline int without_exceptions(Wait wait) noexcept {
  try {
    return wait();
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

}  // namespace

int sleep_until(TimePoint deadline) noexcept {
  return reported(await_time(deadline, deadline != kNever));
}

int pause_for(Duration length) noexcept {
  return reported(await_time(later(now(), length), false));
}

int await_descriptor(int fd, short events, TimePoint deadline) noexcept {
  if (deadline != kNever && now() >= deadline) return ETIMEDOUT;
  return without_exceptions([&] {
    MaybeReady readiness(fd, events);
    std::array<Operation*, 2> operations{&readiness};
    const int outcome = reported(await_any(operations, deadline));
    return readiness.result() ? outcome : EBADF;
  });
}

int await_descriptors(std::span<pollfd> entries, TimePoint deadline, WaitOptions options) noexcept {
  if (deadline != kNever && now() >= deadline) return ETIMEDOUT;
  return without_exceptions([&] {
    std::vector<MaybeReady> waits;
    waits.reserve(entries.size());
    for (const pollfd& entry : entries) {
      if (entry.fd >= 0) waits.emplace_back(entry.fd, entry.events);
    }
    const auto await_events = [&] {
      std::vector<Operation*> operations(waits.size() + 1);  // anew, since a wait shuffles them
      std::ranges::transform(waits, operations.begin(), [](MaybeReady& each) { return &each; });
      const int outcome = await_any(operations, deadline);
      if (outcome != 0 || options.not_before == TimePoint::min()) return outcome;
      return await_time(std::min(options.not_before, deadline), false);
    };
    int outcome = await_events();
    if (outcome == ECANCELED && cannot_survive_failure(options.caller)) {
      const Shield shield;
      outcome = await_events();
    }
    outcome = reported(outcome);
    auto readiness = waits.begin();
    for (pollfd& entry : entries) {
      if (entry.fd < 0 || (readiness++)->result()) continue;
      entry.revents = POLLNVAL;
      outcome = EBADF;
    }
    return outcome;
  });
}

int refuse_if_interrupted() noexcept { return is_interrupted() ? sleep_until(kNever) : 0; }

int call_on_blocking_pool(void (*call)(void*), void* context) noexcept {
  if (const int error = refuse_if_interrupted()) return error;
  return without_exceptions([&] {
    const Shield shield;
    detail::call_on_helper(call, context);
    return 0;
  });
}

void call_on_new_thread(const std::function<void()>& call) noexcept {
  WaitGroup running(1);
  int error = errno;
  std::thread thread;
  const int failure = without_exceptions([&] {
    thread = std::thread([&] {
      errno = error;
      call();
      error = errno;
      running.done();
    });
    return 0;
  });
  if (failure != 0) return call();
  const Shield shield;
  running.wait();
  thread.join();
  errno = error;
}

Duration time_of(clockid_t clock) noexcept {
  if (clock == CLOCK_REALTIME) return std::chrono::system_clock::now().time_since_epoch();
  timespec time{};
  clock_gettime(clock, &time);
  return length_of(time);
}

}  // namespace sinew::hook
