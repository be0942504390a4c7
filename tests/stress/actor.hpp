// One party to a scenario, on a task or a plain thread, and the ways in which it is unpredictable.
#pragma once

#include <functional>
#include <sinew/scheduler.hpp>

#include "stress/dice.hpp"
#include "stress/ledger.hpp"

namespace sinew::stress {

/// What all the actors of a round share.
struct Stage {
  Scheduler* first = nullptr;
  Scheduler* second = nullptr;  // may be the first again
  /// An actor does something unusual about once in so many chances.
  std::size_t calm = 1;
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
  using Verb = std::function<void()>;

  Actor(const Stage& stage, Tally& tally, std::uint64_t seed) noexcept
      : dice(seed), stage_(&stage), tally_(&tally) {}
  Actor(Actor&& other) noexcept
      : dice(other.dice),
        stage_(other.stage_),
        tally_(other.tally_),
        operations_(std::exchange(other.operations_, 0)) {}
  ~Actor() { tally_->operations.add(operations_); }

  /// For a task that this one starts.
  Actor offspring() noexcept { return {*stage_, *tally_, dice.next()}; }

  /// Counts an operation, and may fidget.
  void step();
  /// Yields, sleeps, blocks, changes priority or the like. It is a wait, and may throw Cancelled.
  void fidget();

  /// Calls `verb`, which waits, until it has returned once. Earlier calls may be timed out. In the
  /// end it is called with no time limit, so that a lost wake-up shows as a hang.
  void insist_here(const Verb& verb);
  /// The same, but `verb` may also be called by another task, which is then cancelled.
  void insist(const Verb& verb);
  /// Sometimes polls the operation, or selects between it and a time. Gives whether it completed.
  bool gamble(Operation& operation);

  /// From nothing to half a millisecond: about as long as the waits that it is to race with.
  Duration moment() noexcept;
  int any_priority() noexcept;
  TaskOptions any_options() noexcept;
  Scheduler& any_scheduler() noexcept { return dice.one_in(3) ? *stage_->second : *stage_->first; }

  [[nodiscard]] bool is_cut_short() const noexcept { return stage_->is_cut_short; }

  Dice dice;

 private:
  bool is_restless() noexcept { return dice.one_in(stage_->calm); }
  void interrupt(const Verb& verb, bool may_delegate);
  void insist(const Verb& verb, bool may_delegate);

  const Stage* stage_;
  Tally* tally_;
  std::uint64_t operations_ = 0;
};

/// A task on either scheduler that does not outlive this object.
class Errand {
 public:
  Errand(Actor& actor, Actor::Verb verb);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  const Task<> task;
};

}  // namespace sinew::stress
