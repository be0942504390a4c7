// What the scheduler's tests share.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <sinew/sinew.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace sinew::test {

using namespace std::chrono_literals;

inline constexpr auto kNothing = [] {};

/// In virtual time, returns once every other task has run as far as it can.
inline void settle() { sleep_for(1ms); }

/// Waits until it is cancelled.
inline void hang() { wait_any({}); }

inline void fail_with(const char* message) { throw std::runtime_error(message); }

/// Runs `fn` in a task that has already been cancelled, and joins it.
inline void run_cancelled(const std::function<void()>& fn) {
  Promise<> cancelled;
  const Task<> task = spawn([&] {
    {
      const Shield shield;
      cancelled.get();
    }
    fn();
  });
  task.cancel();
  cancelled.set_value();
  task.join();
}

/// Keeps the thread, as a long computation would, until the condition holds.
inline void spin_until(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(20us);
}

inline void yield_until(const std::function<bool()>& condition) {
  while (!condition()) yield();
}

/// Runs `body(0)` to `body(count - 1)` as tasks, and waits for them.
inline void in_tasks(int count, const std::function<void(int)>& body) {
  Scope scope;
  for (int i = 0; i < count; ++i) scope.go(std::cref(body), i);
  scope.join();
}

/// A plain thread, which a task can join without blocking its processor.
class PlainThread {
 public:
  explicit PlainThread(std::function<void()> body)
      : thread_([this, run = std::move(body)] {
          run();
          ended_.set_value();
        }) {}
  PlainThread(const PlainThread&) = delete;
  PlainThread& operator=(const PlainThread&) = delete;
  ~PlainThread() {
    const Shield shield;
    ended_.get();
    thread_.join();
  }

 private:
  Promise<> ended_;
  std::thread thread_;
};

/// in_tasks(), but every fourth is a plain thread.
inline void in_tasks_and_threads(int count, const std::function<void(int)>& body) {
  in_tasks(count, [&](int i) {
    if (i % 4 != 3) return body(i);
    const PlainThread thread([&] { body(i); });
  });
}

/// Either of those two.
using Crew = void (*)(int, const std::function<void(int)>&);

/// Records the most callers that were ever between enter() and leave() at once.
class Crowd {
 public:
  void enter() {
    const int present = ++present_;
    int most = most_;
    while (present > most && !most_.compare_exchange_weak(most, present)) {
    }
  }
  void leave() { --present_; }
  [[nodiscard]] int most() const { return most_; }

 private:
  std::atomic<int> present_{0};
  std::atomic<int> most_{0};
};

}  // namespace sinew::test
