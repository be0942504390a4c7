// The caller's clock, setting timers by it, sleeps and Ticker.
#include <sinew/errors.hpp>
#include <sinew/sleep.hpp>
#include <sinew/task.hpp>

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/thread_waiter.hpp"

namespace sinew {

TimePoint now() noexcept {
  const detail::Processor* const processor = detail::this_processor();
  return processor != nullptr ? processor->scheduler.clock.now() : detail::steady_now();
}

bool time_is_virtual() noexcept {
  const detail::Processor* const processor = detail::this_processor();
  return processor != nullptr && processor->scheduler.clock.is_virtual();
}

void detail::TimerEntry::set_timer(TimePoint deadline) noexcept {
  Processor* const processor = this_processor();
  TimerQueue& queue = processor != nullptr ? processor->timers
                                           : static_cast<ThreadWaiter&>(current_waiter()).timers();
  const Locked locked(queue.lock);
  queue.insert(*this, deadline);
}

namespace {

/// A sleep whose deadline is known to be ahead, so that its first attempt need not read the clock
/// again. Without this the `naps` benchmark is 40% slower.
class SleepingAhead final : public Sleeping {
 public:
  using Sleeping::Sleeping;
  bool attempt() override { return std::exchange(attempted_, true) && Sleeping::attempt(); }

 private:
  bool attempted_ = false;
};

void sleep(TimePoint present, TimePoint deadline) {
  if (deadline <= present) return yield();
  wait(SleepingAhead(deadline));
}

}  // namespace

void sleep_until(TimePoint deadline) { sleep(now(), deadline); }

void sleep_for(AnyDuration length) {
  const TimePoint present = now();
  sleep(present, later(present, length));
}

Ticker::Ticker(AnyDuration period) : period_(period.value()), next_(later(now(), period)) {
  if (period_ == Duration::zero()) detail::misuse("a Ticker's period must be positive");
}

std::uint64_t Ticker::tick() {
  sleep_until(next_);
  return advance();
}

std::uint64_t Ticker::advance() noexcept {
  const auto missed = (now() - next_) / period_;
  next_ = later(next_ + missed * period_, period_);
  return static_cast<std::uint64_t>(missed);
}

}  // namespace sinew
