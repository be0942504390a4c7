// Locks exclude, and no waiter is forgotten. What they guard is plain data, for ThreadSanitizer.
#include <deque>
#include <shared_mutex>
#include <sinew/condition_variable.hpp>
#include <sinew/semaphore.hpp>
#include <sinew/shared_mutex.hpp>

#include "stress/scenario.hpp"
#include "support/probes.hpp"

namespace sinew::stress {
namespace {

/// Takes an exclusive lock in any of the ways that there are.
template <class Lockable>
Async<std::unique_lock<Lockable>> lock_somehow(Actor& actor, Lockable& mutex) {
  auto locking = mutex.locking();
  const auto awaitably = [&] { return mutex.locking(); };
  if (co_await actor.gamble(locking)) {
    locking.result();
  } else if (actor.dice.one_in(4)) {
    co_await actor.insist_here([&] { wait(mutex.locking()); }, awaitably);
  } else {
    co_await test::call_as(actor.kind, [&] { mutex.lock(); }, awaitably);
  }
  co_return std::unique_lock(mutex, std::adopt_lock);
}

/// Transfers under two mutexes, which makes chains for priorities to be lent along.
class Bank final : public Scenario {
 public:
  explicit Bank(Casting& casting)
      : transfers_(casting.length), accounts_(casting.dice.between(2, 5)) {
    casting.add(1 + casting.dice.magnitude(3), this, &Bank::transfer);
  }

  void audit(bool /*is_whole*/) override {
    long sum = 0;
    for (Account& account : accounts_) {
      require(std::unique_lock(account.mutex, std::try_to_lock).owns_lock(),
              "a mutex was left locked");
      sum += account.balance;
    }
    require(sum == 0, "two held one mutex");
  }

 private:
  struct Account {
    Mutex mutex;
    long balance = 0;
  };

  Async<> transfer(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < transfers_; ++count) {
      const std::size_t index = actor.dice.below(accounts_.size() - 1);
      Account& from = accounts_[index];
      Account& to = accounts_[actor.dice.between(index + 1, accounts_.size() - 1)];
      std::unique_lock outer = co_await lock_somehow(actor, from.mutex);
      const long had = from.balance;
      co_await actor.step();
      const std::unique_lock inner = co_await lock_somehow(actor, to.mutex);
      from.balance = had - 1;
      ++to.balance;
      if (actor.dice.one_in(2)) outer.unlock();
      co_await actor.step();
    }
  }

  const std::size_t transfers_;
  std::deque<Account> accounts_;
};

/// Readers and writers of one page.
class Library final : public Scenario {
 public:
  explicit Library(Casting& casting) : visits_(casting.length) {
    casting.add(1 + casting.dice.magnitude(3), this, &Library::visit);
  }

  void audit(bool /*is_whole*/) override {
    require(std::unique_lock(mutex_, std::try_to_lock).owns_lock(),
            "a shared mutex was left locked");
    require(edition_ == writes_.get(), "two writers held one shared mutex");
  }

 private:
  Async<> visit(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < visits_; ++count) {
      Async<> use = actor.dice.one_in(4) ? write(actor) : read(actor);
      co_await use;
    }
  }

  Async<> write(Actor& actor) {
    const std::unique_lock lock = co_await lock_somehow(actor, mutex_);
    const std::uint64_t edition = edition_;
    co_await actor.step();
    edition_ = edition + 1;
    writes_.add();
  }

  Async<> read(Actor& actor) {
    auto locking = mutex_.locking_shared();
    const bool is_locked = co_await actor.gamble(locking);
    if (!is_locked) {
      co_await test::call_as(
          actor.kind, [this] { mutex_.lock_shared(); }, [this] { return mutex_.locking_shared(); });
    }
    const std::shared_lock lock(mutex_, std::adopt_lock);
    const std::uint64_t edition = edition_;
    co_await actor.step();
    require(edition_ == edition, "a writer got in beside a reader");
  }

  const std::size_t visits_;
  SharedMutex mutex_;
  std::uint64_t edition_ = 0;
  Count writes_;
};

/// A bounded queue that wakes one waiter for each change, so a lost notification is a hang.
class Conveyor final : public Scenario {
 public:
  explicit Conveyor(Casting& casting)
      : each_(casting.length),
        pairs_(casting.dice.between(1, 4)),
        room_(casting.dice.magnitude(2)),
        ledger_(pairs_ * each_) {
    casting.add(pairs_, this, &Conveyor::load);
    casting.add(pairs_, this, &Conveyor::unload);
  }

  void audit(bool is_whole) override {
    for (const Token& token : belt_) ledger_.note_arrival(token.id());
    ledger_.audit(is_whole);
  }

 private:
  Async<> load(Actor& actor, std::size_t loader) {
    for (std::size_t id = loader * each_; id < (loader + 1) * each_; ++id) {
      std::unique_lock lock = co_await lock_somehow(actor, mutex_);
      co_await await_condition(actor, has_room_, lock, [this] { return belt_.size() < room_; });
      belt_.emplace_back(id);
      ledger_.note_sent(id);
      co_await notify(actor, has_load_, lock);
    }
  }

  Async<> unload(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < each_; ++count) {
      std::unique_lock lock = co_await lock_somehow(actor, mutex_);
      co_await await_condition(actor, has_load_, lock, [this] { return !belt_.empty(); });
      ledger_.note_arrival(belt_.front().id());
      belt_.pop_front();
      co_await notify(actor, has_room_, lock);
    }
  }

  template <class Ready>
  static Async<> await_condition(Actor& actor, ConditionVariable& condition,
                                 std::unique_lock<Mutex>& lock, Ready ready) {
    const auto awaitably = [&]() -> Async<> {
      while (!ready()) co_await condition.waiting(lock);
    };
    co_await actor.insist_here([&] { condition.wait(lock, ready); }, awaitably);
  }

  static Async<> notify(Actor& actor, ConditionVariable& condition, std::unique_lock<Mutex>& lock) {
    if (actor.dice.one_in(2)) lock.unlock();
    actor.dice.one_in(16) ? condition.notify_all() : condition.notify_one();
    co_await actor.step();
  }

  const std::size_t each_;
  const std::size_t pairs_;
  const std::size_t room_;
  Ledger ledger_;
  Mutex mutex_;
  ConditionVariable has_room_;
  ConditionVariable has_load_;
  std::deque<Token> belt_;
};

/// More drivers than a semaphore has places for.
class CarPark final : public Scenario {
 public:
  explicit CarPark(Casting& casting)
      : visits_(casting.length),
        places_(casting.dice.magnitude(2)),
        permits_(static_cast<std::ptrdiff_t>(places_)) {
    casting.add(places_ + casting.dice.magnitude(3), this, &CarPark::visit);
  }

  void audit(bool /*is_whole*/) override {
    std::size_t left = 0;
    while (permits_.try_acquire()) ++left;
    require(left == places_, "a semaphore lost or gained permits");
  }

 private:
  Async<> visit(Actor& actor, std::size_t /*index*/) {
    for (std::size_t count = 0; count < visits_; ++count) {
      auto acquiring = permits_.acquiring();
      const bool has_permit = co_await actor.gamble(acquiring);
      if (!has_permit) {
        co_await actor.insist([this] { permits_.acquire(); },
                              [this] { return permits_.acquiring(); });
      }
      const test::Finally leave([this] {
        parked_.subtract();
        permits_.release();
      });
      require(parked_.add() <= places_, "a semaphore let too many in");
      co_await actor.step();
    }
  }

  const std::size_t visits_;
  const std::size_t places_;
  Semaphore permits_;
  Count parked_;
};

}  // namespace

std::vector<Kind> lock_scenarios() {
  return {kind<Bank>("bank"), kind<Library>("library"), kind<Conveyor>("conveyor"),
          kind<CarPark>("car-park")};
}

}  // namespace sinew::stress
