// The threads that run blocking() calls. They are made as needed and last until shutdown.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/semaphore.hpp>

#include "platform/thread.hpp"

namespace sinew::detail {

struct TaskRecord;

class BlockingPool {
 public:
  BlockingPool(ThreadPlan plan, std::size_t limit);

  void call(void (*function)(void*), void* context);
  /// Virtual time stands still meanwhile.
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
  Semaphore places_;
  std::atomic<std::size_t> in_flight_{0};  // until the caller is running again
  Channel<Job*> jobs_{kUnbounded};
  std::mutex threads_mutex_;
  std::list<Thread> threads_;
};

}  // namespace sinew::detail
