#include "hook/parking.hpp"

#include <array>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/pin.hpp>
#include <sinew/readiness.hpp>
#include <sinew/select.hpp>
#include <sinew/task.hpp>
#include <sinew/timed_operation.hpp>
#include <system_error>
#include <vector>

#include "runtime/wait/waiter.hpp"

namespace sinew::hook {
namespace {

/// An operation that completes at a deadline, or when a wait would have thrown, as for a
/// cancellation. While it exists the task is pinned to its thread, and shielded so that no wait
/// does throw.
class DeadlineOrCancellation final : public TimedOperation {
 public:
  explicit DeadlineOrCancellation(TimePoint until) noexcept : until_(until) {}

  bool attempt() override {
    if (!self_.alert.load(std::memory_order_relaxed)) return false;
    // Ask as if this operation's own shield were not there.
    detail::CancelFrame* const shield = std::exchange(self_.frames, self_.frames->outer);
    const bool due = is_interrupted();
    self_.frames = shield;
    return due;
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
  [[nodiscard]] int result() const noexcept { return cause_; }
  /// A call that waits for nothing else is a sleep, and no deadlock even if it is endless.
  Awaited awaited() const noexcept override {
    return {.action = until_ != kNever ? "for a time" : "to be cancelled", .needs_nobody = true};
  }

 private:
  void fire(Wakeups& wakeups) noexcept override {
    if (complete(wakeups)) cause_ = ETIMEDOUT;
  }

  detail::Waiter& self_ = *detail::this_waiter();
  Pin pin_;
  Shield shield_;
  TimePoint until_;
  int cause_ = ECANCELED;
};

/// Waits for any of `operations`, whose last element is a spare that this fills in.
[[gnu::always_inline]] inline int await_any(std::span<Operation*> operations,
                                            TimePoint deadline) noexcept {
  {
    DeadlineOrCancellation limit(deadline);
    operations.back() = &limit;
    if (&wait_any(operations) != &limit) return 0;
    if (limit.result() == ETIMEDOUT) return ETIMEDOUT;
  }
  return cancellation_error();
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

bool is_interrupted() noexcept {
  detail::Waiter& self = *detail::this_waiter();
  if (!self.alert.load(std::memory_order_relaxed)) return false;
  const Locked locked(self.lock);
  return detail::has_alert_to_deliver(self);
}

void give_way() noexcept {
  const Pin pin;
  detail::give_way();
}

int cancellation_error() noexcept {
  give_way();  // or a loop that tries again after any error would starve other tasks
  detail::note_failed_call(*detail::this_waiter());
  return ECANCELED;
}

int sleep_until(TimePoint deadline) noexcept {
  const int cause = wait(DeadlineOrCancellation(deadline));
  return cause == ETIMEDOUT ? 0 : cancellation_error();
}

int await_descriptor(int fd, short events, TimePoint deadline) noexcept {
  if (deadline != kNever && now() >= deadline) return ETIMEDOUT;
  return without_exceptions([&] {
    MaybeReady readiness(fd, events);
    std::array<Operation*, 2> operations{&readiness};
    const int outcome = await_any(operations, deadline);
    return readiness.result() ? outcome : EBADF;
  });
}

int await_descriptors(std::span<pollfd> entries, TimePoint deadline, bool pauses) noexcept {
  if (deadline != kNever && now() >= deadline) return ETIMEDOUT;
  return without_exceptions([&] {
    std::vector<MaybeReady> waits;
    std::vector<Operation*> operations;
    waits.reserve(entries.size());
    operations.reserve(entries.size() + 1);
    for (const pollfd& entry : entries) {
      if (entry.fd >= 0) operations.push_back(&waits.emplace_back(entry.fd, entry.events));
    }
    operations.resize(waits.size() + 1);
    int outcome = await_any(operations, deadline);
    if (outcome == 0 && pauses) outcome = sleep_until(now() + kPause);
    auto readiness = waits.begin();
    for (pollfd& entry : entries) {
      if (entry.fd < 0 || (readiness++)->result()) continue;
      entry.revents = POLLNVAL;
      outcome = EBADF;
    }
    return outcome;
  });
}

int call_on_blocking_pool(void (*call)(void*), void* context) noexcept {
  if (is_interrupted()) return cancellation_error();
  return without_exceptions([&] {
    const Pin pin;
    const Shield shield;
    detail::call_on_helper(call, context);
    return 0;
  });
}

}  // namespace sinew::hook
