// When processors give tasks away and keep from stealing. That goes by the clock, so these checks
// run in the default order, where the clock alone decides and is the same in every run.
#include <sinew/scope.hpp>

#include "checks/props.hpp"

namespace model {
namespace {

/// A lock for tasks to take in turns, for several times as long as contention is sampled.
class Contention {
 public:
  /// Here a lock's first taker regains its bias at once, and so never sees it change hands.
  Contention() noexcept { take_lock(); }

  [[nodiscard]] bool is_over() const noexcept { return now() >= end_; }

  /// Calls `look()` at each turn.
  template <class Look>
  void take_part(Look look) {
    for (; !is_over(); sinew::yield()) {
      look();
      take_lock();
      spend(10 * kMicrosecond);
    }
  }

 private:
  void take_lock() noexcept { const sinew::Locked locked(lock_); }

  sinew::Lock lock_;
  const Time end_ = now() + 5 * kMillisecond;
};

std::size_t here() noexcept { return sinew::detail::this_processor()->index; }

MODEL_CHECK(consolidation_draws_contenders_together_until_one_blocks, .runs = 0) {
  sinew::Scheduler scheduler({.processors = 2});
  Contention contention;
  std::array<int, 2> turns_on{};
  std::atomic<int> finished{0};
  Gate both_finished;
  const auto contend = [&] {
    contention.take_part([&] { ++turns_on.at(here()); });
    ++finished == 2 ? both_finished.open() : both_finished.pass();
  };
  scheduler.go(contend);
  scheduler.go(contend);
  scheduler.join();
  require(turns_on[1] > 0, "they were never apart");
  require(turns_on[0] > 2 * turns_on[1], "they stayed apart");
}

// Neither processor is ever idle or stuck, so only consolidation or a lower priority can draw a
// task away.
MODEL_CHECK(consolidation_moves_no_pinned_task_and_mixes_no_priorities, .runs = 0) {
  constexpr int kUsual = sinew::kDefaultPriority;
  const int rivals_priority = kUsual - 1 + static_cast<int>(choose(3));
  sinew::Scheduler scheduler({.processors = 2});
  Contention contention;
  bool has_moved = false;
  const auto stay_on_1 = [] { require(here() == 1, "a pinned task has moved"); };
  const auto start_on_1 = [&] {
    sinew::Scope scope;
    scope.go([&] { contention.take_part([&] { has_moved = has_moved || here() == 0; }); });
    scope.go({.priority = 0}, [] {});
    contention.take_part(stay_on_1);
  };
  scheduler.go({.priority = rivals_priority, .processor = 0}, [&] {
    sinew::go({.priority = kUsual, .processor = 1}, start_on_1);
    contention.take_part([&] {
      const std::size_t waiting = sinew::detail::this_processor()->load().waiting;
      require(waiting <= (rivals_priority == kUsual ? 1 : 0), "a task was sent to be starved");
    });
  });
  scheduler.join();
  require(has_moved == (rivals_priority <= kUsual), "a task is to move unless it is outranked");
}

MODEL_CHECK(consolidation_holds_up_no_other_work, .runs = 0) {
  // More than a sample and a nap, and less than it takes to be stuck.
  constexpr Time kComputing = 1200 * kMicrosecond;
  sinew::Scheduler scheduler({.processors = 3});
  Contention contention;
  scheduler.go({.processor = 2}, [&] {
    for (int i = 0; i < 2; ++i) scheduler.go([&] { contention.take_part([] {}); });
    while (!contention.is_over()) {
      const sinew::Task<> other_work = sinew::spawn([] {});
      spend(kComputing);
      require(other_work.done(), "a task waited although a processor was idle");
      sinew::yield();
    }
  });
  scheduler.join();
}

}  // namespace
}  // namespace model
