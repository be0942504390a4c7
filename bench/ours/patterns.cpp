// The shapes that programs build out of channels.

#include <array>
#include <deque>
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>
#include <string>

#include "row.hpp"

namespace bench {
namespace {

using Channel = sinew::Channel<Count>;

/// One task sends `make(i)`, and another adds up `weigh(message)`, which must come to `expected`.
template <class Make, class Weigh>
double stream(Count count, Count expected, Make make, Weigh weigh) {
  sinew::Channel<decltype(make(0))> channel(128);
  const double elapsed = race(2, [&](Count task) {
    if (task == 0) {
      for (Count i = 0; i < count; ++i) channel.send(make(i));
      channel.close();
    } else {
      Count sum = 0;
      for (const auto& message : channel) sum += weigh(message);
      check(sum == expected, "wrong sum");
    }
  });
  return each(elapsed, count);
}

/// Each string is new, and too long to fit inside a std::string.
double stream_strings(Count count) {
  const std::string text(64, 'x');
  return stream(
      count, count / 32 * (32 * Count{32} + sum_below(32)),
      [&](Count i) { return text.substr(0, static_cast<std::size_t>(32 + i % 32)); },
      [](const std::string& message) { return std::ssize(message); });
}

double stream_blocks(Count count) {
  using Block = std::array<Count, 32>;
  return stream(
      count, 2 * sum_below(count),
      [](Count i) {
        Block block{};
        block.front() = block.back() = i;
        return block;
      },
      [](const Block& block) { return block.front() + block.back(); });
}

double ring(Count count) {
  constexpr Count kTasks = 500;
  std::vector<Channel> links(kTasks);
  const double elapsed = race(kTasks, [&](Count task) {
    Channel& in = links[static_cast<std::size_t>(task)];
    Channel& out = links[static_cast<std::size_t>((task + 1) % kTasks)];
    Count token = 0;
    for (Count lap = 0; lap < count / kTasks; ++lap) {
      if (task == 0) out.send(token + 1);
      token = in.recv().value_or(0);
      if (task != 0) out.send(token + 1);
    }
    check(task != 0 || token == count, "the token missed a task");
  });
  return each(elapsed, count);
}

double pipeline(Count count) {
  constexpr std::size_t kStages = 10;
  std::deque<Channel> links;
  while (links.size() <= kStages) links.emplace_back(16);
  const double elapsed = race(kStages + 2, [&](Count task) {
    const auto stage = static_cast<std::size_t>(task);
    if (stage == 0) {
      for (Count i = 0; i < count; ++i) links.front().send(i);
      links.front().close();
    } else if (stage <= kStages) {
      Channel& out = links[stage];
      for (const Count value : links[stage - 1]) out.send(value + 1);
      out.close();
    } else {
      Count sum = 0;
      for (const Count value : links.back()) sum += value;
      check(sum == sum_below(count) + count * Count{kStages}, "wrong sum");
    }
  });
  return each(elapsed, count);
}

template <bool Prioritised>
double fan_in(Count count) {
  constexpr Count kSenders = 1000;
  Channel channel(64);
  const Count share = count / kSenders;
  const double elapsed = race(kSenders + 1, [&](Count task) {
    if (task < kSenders) {
      if (Prioritised) sinew::set_priority(scattered_priority(task));
      for (Count i = 0; i < share; ++i) channel.send(i);
    } else {
      Count sum = 0;
      for (Count i = 0; i < count; ++i) sum += channel.recv().value_or(0);
      check(sum == kSenders * sum_below(share), "wrong sum");
    }
  });
  return each(elapsed, count);
}

/// Finds the primes below `limit`, with a task for each that filters out its multiples.
double sieve(Count limit) {
  const auto start = Clock::now();
  std::deque<Channel> links(1);
  sinew::Scope scope;
  scope.go([limit, &out = links.back()] {
    for (Count number = 2; number < limit; ++number) out.send(number);
    out.close();
  });
  Count sum = 0;
  while (const std::optional<Count> prime = links.back().recv()) {
    sum += *prime;
    Channel& in = links.back();
    scope.go([prime = *prime, &in, &out = links.emplace_back()] {
      for (const Count number : in) {
        if (number % prime != 0) out.send(number);
      }
      out.close();
    });
  }
  scope.join();
  const double elapsed = milliseconds_since(start);
  for (Count number = 2; number < limit; ++number) {
    Count factor = 2;
    while (factor * factor <= number && number % factor != 0) ++factor;
    if (factor * factor > number) sum -= number;
  }
  check(sum == 0, "wrong primes");
  return elapsed;
}

}  // namespace

std::vector<Row> pattern_rows() {
  return {
      {"stream_strings", {1, 2}, 1'600'000, "ns", in_task<stream_strings>},
      {"stream_blocks", {1, 2}, 1'600'000, "ns", in_task<stream_blocks>},
      {"ring", {1, 2}, 1'000'000, "ns", in_task<ring>},
      {"pipeline", {1, 2}, 200'000, "ns", in_task<pipeline>},
      {"fan_in", {1, 2}, 1'000'000, "ns", in_task<fan_in<false>>},
      {"priorities_fan_in", {1, 2}, 500'000, "ns", in_task<fan_in<true>>},
      {"sieve", {1, 2}, 10'000, "ms", in_task<sieve>},
  };
}

}  // namespace bench
