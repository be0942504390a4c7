// One party to a scenario, on either kind of task or a plain thread, and the ways in which it is
// unpredictable. What it does is written as coroutines, which suspend only in a stackless task: see
// support/task_kind.hpp.
#pragma once

#include <functional>
#include <sinew/scheduler.hpp>

#include "stress/dice.hpp"
#include "stress/ledger.hpp"
#include "support/task_kind.hpp"

namespace sinew::stress {

using test::TaskKind;

/// What all the actors of a round share.
struct Stage {
  Scheduler* first = nullptr;
  Scheduler* second = nullptr;  // may be the first again
  /// An actor does something unusual about once in so many chances.
  std::size_t calm = 1;
  /// How many of every two tasks are stackless.
  std::size_t stackless_in_two = 0;
  /// The schedulers will be stopped at some moment, so that any wait may throw.
  bool is_cut_short = false;
};

/// What a kind of scenario has done in the whole run.
struct Tally {
  Count operations;
  Count interruptions;  // waits that timed out, lost a select or were cancelled
};

class Actor {
 public:
  /// Is told the kind of task that it runs in.
  using Verb = std::function<Async<>(TaskKind)>;

  Actor(const Stage& stage, Tally& tally, std::uint64_t seed) noexcept
      : dice(seed), stage_(&stage), tally_(&tally) {
    kind = any_kind();
  }
  Actor(Actor&& other) noexcept
      : dice(other.dice),
        kind(other.kind),
        stage_(other.stage_),
        tally_(other.tally_),
        operations_(std::exchange(other.operations_, 0)) {}
  ~Actor() { tally_->operations.add(operations_); }

  /// For a task that this one starts.
  Actor offspring() noexcept { return {*stage_, *tally_, dice.next()}; }

  /// Counts an operation, and may fidget.
  Async<> step();
  /// Yields, sleeps, blocks, changes priority or the like. It is a wait, and may throw Cancelled.
  Async<> fidget();

  /// Makes one wait until it has returned once, and gives its result. A stackful task calls
  /// `plain()`, and a stackless one awaits `awaitable()`. Earlier tries may be timed out. The last
  /// has no time limit, so that a lost wake-up shows as a hang.
  template <class Plain, class MakeAwaitable>
  auto insist_here(Plain plain, MakeAwaitable awaitable) {
    return insist_on(plain, awaitable, false);
  }
  /// The same, but another task, of either kind, may also try, and is then cancelled.
  template <class Plain, class MakeAwaitable>
  auto insist(Plain plain, MakeAwaitable awaitable) {
    return insist_on(plain, awaitable, true);
  }
  /// Sometimes polls the operation, or selects between it and a time. Gives whether it completed.
  Async<bool> gamble(Operation& operation);

  /// From nothing to half a millisecond: about as long as the waits that it is to race with.
  Duration moment() noexcept;
  int any_priority() noexcept;
  TaskKind any_kind() noexcept;
  TaskOptions any_options() noexcept;
  Scheduler& any_scheduler() noexcept { return dice.one_in(3) ? *stage_->second : *stage_->first; }

  [[nodiscard]] bool is_cut_short() const noexcept { return stage_->is_cut_short; }

  Dice dice;
  /// Of the task that it is to run in.
  TaskKind kind = TaskKind::stackful;

 private:
  bool is_restless() noexcept { return dice.one_in(stage_->calm); }
  Async<> interrupt(const Verb& verb, bool may_delegate);
  Async<> repeat_until_done(const Verb& verb, bool may_delegate);

  template <class Plain, class MakeAwaitable, class Result = std::invoke_result_t<Plain&>>
  Async<Result> insist_on(Plain plain, MakeAwaitable awaitable, bool may_delegate) {
    if constexpr (std::is_void_v<Result>) {
      const Verb verb = [&](TaskKind runner) { return test::call_as(runner, plain, awaitable); };
      co_await repeat_until_done(verb, may_delegate);
    } else {
      std::optional<Result> result;
      const Verb verb = [&](TaskKind runner) -> Async<> {
        result.emplace(co_await test::call_as(runner, plain, awaitable));
      };
      co_await repeat_until_done(verb, may_delegate);
      co_return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access)
    }
  }

  const Stage* stage_;
  Tally* tally_;
  std::uint64_t operations_ = 0;
};

/// A task on either scheduler that does not outlive this object.
class Errand {
 public:
  Errand(Actor& actor, const Actor::Verb& verb);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  const Task<> task;
};

}  // namespace sinew::stress
