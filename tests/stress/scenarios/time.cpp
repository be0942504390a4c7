// Each start of a timer and each post of an event leads to one call, or to a cancel() that says so.
#include <deque>
#include <sinew/semaphore.hpp>
#include <sinew/sleep.hpp>
#include <sinew/timer.hpp>

#include "stress/scenario.hpp"
#include "support/probes.hpp"

namespace sinew::stress {
namespace {

/// Timers that are awaited, cancelled or destroyed just as they fall due.
class Alarms final : public Scenario {
 public:
  explicit Alarms(Casting& casting)
      : scheduler_(*casting.stage.first), count_(std::min<std::size_t>(casting.length, 24)) {
    casting.add(casting.dice.magnitude(3), this, &Alarms::set_timers);
    casting.add(casting.dice.below(2), this, &Alarms::keep_time);
  }

 private:
  /// Not now(), which is virtual for some actors.
  static TimePoint real_time() { return std::chrono::steady_clock::now(); }

  Async<> set_timers(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < count_; ++count) {
      Semaphore calls;
      const TimePoint due = real_time() + actor.moment();
      auto timer = std::make_unique<Timer>(
          scheduler_,
          [&] {
            require(real_time() >= due, "a timer rang early");
            calls.release();
          },
          actor.any_priority());
      if (actor.dice.one_in(4)) timer->start(std::chrono::hours(1));
      timer->start_at(due);
      co_await actor.step();
      if (actor.dice.one_in(2)) co_await test::sleep_as(actor.kind, actor.moment());
      if (actor.dice.one_in(4)) continue;

      if (actor.dice.one_in(2) || !timer->cancel()) {
        co_await actor.insist([&] { calls.acquire(); }, [&] { return calls.acquiring(); });
      }
      co_await actor.fidget();
      timer.reset();
      require(!calls.try_acquire(), "a timer rang twice, or after it was cancelled");
    }
  }

  Async<> keep_time(Actor& actor, std::size_t /*index*/) {
    Ticker ticker(actor.moment() + Duration(1));
    for (std::size_t count = 0; count < count_; ++count) {
      const TimePoint due = ticker.next();
      co_await actor.insist_here([&] { return ticker.tick(); }, [&] { return ticker.ticking(); });
      require(now() >= due, "a tick came early");
      co_await actor.step();
    }
  }

  Scheduler& scheduler_;
  const std::size_t count_;
};

/// Events that several actors post, cancel and give new priorities.
class Bells final : public Scenario {
 public:
  explicit Bells(Casting& casting)
      : pulls_(casting.length),
        ringers_(casting.dice.between(1, 4)),
        scheduler_(casting.dice.one_in(3) ? *casting.stage.second : *casting.stage.first),
        last_(scheduler_, [] {}, 0) {
    for (std::size_t count = casting.dice.magnitude(2); count > 0; --count) {
      events_.emplace_back(scheduler_, [this] { sound(); });
    }
    casting.add(ringers_, this, &Bells::ring);
  }

  void audit(bool is_whole) override {
    require(calls_ + cancels_.get() <= posts_.get(), "an event was called without a post");
    require(!is_whole || calls_ + cancels_.get() == posts_.get(), "a post was lost");
  }

 private:
  void sound() {
    require(!std::exchange(is_sounding_, true), "two callbacks ran at once");
    const test::Finally end([this] { is_sounding_ = false; });
    if (++calls_ % 8 == 0) yield();
  }

  Async<> ring(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < pulls_; ++count) {
      Event& event = actor.dice.pick(events_);
      auto next_call = event.waiting();
      if (event.post()) posts_.add();
      co_await actor.gamble(next_call);
      co_await actor.step();
      if (actor.dice.one_in(8) && event.cancel()) cancels_.add();
      if (actor.dice.one_in(8)) event.set_priority(actor.any_priority());
    }
    if (finished_.fetch_add(1) + 1 < ringers_) co_return;
    auto last_call = last_.waiting();
    last_.post();
    co_await test::wait_as(actor.kind, last_call);
  }

  const std::size_t pulls_;
  const std::size_t ringers_;
  Scheduler& scheduler_;
  Event last_;  // of the lowest priority, so it is called after all that were posted before it
  std::deque<Event> events_;
  std::atomic<std::size_t> finished_{0};
  Count posts_;
  Count cancels_;
  // The callbacks' own.
  std::uint64_t calls_ = 0;
  bool is_sounding_ = false;
};

}  // namespace

std::vector<Kind> time_scenarios() { return {kind<Alarms>("alarms"), kind<Bells>("bells")}; }

}  // namespace sinew::stress
