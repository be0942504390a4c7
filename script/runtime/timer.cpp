// Timers. A running timer is a task that sleeps from tick to tick. Stopping the timer cancels the
// task, which checks for cancellation before it touches the timer again, so a stopped timer may be
// destroyed at once.
#include <algorithm>
#include <sinew/cancel.hpp>
#include <sinew/sleep.hpp>

#include "runtime/handlers.hpp"

namespace sinew::script {
namespace {

/// Shorter intervals are rounded up to this. With a period of zero, virtual time would never
/// advance.
constexpr Duration kMinPeriod = std::chrono::milliseconds(1);

}  // namespace

Timer::Timer(Program& program, Duration interval) noexcept
    : program_(program), interval_(interval) {
  timeout_.timer_ = this;
}

void Timer::start() {
  stop();
  Task<> ticker = program_.spawn_signal_task([this] {
    for (throw_if_cancelled(); due_; tick()) {
      sleep_until(*due_);
      throw_if_cancelled();
    }
  });
  stop();  // spawn_signal_task() may have yielded to a thread that started this timer
  ticker_ = std::move(ticker);
  due_ = later(now(), std::max(interval_, kMinPeriod));
}

void Timer::stop() noexcept {
  due_.reset();
  if (ticker_) std::exchange(ticker_, {}).cancel();
  if (std::ranges::any_of(timeout_.connections_, &Connection::running)) return;
  for (Connection* const connection : timeout_.connections_) {
    connection->owner->retract(*connection);
  }
}

void Timer::tick() {
  const Duration period = std::max(interval_, kMinPeriod);
  const TimePoint due = std::exchange(due_, std::nullopt).value_or(now());
  if (!single_shot_) due_ = later(due + (now() - due) / period * period, period);
  timeout_.emit();
}

void Timer::set_interval(AnyDuration interval) {
  interval_ = interval.value();
  if (due_) start();
}

std::optional<Duration> Timer::remaining() const noexcept {
  if (!due_) return std::nullopt;
  return std::max(*due_ - now(), Duration::zero());
}

}  // namespace sinew::script
