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
    Async<Token> operator()() {
      forest->begun_.add();
      const std::size_t own = size.id();
      *forest->size_of_task_ = Token(own);
      const std::size_t counted = co_await forest->grow(actor, own);
      require(forest->size_of_task_->id() == own, "a task saw another's local value");
      co_return Token(counted);
    }

    Forest* forest;
    Actor actor;
    Token size;
  };

  Async<> plant(Actor& actor, std::size_t /*index*/) { co_await grow(actor, size_); }

  Async<std::size_t> grow(Actor& actor, std::size_t size) {
    co_await actor.step();
    std::vector<Branch> branches;
    for (std::size_t left = size - 1, most = actor.dice.between(1, size); left > 0;) {
      const std::size_t share = actor.dice.between(1, std::min(left, most));
      branches.push_back({this, actor.offspring(), Token(share)});
      left -= share;
    }
    if (branches.empty()) co_return 1;
    if (actor.dice.one_in(6)) {
      co_await fell(actor, branches);
      co_return size;
    }
    Async<std::size_t> counting =
        actor.dice.one_in(2) ? count_in_scope(actor, branches) : join_each(actor, branches);
    const std::size_t counted = 1 + co_await counting;
    require(counted == size, "a join returned before its tasks had ended");
    co_return counted;
  }

  Async<std::size_t> count_in_scope(Actor& actor, std::vector<Branch>& branches) {
    std::vector<std::size_t> counts(branches.size());
    Scope scope({.limit = actor.dice.one_in(4) ? actor.dice.between(1, 3) : SIZE_MAX});
    for (std::size_t index = 0; index < branches.size(); ++index) {
      const TaskKind kind = branches[index].actor.kind;
      test::go_as(
          kind, scope, {},
          [&count = counts[index], branch = std::move(branches[index])]() mutable -> Async<> {
            const Token counted = co_await branch();
            count = counted.id();
          });
      accepted_.add();
    }
    auto joining = scope.joining();
    const bool is_joined = co_await actor.gamble(joining);
    if (!is_joined) co_await test::join_as(actor.kind, scope);
    std::size_t sum = 0;
    for (const std::size_t count : counts) sum += count;
    co_return sum;
  }

  /// If it is cancelled, the tasks go on without their handles.
  Async<std::size_t> join_each(Actor& actor, std::vector<Branch>& branches) {
    std::vector<Task<Token>> tasks;
    for (Branch& branch : branches) {
      const TaskKind kind = branch.actor.kind;
      tasks.push_back(test::spawn_as(kind, actor.any_options(), std::move(branch)));
      accepted_.add();
      std::swap(tasks.back(), actor.dice.pick(tasks));
    }
    std::size_t sum = 0;
    for (const Task<Token>& task : tasks) {
      const Token counted =
          co_await actor.insist_here([&] { return task.join(); }, [&] { return task.joining(); });
      sum += counted.id();
    }
    co_return sum;
  }

  /// Starts the branches beside one that never ends, and ends them all in one of three ways.
  Async<> fell(Actor& actor, std::vector<Branch>& branches) {
    const std::size_t way = actor.dice.below(3);
    const auto start_and_join = [&]() -> Async<> {
      Scope scope;
      scope.go([] { wait_any({}); });
      for (Branch& branch : branches) {
        const TaskKind kind = branch.actor.kind;
        test::go_as(kind, scope, actor.any_options(), std::move(branch));
        accepted_.add();
      }
      if (way == 1) scope.go([] { throw PlannedError{}; });
      try {
        co_await actor.step();
      } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): unwinding would print the error
      }
      if (way == 2) scope.cancel();
      co_await test::join_as(actor.kind, scope);
    };
    bool threw = false;
    try {
      if (way == 0) co_await test::within_as(actor.kind, actor.moment(), start_and_join());
      if (way != 0) co_await start_and_join();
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
  Async<> dispatch(Actor& actor, std::size_t /*index*/) {
    for (std::size_t id = 0; id < trips_; ++id) {
      Async<> trip = actor.dice.one_in(2) ? await_promise(actor, id) : await_group(actor);
      co_await trip;
      co_await actor.step();
      throw_if_cancelled();
    }
  }

  static Async<> await_promise(Actor& actor, std::size_t id) {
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
      const auto awaitably = [&]() -> Async<std::size_t> {
        co_return (co_await promise->getting()).id();
      };
      const std::size_t kept =
          co_await actor.insist_here([&] { return promise->get().id(); }, awaitably);
      require(kept == id, "a promise's value changed");
      require(!breaks, "a promise lost its error");
    } catch (const PlannedError& error) {
      require(breaks && error.id == id, "a promise gave the wrong error");
    }
  }

  static Async<> await_group(Actor& actor) {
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
    co_await actor.insist_here([&] { group->wait(); }, [&] { return group->waiting(); });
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

  Async<> serve(Actor& actor, std::size_t /*index*/) {
    for (std::size_t request = 1; request <= requests_; ++request) {
      *request_ = request;
      const std::size_t jobs = actor.dice.between(1, 4);
      const TimePoint deadline = now() + 4 * actor.moment();
      const auto do_jobs = [&]() -> Async<std::uint64_t> {
        Count finished;
        {
          Scope scope;
          for (std::size_t job = 0; job < jobs; ++job) {
            Actor worker = actor.offspring();
            const TaskKind kind = worker.kind;
            test::go_as(kind, scope, actor.any_options(),
                        [&, child = std::move(worker)]() mutable -> Async<> {
                          co_await work(child, request, deadline);
                          finished.add();
                        });
          }
          if (actor.dice.one_in(2)) {
            const Shield shield;
            co_await actor.fidget();
          }
          if (actor.dice.one_in(2)) co_await test::join_as(actor.kind, scope);
        }
        co_return finished.get();
      };
      const std::optional<std::uint64_t> done =
          co_await test::within_as(actor.kind, deadline, do_jobs());
      require(done.value_or(jobs) == jobs, "work that was cut short looked done");
      co_await actor.step();
    }
  }

  Async<> work(Actor& actor, std::size_t request, TimePoint deadline) {
    require(*request_ == request, "a child did not inherit a local value");
    require(current_deadline() <= deadline && current_deadline(), "a child had no deadline");
    std::optional<Token> item = co_await test::call_as(
        actor.kind, [this] { return pool_.recv(); }, [this] { return pool_.receiving(); });
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the pool is never closed
    const Lease lease{pool_, std::move(*item)};
    try {
      co_await actor.fidget();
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
  Async<> inspect(Actor& actor, std::size_t /*index*/) {
    for (int count = 0; count < 8; ++count) {
      require(!actor.any_scheduler().statistics().empty(), "a scheduler has no processors");
      trim();
      // Rarely, as it takes as long as a whole round.
      if (actor.dice.one_in(32)) {
        const bool is_listed = describe_tasks().find("inspector") != std::string::npos;
        require(is_listed || !current_processor(), "a dump left out the task that asked for it");
      }
      co_await actor.step();
      co_await actor.fidget();
    }
  }
};

}  // namespace

std::vector<Kind> task_scenarios() {
  return {kind<Forest>("forest"), kind<Couriers>("couriers"), kind<Requests>("requests"),
          kind<Inspector>("inspector")};
}

}  // namespace sinew::stress
