// Every task that is accepted runs once, and its result or error reaches whoever waits for it.
#include <sinew/channel.hpp>
#include <sinew/promise.hpp>
#include <sinew/scope.hpp>
#include <sinew/select.hpp>
#include <sinew/task_local.hpp>

#include "stress/scenario.hpp"

namespace sinew::stress {
namespace {

struct PlannedError {
  std::size_t id;
};

/// Trees of tasks that count their own nodes. Some branches fail, time out or are cancelled.
class Forest final : public Scenario {
 public:
  explicit Forest(Casting& casting) : size_(std::min(casting.length, kLargest)) {
    casting.add(casting.dice.between(1, 3), this, &Forest::plant, true);
  }

  void audit(bool /*is_whole*/) override {
    require(accepted_.get() == begun_.get(), "a task that was accepted did not run just once");
  }

 private:
  /// ThreadSanitizer takes most of a megabyte for each task that has begun.
  static constexpr std::size_t kLargest = 300;

  /// A task's callable. Gives how many nodes it has counted.
  struct Branch {
    Token operator()() {
      forest->begun_.add();
      const std::size_t own = size.id();
      *forest->size_of_task_ = Token(own);
      const std::size_t counted = forest->grow(actor, own);
      require(forest->size_of_task_->id() == own, "a task saw another's local value");
      return Token(counted);
    }

    Forest* forest;
    Actor actor;
    Token size;
  };

  void plant(Actor& actor, std::size_t /*index*/) { grow(actor, size_); }

  std::size_t grow(Actor& actor, std::size_t size) {
    actor.step();
    std::vector<Branch> branches;
    for (std::size_t left = size - 1, most = actor.dice.between(1, size); left > 0;) {
      const std::size_t share = actor.dice.between(1, std::min(left, most));
      branches.push_back({this, actor.offspring(), Token(share)});
      left -= share;
    }
    if (branches.empty()) return 1;
    if (actor.dice.one_in(6)) {
      fell(actor, branches);
      return size;
    }
    const std::size_t counted =
        1 + (actor.dice.one_in(2) ? count_in_scope(actor, branches) : join_each(actor, branches));
    require(counted == size, "a join returned before its tasks had ended");
    return counted;
  }

  std::size_t count_in_scope(Actor& actor, std::vector<Branch>& branches) {
    std::vector<std::size_t> counts(branches.size());
    Scope scope({.limit = actor.dice.one_in(4) ? actor.dice.between(1, 3) : SIZE_MAX});
    for (std::size_t index = 0; index < branches.size(); ++index) {
      scope.go([&count = counts[index], branch = std::move(branches[index])]() mutable {
        count = branch().id();
      });
      accepted_.add();
    }
    if (auto joining = scope.joining(); !actor.gamble(joining)) scope.join();
    std::size_t sum = 0;
    for (const std::size_t count : counts) sum += count;
    return sum;
  }

  /// If it is cancelled, the tasks go on without their handles.
  std::size_t join_each(Actor& actor, std::vector<Branch>& branches) {
    std::vector<Task<Token>> tasks;
    for (Branch& branch : branches) {
      tasks.push_back(spawn(actor.any_options(), std::move(branch)));
      accepted_.add();
      std::swap(tasks.back(), actor.dice.pick(tasks));
    }
    std::size_t sum = 0;
    for (const Task<Token>& task : tasks) actor.insist_here([&] { sum += task.join().id(); });
    return sum;
  }

  /// Starts the branches beside one that never ends, and ends them all in one of three ways.
  void fell(Actor& actor, std::vector<Branch>& branches) {
    const std::size_t way = actor.dice.below(3);
    const auto start_and_join = [&] {
      Scope scope;
      scope.go([] { wait_any({}); });
      for (Branch& branch : branches) {
        scope.go(actor.any_options(), std::move(branch));
        accepted_.add();
      }
      if (way == 1) scope.go([] { throw PlannedError{}; });
      try {
        actor.step();
      } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): unwinding would print the error
      }
      if (way == 2) scope.cancel();
      scope.join();
    };
    bool threw = false;
    try {
      way == 0 ? static_cast<void>(with_timeout(actor.moment(), start_and_join)) : start_and_join();
    } catch (const PlannedError&) {
      threw = true;
    }
    require(threw == (way == 1) || actor.is_cut_short(), "a scope lost its child's error");
  }

  const std::size_t size_;
  TaskLocal<Token> size_of_task_;
  Count accepted_;
  Count begun_;
};

/// Promises and wait groups that are freed the moment a wait on them has returned, while the
/// detached task that ended the wait is still on its way out.
class Couriers final : public Scenario {
 public:
  explicit Couriers(Casting& casting) : trips_(casting.length / 4 + 1) {
    casting.add(casting.dice.between(1, 4), this, &Couriers::dispatch);
  }

 private:
  void dispatch(Actor& actor, std::size_t /*index*/) {
    for (std::size_t id = 0; id < trips_; ++id) {
      actor.dice.one_in(2) ? await_promise(actor, id) : await_group(actor);
      actor.step();
      throw_if_cancelled();
    }
  }

  static void await_promise(Actor& actor, std::size_t id) {
    const auto promise = std::make_unique<Promise<Token>>();
    const bool breaks = actor.dice.one_in(8);
    actor.any_scheduler().go(
        actor.any_options(),
        [&kept = *promise, breaks](Token token) {
          if (breaks) return kept.set_error(std::make_exception_ptr(PlannedError{token.id()}));
          kept.set_value(std::move(token));
        },
        Token(id));
    const Shield shield;
    try {
      actor.insist_here([&] { require(promise->get().id() == id, "a promise's value changed"); });
      require(!breaks, "a promise lost its error");
    } catch (const PlannedError& error) {
      require(breaks && error.id == id, "a promise gave the wrong error");
    }
  }

  static void await_group(Actor& actor) {
    const auto group = std::make_unique<WaitGroup>();
    std::array<bool, 8> done{};
    std::size_t started = 0;
    try {
      for (const std::size_t count = actor.dice.between(1, done.size()); started < count;
           ++started) {
        group->add();
        actor.any_scheduler().go(actor.any_options(), [&all = *group, &own = done[started]] {
          own = true;
          all.done();
        });
      }
    } catch (const Stopped&) {
      require(actor.is_cut_short(), "a running scheduler refused a task");
      group->done();
    }
    const Shield shield;
    actor.insist_here([&] { group->wait(); });
    for (std::size_t index = 0; index < done.size(); ++index) {
      require(done[index] == (index < started), "a wait group opened early, or a refused task ran");
    }
  }

  const std::size_t trips_;
};

/// Requests under a deadline, whose children borrow from a pool and give back in a destructor. A
/// request that gives a result has done all its work, and the pool loses nothing.
class Requests final : public Scenario {
 public:
  explicit Requests(Casting& casting) : requests_(casting.length / 16 + 2) {
    for (std::size_t id = 0; id < kPooled; ++id) pool_.try_send(Token(id));
    casting.add(casting.dice.between(1, 4), this, &Requests::serve, true);
  }

  void audit(bool /*is_whole*/) override {
    require(pool_.size() == kPooled, "a destructor failed to give an item back");
  }

 private:
  static constexpr std::size_t kPooled = 3;

  struct Lease {
    ~Lease() { pool.send(std::move(item)); }
    Channel<Token>& pool;
    Token item;
  };

  void serve(Actor& actor, std::size_t /*index*/) {
    for (std::size_t request = 1; request <= requests_; ++request, actor.step()) {
      *request_ = request;
      const std::size_t jobs = actor.dice.between(1, 4);
      const TimePoint deadline = now() + 4 * actor.moment();
      const std::optional<std::uint64_t> done = with_deadline(deadline, [&] {
        Count finished;
        {
          Scope scope;
          for (std::size_t job = 0; job < jobs; ++job) {
            scope.go(actor.any_options(), [&, child = actor.offspring()]() mutable {
              work(child, request, deadline);
              finished.add();
            });
          }
          if (actor.dice.one_in(2)) {
            const Shield shield;
            actor.fidget();
          }
          if (actor.dice.one_in(2)) scope.join();
        }
        return finished.get();
      });
      require(done.value_or(jobs) == jobs, "work that was cut short looked done");
    }
  }

  void work(Actor& actor, std::size_t request, TimePoint deadline) {
    require(*request_ == request, "a child did not inherit a local value");
    require(current_deadline() <= deadline && current_deadline(), "a child had no deadline");
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the pool is never closed
    const Lease lease{pool_, *pool_.recv()};
    try {
      actor.fidget();
    } catch (const Cancelled&) {
      require(cancel_reason() != CancelReason::none, "a cancellation had no reason");
      // As a library would.
      if (cancel_reason() == CancelReason::deadline && actor.dice.one_in(2)) throw PlannedError{};
      throw;
    }
  }

  const std::size_t requests_;
  Channel<Token> pool_{kPooled};
  TaskLocal<std::size_t> request_{kInherited};
};

/// Looks at the schedulers, and empties their pools, while the other scenarios go on.
class Inspector final : public Scenario {
 public:
  explicit Inspector(Casting& casting) { casting.add(1, this, &Inspector::inspect); }

 private:
  void inspect(Actor& actor, std::size_t /*index*/) {
    for (int count = 0; count < 8; ++count) {
      require(!actor.any_scheduler().statistics().empty(), "a scheduler has no processors");
      trim();
      // Rarely, as it takes as long as a whole round.
      if (actor.dice.one_in(32)) {
        const bool is_listed = describe_tasks().find("inspector") != std::string::npos;
        require(is_listed || !current_processor(), "a dump left out the task that asked for it");
      }
      actor.step();
      actor.fidget();
    }
  }
};

}  // namespace

std::vector<Kind> task_scenarios() {
  return {kind<Forest>("forest"), kind<Couriers>("couriers"), kind<Requests>("requests"),
          kind<Inspector>("inspector")};
}

}  // namespace sinew::stress
