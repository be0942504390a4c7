// The primitives as ordinary code has them: behind functions of the program's own, with another
// element type, and as static objects. Each wrapper has several callers, so the compiler inlines
// none for being called once.

#include <atomic>
#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/mutex.hpp>
#include <string>

#include "row.hpp"

namespace bench {
namespace {

template <class T>
class Mailbox {
 public:
  explicit Mailbox(std::size_t capacity = 0) : channel_(capacity) {}
  void post(T message);
  T take();

 private:
  sinew::Channel<T> channel_;
};

template <class T>
void Mailbox<T>::post(T message) {
  if (!channel_.send(std::move(message))) check(false, "a mailbox was closed");
}

template <class T>
T Mailbox<T>::take() {
  return channel_.recv().value_or(T());
}

class Account {
 public:
  void add(Count amount);
  Count balance();

 private:
  sinew::Mutex mutex_;
  Count balance_ = 0;
};

void Account::add(Count amount) {
  const std::lock_guard lock(mutex_);
  balance_ += amount;
}

Count Account::balance() {
  const std::lock_guard lock(mutex_);
  return balance_;
}

void end_turn(Count& turns) {
  ++turns;
  sinew::yield();
}

/// Each task has a loop of its own, and sees at its end how far the other has come.
double yield_wrapped(Count count) {
  Count left = 0;
  Count right = 0;
  const double elapsed = race(2, [&](Count task) {
    if (task == 0) {
      while (left < count / 2) end_turn(left);
    } else {
      while (right < count / 2) end_turn(right);
    }
    check(left + right >= count - 1, "the tasks did not take turns");
  });
  return each(elapsed, count);
}

template <class T>
double bounce(Count count, Mailbox<T>& ping, Mailbox<T>& pong) {
  const double elapsed = race(2, [&](Count task) {
    if (task == 0) {
      Count sum = 0;
      for (Count i = 0; i < count; ++i) {
        ping.post(message_of<T>(i));
        sum += number_in(pong.take());
      }
      check(sum == sum_of_messages(count), "a ball was lost");
    } else {
      for (Count i = 0; i < count; ++i) pong.post(ping.take());
    }
  });
  return each(elapsed, count);
}

template <class T>
double pingpong_wrapped(Count count) {
  Mailbox<T> ping;
  Mailbox<T> pong;
  return bounce(count, ping, pong);
}

template <class T>
double exchange(Count count, Mailbox<T>& queue) {
  std::atomic<Count> total = 0;
  const Count share = count / 4;
  const double elapsed = race(8, [&](Count task) {
    if (task < 4) {
      for (Count i = 0; i < share; ++i) queue.post(message_of<T>(i));
    } else {
      Count sum = 0;
      for (Count i = 0; i < share; ++i) sum += number_in(queue.take());
      total += sum;
    }
  });
  check(total == 4 * sum_of_messages(share), "wrong sum");
  return each(elapsed, count);
}

template <class T>
double mpmc_wrapped(Count count) {
  Mailbox<T> queue(1024);
  return exchange(count, queue);
}

/// Half of the tasks pay 3 in, and the others take 1 out.
double trade(Count count, Account& account) {
  const Count before = account.balance();
  const double elapsed = race(100, [&](Count task) {
    const Count last = count / 100;
    if (task % 2 == 0) {
      for (Count i = 1; i <= last; ++i) {
        account.add(3);
        if (i % 16 == 0) sinew::yield();
      }
    } else {
      for (Count i = 1; i <= last; ++i) {
        account.add(-1);
        if (i % 16 == 0) sinew::yield();
      }
    }
  });
  check(account.balance() - before == count, "an addition was lost");
  return each(elapsed, count);
}

double mutex_wrapped(Count count) {
  Account account;
  return trade(count, account);
}

// The main thread makes these, before any scheduler exists.
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables,cert-err58-cpp)
Mailbox<Count> static_ping;
Mailbox<Count> static_pong;
Mailbox<Count> static_queue(1024);
Account static_account;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables,cert-err58-cpp)

double pingpong_static(Count count) { return bounce(count, static_ping, static_pong); }
double mpmc_static(Count count) { return exchange(count, static_queue); }
double mutex_static(Count count) { return trade(count, static_account); }

}  // namespace

std::vector<Row> ordinary_rows() {
  return {
      {"yield_wrapped", {1}, 4'000'000, "ns", in_task<yield_wrapped>},
      {"pingpong_wrapped", {1}, 800'000, "ns", in_task<pingpong_wrapped<Count>>},
      {"pingpong_strings", {1}, 800'000, "ns", in_task<pingpong_wrapped<std::string>>},
      {"pingpong_static", {1}, 800'000, "ns", in_task<pingpong_static>},
      {"mpmc_wrapped", {1}, 3'200'000, "ns", in_task<mpmc_wrapped<Count>>},
      {"mpmc_strings", {1}, 3'200'000, "ns", in_task<mpmc_wrapped<std::string>>},
      {"mpmc_static", {1}, 3'200'000, "ns", in_task<mpmc_static>},
      {"mutex_wrapped", {1}, 5'000'000, "ns", in_task<mutex_wrapped>},
      {"mutex_static", {1}, 5'000'000, "ns", in_task<mutex_static>},
  };
}

}  // namespace bench
