// The blocking thread pool: the *helper* threads that run blocking() calls, so that a call which
// blocks holds up no processor. Helpers are made as they are needed, and last until shutdown.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/semaphore.hpp>

#include "platform/blocking_mutex.hpp"
#include "platform/thread.hpp"

namespace sinew::detail {

struct TaskRecord;

class BlockingPool {
 public:
  BlockingPool(ThreadPlan plan, std::size_t limit);

  /// For a task. Has a helper call `function(context)`, and waits for that.
  void call(void (*function)(void*), void* context);
  /// Virtual time stands still while there are any, and no deadlock is reported.
  [[nodiscard]] bool has_calls_in_flight() const noexcept { return in_flight_ > 0; }

  /// The task whose call the calling thread is making, or null. Its innermost frame is the
  /// Shield under which it awaits the call, and its frames do not change meanwhile.
  [[nodiscard]] static TaskRecord* client() noexcept;

  /// For when every task has ended.
  void stop() noexcept;

 private:
  struct Job;

  void ensure_threads(std::size_t count);
  void serve() noexcept;

  ThreadPlan plan_;
  Semaphore places_;                       // one permit for each call that may run at once
  std::atomic<std::size_t> in_flight_{0};  // calls whose tasks have not yet resumed
  Channel<Job*> jobs_{kUnbounded};
  BlockingMutex threads_mutex_;
  std::list<Thread> threads_;
};

}  // namespace sinew::detail
