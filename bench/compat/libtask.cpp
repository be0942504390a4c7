// The rows that task.h can express, each doing what its namesake in ../ours does.
#include <task.h>

#include <algorithm>

#include "echo.hpp"
#include "peer.hpp"

namespace bench {
namespace {

/// What a libtask program has in place of a WaitGroup.
struct Countdown {
  void done() {
    if (--left == 0) taskwakeupall(&zero);
  }
  void wait() {
    if (left > 0) tasksleep(&zero);
  }

  Count left;
  Rendez zero{};
};

struct Libtask {
  Libtask(int processors, const char* /*configuration*/) {
    check(processors == 1, "task.h has one processor");
  }

  template <class Body>
  static double race(Count tasks, const Body& body) {
    struct Track {
      const Body& run;
      Countdown ready;
      Countdown gate;
      Countdown finished;
      Count started = 0;
    } track{body, {tasks}, {1}, {tasks}};
    const auto runner = [](void* argument) {
      Track& shared = *static_cast<Track*>(argument);
      const Count index = shared.started++;
      shared.ready.done();
      shared.gate.wait();
      shared.run(index);
      shared.finished.done();
    };
    for (Count i = 0; i < tasks; ++i) taskcreate(runner, &track, kStackSize);
    track.ready.wait();
    const auto start = Clock::now();
    track.gate.done();
    track.finished.wait();
    return nanoseconds_since(start);
  }

  static void prepare(int fd) { fdnoblock(fd); }
  static int read(int fd, void* bytes, int size) { return fdread(fd, bytes, size); }
  static void write(int fd, void* bytes, int size) { fdwrite(fd, bytes, size); }
};

template <Count Tasks>
double yields(Count count) {
  Count begun = 0;
  const double elapsed = Libtask::race(Tasks, [&](Count) {
    ++begun;
    for (Count left = count / Tasks; left > 0; --left) taskyield();
    check(begun == Tasks, "the tasks did not take turns");
  });
  return each(elapsed, count);
}

double spawn(Count count) {
  static Countdown group{0};
  std::vector<Count> runs(1000);
  const auto add_one = [](void* slot) {
    ++*static_cast<Count*>(slot);
    group.done();
  };
  const auto start = Clock::now();
  for (Count batch = 0; batch < count / 1000; ++batch) {
    group.left = 1000;
    for (Count& slot : runs) taskcreate(add_one, &slot, kStackSize);
    group.wait();
  }
  const double elapsed = nanoseconds_since(start);
  check(std::ranges::count(runs, count / 1000) == 1000, "a task did not run once");
  return each(elapsed, count);
}

double pingpong(Count count) {
  Channel* const ping = chancreate(sizeof(Count), 0);
  Channel* const pong = chancreate(sizeof(Count), 0);
  const double elapsed = Libtask::race(2, [&](Count task) {
    Count ball = 0;
    for (Count i = 0; task == 0 && i < count; ++i) {
      chansend(ping, &ball);
      chanrecv(pong, &ball);
    }
    for (Count i = 0; task == 1 && i < count; ++i) {
      chanrecv(ping, &ball);
      ++ball;
      chansend(pong, &ball);
    }
    check(ball == count, "a ball was lost");
  });
  chanfree(ping);
  chanfree(pong);
  return each(elapsed, count);
}

void send_all_below(Channel* channel, Count count) {
  for (Count i = 0; i < count; ++i) chansend(channel, &i);
}

double mpmc(Count count) {
  Channel* const channel = chancreate(sizeof(Count), 1024);
  Count total = 0;
  const Count share = count / 4;
  const double elapsed = Libtask::race(8, [&](Count task) {
    if (task < 4) return send_all_below(channel, share);
    Count sum = 0;
    for (Count i = 0, value = 0; i < share; ++i) {
      chanrecv(channel, &value);
      sum += value;
    }
    total += sum;
  });
  check(total == 4 * sum_below(share), "wrong sum");
  chanfree(channel);
  return each(elapsed, count);
}

template <std::size_t Ways, int Capacity>
double alt(Count count) {
  Count value = 0;
  std::array<Alt, Ways + 1> alts{};
  for (Alt& way : std::span(alts).first(Ways)) {
    way.c = chancreate(sizeof(Count), Capacity);
    way.v = &value;
    way.op = CHANRCV;
  }
  constexpr Count kWays = Ways;
  const double elapsed = Libtask::race(kWays + 1, [&](Count task) {
    if (task < kWays) return send_all_below(alts[static_cast<std::size_t>(task)].c, count / kWays);
    Count sum = 0;
    for (Count i = 0; i < count; ++i) {
      chanalt(alts.data());
      sum += value;
    }
    check(sum == kWays * sum_below(count / kWays), "wrong sum");
  });
  for (const Alt& way : alts) chanfree(way.c);
  return each(elapsed, count);
}

double mutex(Count count) {
  Guarded<QLock> shared{};
  const double elapsed = Libtask::race(100, [&](Count) {
    for (Count i = 1, last = count / 100; i <= last; ++i) {
      qlock(&shared.mutex);
      ++shared.total;
      qunlock(&shared.mutex);
      if (i % 16 == 0) taskyield();
    }
  });
  check(shared.total == count, "an addition was lost");
  return each(elapsed, count);
}

}  // namespace
}  // namespace bench

void taskmain(int argc, char** argv) {
  using namespace bench;
  peer_main<Libtask>({argv, argv + argc}, {{"yield2", yields<2>},
                                           {"yield1k", yields<1000>},
                                           {"spawn", spawn},
                                           {"pingpong", pingpong},
                                           {"mpmc", mpmc},
                                           {"mutex", mutex},
                                           {"select2", alt<2, 0>},
                                           {"select8", alt<8, 0>},
                                           {"select8_buffered", alt<8, 128>},
                                           {"echo", raw_echo<Libtask, 64>},
                                           {"echo_single", raw_echo<Libtask, 1>}});
}
