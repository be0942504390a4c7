// Boost.Fiber on a number of threads, in a configuration that the driver chooses.
#pragma once

#include <malloc.h>

#include <atomic>
#include <barrier>
#include <boost/fiber/algo/shared_work.hpp>
#include <boost/fiber/algo/work_stealing.hpp>
#include <boost/fiber/condition_variable.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/mutex.hpp>
#include <boost/fiber/operations.hpp>
#include <boost/fiber/pooled_fixedsize_stack.hpp>
#include <limits>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "measure.hpp"

namespace bench {

namespace fibers = boost::fibers;

/// The library has no wait group. Only the last done() of this one takes a lock.
class Latch {
 public:
  explicit Latch(Count count) : left_(count) {}

  void done() {
    if (--left_ > 0) return;
    const std::lock_guard lock(mutex_);
    open_ = true;
    opened_.notify_all();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    opened_.wait(lock, [this] { return open_; });
  }

 private:
  std::atomic<Count> left_;
  fibers::mutex mutex_;
  fibers::condition_variable opened_;
  bool open_ = false;
};

/// A process has one. Its configuration is a list of words: `work_stealing` or `shared_work` for
/// several threads, `suspend` to let idle ones sleep, `dispatch` to enter new fibers at once, and
/// `pooled` to pool the stacks, which is safe only on one thread.
class Runtime {
 public:
  Runtime(int threads, std::string_view configuration) : installed_(threads) {
    const auto has = [&](std::string_view word) {
      return configuration.find(word) != std::string_view::npos;
    };
    const bool stealing = has("work_stealing");
    const bool suspend = has("suspend");
    alone = threads == 1;
    policy = has("dispatch") ? fibers::launch::dispatch : fibers::launch::post;
    pooled = has("pooled");
    check(alone || (!pooled && (stealing || has("shared_work"))), "bad configuration");
    // Keeps malloc from giving freed stacks back to the kernel, only to fault them in again.
    mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());  // NOLINT(concurrency-mt-unsafe)
    if (alone) return;
    for (int i = 1; i < threads; ++i) {
      workers_.emplace_back([=, this] {
        install(threads, stealing, suspend);
        over_.wait();
      });
    }
    install(threads, stealing, suspend);
  }
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() { over_.done(); }

  template <class Fn>
  static fibers::fiber launch(Fn fn) {
    if (pooled) return fibers::fiber(policy, std::allocator_arg, pool(), std::move(fn));
    return fibers::fiber(policy, std::allocator_arg, fibers::fixedsize_stack(kStackSize),
                         std::move(fn));
  }

  static inline bool alone = true;

 private:
  static fibers::pooled_fixedsize_stack& pool() {
    // Without a limit on its blocks, the pool doubles them until the kernel refuses one.
    static fibers::pooled_fixedsize_stack stacks(kStackSize, 32, 1024);
    return stacks;
  }

  void install(int threads, bool stealing, bool suspend) {
    if (stealing) {
      fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(
          static_cast<std::uint32_t>(threads), suspend);
    } else {
      fibers::use_scheduling_algorithm<fibers::algo::shared_work>(suspend);
    }
    installed_.arrive_and_wait();
  }

  static inline fibers::launch policy = fibers::launch::post;
  static inline bool pooled = false;
  std::barrier<> installed_;
  Latch over_{1};
  std::vector<std::jthread> workers_;
};

/// As in ours/row.hpp.
template <class Body>
double race(Count tasks, const Body& body) {
  Latch ready(tasks);
  Latch gate(1);
  Latch finished(tasks);
  for (Count index = 0; index < tasks; ++index) {
    Runtime::launch([&, index] {
      ready.done();
      gate.wait();
      body(index);
      finished.done();
    }).detach();
  }
  ready.wait();
  const auto start = Clock::now();
  gate.done();
  finished.wait();
  return nanoseconds_since(start);
}

}  // namespace bench
