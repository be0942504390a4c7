// Many tasks that wait at once: their whole life, their timeouts and their cancellation.

#include <array>
#include <atomic>
#include <sinew/cancel.hpp>
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>
#include <sinew/select.hpp>
#include <sinew/sleep.hpp>

#include "row.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using Channel = sinew::Channel<Count>;

/// Each task waits until all of its crowd have begun, so each needs a stack of its own.
template <Count Size>
double crowd(Count count) {
  std::atomic<Count> sum = 0;
  const auto start = Clock::now();
  for (Count round = 0; round < count / Size; ++round) {
    race(Size, [&](Count task) { sum += task; });
  }
  const double elapsed = nanoseconds_since(start);
  check(sum == count / Size * sum_below(Size), "wrong sum");
  return each(elapsed, count);
}

[[gnu::noinline]] Count use_32_kib(Count seed) {
  std::array<Count, 4096> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
  buffer.fill(seed);
  asm volatile("" : : "r"(buffer.data()) : "memory");
  return buffer.back();
}

/// Connections that went deep once, in a handshake or a parse, and have been idle since.
double parked_deep(Count count) {
  Channel silent;
  sinew::WaitGroup arrived(count);
  std::atomic<Count> sum = 0;
  const double before = resident_bytes();
  sinew::Scope scope;
  for (Count i = 0; i < count; ++i) {
    scope.go([&, i] {
      const Count kept = use_32_kib(i);
      arrived.done();
      silent.recv();
      sum += kept;
    });
  }
  arrived.wait();
  sinew::sleep_for(3s);
  const double after = resident_bytes();
  check(sum == 0, "a task did not wait");
  silent.close();
  scope.join();
  check(sum == sum_below(count), "wrong sum");
  return each(after - before, count) / 1000;
}

double cancel(Count count) {
  Channel silent;
  sinew::WaitGroup arrived(count);
  std::atomic<Count> cancelled = 0;
  sinew::Scope scope;
  for (Count i = 0; i < count; ++i) {
    scope.go([&] {
      const CountsExit exit(cancelled);
      arrived.done();
      silent.recv();
      check(false, "a wait was not cancelled");
    });
  }
  arrived.wait();
  const auto start = Clock::now();
  scope.cancel();
  scope.join();
  const double elapsed = nanoseconds_since(start);
  check(cancelled == count, "a task did not end");
  return each(elapsed, count);
}

/// Like the next, this gives -1 if the time runs out.
Count receive_in_block(Channel& channel, std::chrono::microseconds limit) {
  return sinew::with_timeout(limit, [&] { return channel.recv().value_or(0); }).value_or(-1);
}

Count receive_by_select(Channel& channel, std::chrono::microseconds limit) {
  return sinew::select(
      sinew::on(channel.receiving(), [](std::optional<Count> value) { return value.value_or(0); }),
      sinew::on(sinew::after(limit), [] { return Count{-1}; }));
}

/// A server's clients: each waits with a timeout for requests, which nearly always come.
template <Count (*Receive)(Channel&, std::chrono::microseconds)>
double timeouts(Count count) {
  constexpr Count kClients = 10'000;
  const Count rounds = count / kClients;
  std::vector<Channel> inboxes(kClients);
  Channel silent;
  const double elapsed = race(kClients + 1, [&](Count task) {
    for (Count round = 0; round < rounds; ++round) {
      if (task == kClients) {
        for (Channel& inbox : inboxes) inbox.send(round);
        continue;
      }
      Channel& inbox = inboxes[static_cast<std::size_t>(task)];
      check(Receive(inbox, 1min + 1000 * sleep_length(task, round)) == round, "a request was lost");
      if ((task + round) % 1000 == 0) check(Receive(silent, 100us) == -1, "no timeout came");
    }
  });
  return each(elapsed, count);
}

}  // namespace

std::vector<Row> crowd_rows() {
  return {
      {"spawn_wait", {1, 2}, 300'000, "ns", in_task<crowd<1000>>},
      {"crowd10", {1, 2}, 300'000, "ns", in_task<crowd<10>>},
      {"crowd10k", {1, 2}, 200'000, "ns", in_task<crowd<10'000>>},
      {"crowd1m", {2}, 1'000'000, "ns", in_task<crowd<1'000'000>>, /*warms_up=*/false},
      {"parked_deep", {2}, 50'000, "kB", in_task<parked_deep>, /*warms_up=*/false},
      {"cancel10k", {1, 2}, 10'000, "ns", in_task<cancel>},
      {"cancel100k", {1, 2}, 100'000, "ns", in_task<cancel>},
      {"timeouts_block", {1, 2}, 200'000, "ns", in_task<timeouts<receive_in_block>>},
      {"timeouts_select", {1, 2}, 200'000, "ns", in_task<timeouts<receive_by_select>>},
  };
}

}  // namespace bench
