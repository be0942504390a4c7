// Waiting for a time. No wait here ends early.
#pragma once

#include <cstdint>
#include <sinew/clock.hpp>
#include <sinew/operation.hpp>
#include <sinew/timed_operation.hpp>

namespace sinew {

/// Completes once now() has reached a deadline.
class [[nodiscard]] Sleeping : public TimedOperation {
 public:
  explicit Sleeping(TimePoint deadline) noexcept : until_(deadline) {}

  bool attempt() override { return now() >= until_; }
  bool enlist() noexcept final {
    set_timer(until_);
    return true;
  }
  void withdraw() noexcept final { clear_timer(); }
  void result() const noexcept {}
  Awaited awaited() const noexcept override {
    return {.action = "for a time", .needs_nobody = true};
  }

 private:
  void fire(Wakeups& wakeups) noexcept final { complete(wakeups); }

  TimePoint until_;
};

/// The operations for select(). The time of after() counts from this call.
inline Sleeping at(TimePoint deadline) noexcept { return Sleeping(deadline); }
inline Sleeping after(AnyDuration length) noexcept { return at(later(now(), length)); }

/// A sleep whose time has already come is a yield(), so a late loop cannot starve others.
void sleep_until(TimePoint deadline);
void sleep_for(AnyDuration length);

/// Paces a loop without drift: ticks fall at whole periods from the construction, however long
/// each turn takes. For one task at a time.
class Ticker {
 public:
  /// Throws UsageError unless the period is positive.
  explicit Ticker(AnyDuration period);

  class [[nodiscard]] Ticking final : public Sleeping {
   public:
    std::uint64_t result() const noexcept { return ticker_->advance(); }

   private:
    friend Ticker;
    explicit Ticking(Ticker& ticker) noexcept : Sleeping(ticker.next_), ticker_(&ticker) {}
    Ticker* ticker_;
  };

  /// Waits for the next tick. Returns how many more have fallen due, which are skipped.
  std::uint64_t tick();
  Ticking ticking() noexcept { return Ticking(*this); }

  /// When the next tick is due.
  [[nodiscard]] TimePoint next() const noexcept { return next_; }

 private:
  std::uint64_t advance() noexcept;

  Duration period_;
  TimePoint next_;
};

}  // namespace sinew
