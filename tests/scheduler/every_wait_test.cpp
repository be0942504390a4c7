// The rules that hold for whatever can be awaited, each tried on all of it.
#include <array>

#include "helpers.hpp"

namespace sinew::test {
namespace {

/// Something that is not ready until release(), which never waits, and then is ready at least once.
struct Awaited {
  Awaited() = default;
  Awaited(const Awaited&) = delete;
  Awaited& operator=(const Awaited&) = delete;
  virtual ~Awaited() = default;

  virtual void await() = 0;
  virtual void offer(Selector& selector) = 0;
  virtual void release() = 0;
  [[nodiscard]] virtual bool sends() const { return false; }
};

struct Value final : Awaited {
  void await() override { EXPECT_EQ(channel.recv(), 7); }
  void offer(Selector& selector) override { selector.on(channel.receiving(), kNothing); }
  void release() override { channel.try_send(7); }
  Channel<int> channel{1};
};

struct Room final : Awaited {
  Room() { channel.try_send(0); }
  void await() override { EXPECT_TRUE(channel.send(1)); }
  void offer(Selector& selector) override { selector.on(channel.sending(1), kNothing); }
  void release() override { channel.try_recv(); }
  [[nodiscard]] bool sends() const override { return true; }
  Channel<int> channel{1};
};

struct Closing final : Awaited {
  void await() override { EXPECT_TRUE(channel.begin() == channel.end()); }
  void offer(Selector& selector) override { selector.on(channel.receiving(), kNothing); }
  void release() override { channel.close(); }
  Channel<int> channel;
};

struct Permit final : Awaited {
  void await() override { semaphore.acquire(); }
  void offer(Selector& selector) override { selector.on(semaphore.acquiring(), kNothing); }
  void release() override { semaphore.release(); }
  Semaphore semaphore;
};

struct Block final : Awaited {
  void await() override { EXPECT_EQ(slab.allocate(), block); }
  void offer(Selector& selector) override { selector.on(slab.allocating(), kNothing); }
  void release() override { slab.deallocate(block); }
  std::array<std::byte, Slab::buffer_size(8, 1)> buffer{};
  Slab slab{buffer, 8};
  void* block = slab.allocate();
};

struct Zero final : Awaited {
  void await() override { group.wait(); }
  void offer(Selector& selector) override { selector.on(group.waiting(), kNothing); }
  void release() override { group.done(); }
  WaitGroup group{1};
};

struct Promised final : Awaited {
  void await() override { EXPECT_EQ(promise.get(), 7); }
  void offer(Selector& selector) override { selector.on(promise.getting(), kNothing); }
  void release() override { promise.set_value(7); }
  Promise<int> promise;
};

struct Call final : Awaited {
  void await() override { wait(Event::Waiting(call)); }
  void offer(Selector& selector) override { selector.on(Event::Waiting(call), kNothing); }
  void release() override { event.post(); }
  Event event{kNothing};
  Event::Waiting call = event.waiting();
};

/// Has a task that is busy until release().
struct Busy : Awaited {
  void release() final { released.set_value(); }
  void end() {
    task.cancel();
    task.join();
  }
  Promise<> released;
  Task<> task;
};

struct End final : Busy {
  End() {
    task = spawn([this] { released.get(); });
  }
  ~End() override { end(); }
  void await() override { task.join(); }
  void offer(Selector& selector) override { selector.on(task.joining(), kNothing); }
};

struct Partner final : Busy {
  Partner() {
    task = spawn([this] { released.get(), channel.recv(); });
  }
  ~Partner() override { end(); }
  void await() override { EXPECT_TRUE(channel.send(1)); }
  void offer(Selector& selector) override { selector.on(channel.sending(1), kNothing); }
  [[nodiscard]] bool sends() const override { return true; }
  Channel<int> channel;
};

struct Children final : Busy {
  Children() {
    task = scope->spawn([this] { released.get(); });
  }
  ~Children() noexcept override { end(); }
  void await() override { wait(scope->joining()); }
  void offer(Selector& selector) override { selector.on(scope->joining(), kNothing); }
  std::unique_ptr<Scope> scope = std::make_unique<Scope>();
};

template <class Lockable, auto Locking, auto Unlock>
struct Held final : Busy {
  Held() {
    Promise<> held;
    task = spawn([&] {
      const std::lock_guard guard(mutex);
      held.set_value();
      released.get();
    });
    held.get();
  }
  ~Held() override { end(); }
  void await() override { wait((mutex.*Locking)()), (mutex.*Unlock)(); }
  void offer(Selector& selector) override {
    selector.on((mutex.*Locking)(), [this] { (mutex.*Unlock)(); });
  }
  Lockable mutex;
};

/// An operation that a user might write: a gate that lets one waiter through for each opening.
class Turnstile final : public Awaited {
 public:
  void await() override { EXPECT_EQ(wait(Passing(*this)), 1); }
  void offer(Selector& selector) override { selector.on(Passing(*this), kNothing); }
  void release() override {
    Wakeups wakeups;
    const Locked locked(lock_);
    ++openings_;
    if (auto* const first = static_cast<Passing*>(waiters_.complete_first(wakeups))) {
      first->ticket = ++passed_;
    }
  }

 private:
  struct Passing final : QueuedOperation {
    explicit Passing(Turnstile& owner)
        : QueuedOperation(owner.lock_, owner.waiters_), gate(&owner) {}
    bool attempt() override {
      const Locked locked(gate->lock_);
      if (gate->passed_ < gate->openings_) ticket = ++gate->passed_;
      return ticket != 0;
    }
    bool enlist() noexcept override {
      return enlist_unless([this] { return gate->passed_ < gate->openings_; });
    }
    [[nodiscard]] int result() const { return ticket; }

    Turnstile* gate;
    int ticket = 0;
  };

  Lock lock_;
  WaitQueue waiters_;
  int openings_ = 0;
  int passed_ = 0;
};

template <class Kind>
std::unique_ptr<Awaited> make() {
  return std::make_unique<Kind>();
}

void for_every_wait(const std::function<void(Awaited&)>& check) {
  const std::initializer_list<std::pair<const char*, std::unique_ptr<Awaited> (*)()>> kinds{
      {"recv", make<Value>},
      {"buffered send", make<Room>},
      {"unbuffered send", make<Partner>},
      {"range-for", make<Closing>},
      {"Semaphore", make<Permit>},
      {"Slab", make<Block>},
      {"WaitGroup", make<Zero>},
      {"Promise", make<Promised>},
      {"Event", make<Call>},
      {"Task", make<End>},
      {"Scope", make<Children>},
      {"Mutex", make<Held<Mutex, &Mutex::locking, &Mutex::unlock>>},
      {"writer", make<Held<SharedMutex, &SharedMutex::locking, &SharedMutex::unlock>>},
      {"reader",
       make<Held<SharedMutex, &SharedMutex::locking_shared, &SharedMutex::unlock_shared>>},
      {"a user's operation", make<Turnstile>},
  };
  for (const auto& [name, make_one] : kinds) {
    if (testing::Test::HasFailure()) return;
    check(*make_one());
    EXPECT_FALSE(testing::Test::HasFailure()) << "while awaiting: " << name;
  }
}

/// In virtual time: whether the wait completes, as it does if nothing has been consumed.
bool completes(Awaited& awaited) {
  return with_timeout(1s, [&] { awaited.await(); });
}

bool is_cancelled(Awaited& awaited) {
  return throws<Cancelled>([&] { awaited.await(); });
}

VIRTUAL_TEST(EveryWait, ParksUntilReleased) {
  for_every_wait([](Awaited& awaited) {
    const Task<bool> waiter = spawn(completes, std::ref(awaited));
    settle();
    EXPECT_FALSE(waiter.done());
    awaited.release();
    EXPECT_TRUE(waiter.join());
  });
}

VIRTUAL_TEST(EveryWait, ThrowsNowAndLaterOnceCancelledAndConsumesNothing) {
  for_every_wait([](Awaited& awaited) {
    const Task<> waiter = spawn([&] {
      EXPECT_TRUE(is_cancelled(awaited));
      EXPECT_TRUE(is_cancelled(awaited));
      awaited.release();
      {
        const Shield shield;
        settle();
      }
      EXPECT_EQ(is_cancelled(awaited), !awaited.sends()) << "when it need not wait";
    });
    settle();
    waiter.cancel();
    waiter.join();
    EXPECT_EQ(completes(awaited), !awaited.sends());
  });
}

VIRTUAL_TEST(EveryWait, TimesOutAtItsDeadlineAndConsumesNothing) {
  for_every_wait([](Awaited& awaited) {
    const TimePoint start = now();
    EXPECT_FALSE(completes(awaited));
    EXPECT_EQ(now() - start, 1s);
    awaited.release();
    EXPECT_TRUE(completes(awaited));
  });
}

VIRTUAL_TEST(EveryWait, IgnoresCancellationUnderAShield) {
  for_every_wait([](Awaited& awaited) {
    const Task<bool> waiter = spawn([&] {
      const Shield shield;
      return completes(awaited);
    });
    settle();
    waiter.cancel();
    settle();
    EXPECT_FALSE(waiter.done());
    awaited.release();
    EXPECT_TRUE(waiter.join());
  });
}

VIRTUAL_TEST(EveryWait, LosesAndWinsInASelect) {
  for_every_wait([](Awaited& awaited) {
    const auto wins = [&] {
      Selector selector;
      awaited.offer(selector);
      return selector.on(after(1s), kNothing).wait() == 0;
    };
    EXPECT_FALSE(wins());
    const Task<bool> waiter = spawn(wins);
    settle();
    awaited.release();
    EXPECT_TRUE(waiter.join());
  });
}

VIRTUAL_TEST(EveryWait, LosesAndWinsInASelectThatDoesNotWait) {
  for_every_wait([](Awaited& awaited) {
    Channel<int> empty;
    const auto wins = [&] {
      Selector selector;
      awaited.offer(selector);
      return selector.on(empty.receiving(), kNothing).on(after(1s), kNothing).try_now() == 0;
    };
    run_cancelled([&] { EXPECT_FALSE(wins()); });
    awaited.release();
    settle();
    EXPECT_TRUE(wins());
  });
}

VIRTUAL_TEST(EveryWait, IsInterruptedByAFailingChild) {
  for_every_wait([](Awaited& awaited) {
    Scope scope;
    scope.go([] { settle(), fail_with("child"); });
    EXPECT_EQ(error_of([&] { awaited.await(); }), "child");
    awaited.release();
    EXPECT_TRUE(completes(awaited));
    EXPECT_EQ(error_of([&] { scope.join(); }), "child");
  });
}

/// A second wait hangs if the cancelled one consumed what was released.
void race_cancel_against_release(Awaited& awaited) {
  const Task<bool> waiter = spawn(is_cancelled, std::ref(awaited));
  in_tasks(2, [&](int i) { i == 0 ? waiter.cancel() : awaited.release(); });
  if (waiter.join()) awaited.await();
}

SEEDED_TEST(EveryWait, EitherCompletesOrIsCancelledInAnyOrder) {
  for_every_wait(race_cancel_against_release);
}

TASK_TEST(EveryWait, EitherCompletesOrIsCancelled) {
  for (int round = 0; round < scaled(200); ++round) for_every_wait(race_cancel_against_release);
}

TASK_TEST(EveryWait, BlocksAndTimesOutOnAPlainThread) {
  for_every_wait([](Awaited& awaited) {
    Promise<> timed_out;
    const PlainThread thread([&] {
      EXPECT_FALSE(with_timeout(200us, [&] { awaited.await(); }));
      timed_out.set_value();
      awaited.await();
    });
    timed_out.get();
    awaited.release();
  });
}

TASK_TEST(EveryWait, IsReleasedFromAPlainThread) {
  for_every_wait([](Awaited& awaited) {
    const PlainThread thread([&] { awaited.release(); });
    EXPECT_FALSE(is_cancelled(awaited));
  });
}

TASK_TEST(EveryWait, WorksBetweenSchedulers) {
  Scheduler other(options);
  for_every_wait([&](Awaited& awaited) {
    const Task<bool> waiter = other.spawn(is_cancelled, std::ref(awaited));
    other.spawn(yield).join();
    awaited.release();
    EXPECT_FALSE(waiter.join());
  });
}

}  // namespace
}  // namespace sinew::test
