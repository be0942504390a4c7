// The blocking thread pool: the *helper* threads that run blocking() calls, so that a call which
// blocks holds up no processor. Helpers are made as they are needed, and last until shutdown.
//
// Each processor has a *shard*: a stack of idle helpers. A call takes the top one and puts it back,
// so it usually gets a helper that is still spinning, and touches nothing that processors share. If
// its shard is empty it takes a helper from another, or starts one. At the limit it waits.
//
// A waiting call cannot miss a helper. It counts itself in `waiters_`, and then looks in each shard
// under that shard's lock. Whoever returns a helper reads `waiters_` under the same lock, and hands
// the helper over instead if there are any.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/semaphore.hpp>
#include <vector>

#include "platform/blocking_mutex.hpp"
#include "platform/thread.hpp"

namespace sinew::detail {

struct TaskRecord;

class BlockingPool {
 public:
  BlockingPool(ThreadPlan plan, std::size_t limit, std::size_t processors);

  /// For a task on that processor. Has a helper call `function(context)`, and waits for that.
  void call(std::size_t processor, void (*function)(void*), void* context);
  /// Virtual time stands still while there are any, and no deadlock is reported.
  [[nodiscard]] bool has_calls_in_flight() const noexcept;

  /// The task whose call the calling thread is making, or null. Its innermost frame is the
  /// Shield under which it awaits the call, and its frames do not change meanwhile.
  [[nodiscard]] static TaskRecord* client() noexcept;

  /// For when every task has ended.
  void stop() noexcept;

 private:
  struct Job;

  struct Helper {
    void serve() noexcept;

    Channel<Job*> jobs{1};
    /// The helper below it in a shard.
    Helper* next = nullptr;
    Thread thread;
  };

  /// Whether to take a shard's last helper, which its own processor is likely to want again.
  enum class Last : std::uint8_t { take, leave };

  struct alignas(64) Shard {
    void push(Helper& helper) noexcept SINEW_REQUIRES(lock) {
      helper.next = std::exchange(top, &helper);
    }
    /// Null if it has none to give.
    Helper* pop(Last last) noexcept;

    Lock lock;
    Helper* top SINEW_GUARDED_BY(lock) = nullptr;
    /// Calls that began on its processor, and whose tasks have not yet resumed.
    std::atomic<std::size_t> in_flight{0};
  };

  /// For a call whose own shard is empty. Throws Cancelled, or the error of starting a thread.
  Helper* find_helper();
  /// Null if there is none.
  Helper* take_idle_helper(Last last) noexcept;
  /// Null at the limit.
  Helper* start_helper();
  void give_back(Shard& shard, Helper& helper) noexcept;

  ThreadPlan plan_;
  std::size_t limit_;
  /// One for each permanent processor. Added processors share them.
  std::vector<Shard> shards_;
  std::atomic<std::size_t> waiters_{0};
  /// Helpers that were returned while calls were waiting, and one permit for each of them.
  Shard handed_over_;
  Semaphore handovers_;
  BlockingMutex helpers_mutex_;
  std::list<Helper> helpers_;
};

}  // namespace sinew::detail
