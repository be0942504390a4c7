// The thread behind a bus whose calls block, such as I2C or SPI.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/operation.hpp>
#include <thread>
#include <variant>

namespace sinew::hal {

/// Makes blocking calls one at a time, highest priority first and then in order of arrival. Only
/// the task that waits for a call is held up by it. Any task or thread may call any function. The
/// worker must outlive its operations and jobs.
class BusWorker {
  class Entry;
  using Queue = std::multimap<std::int64_t, Entry*>;

  /// An element of the queues. It carries its own map node, so queuing it never allocates and
  /// cannot fail.
  class Entry {
   public:
    Entry();
    Entry(Entry&&) noexcept = default;
    Entry& operator=(Entry&&) = delete;

   protected:
    ~Entry() = default;

   private:
    friend BusWorker;
    /// Called when its turn comes. Returns whether it should still run.
    virtual bool claim(Wakeups& wakeups) noexcept = 0;
    virtual void run() noexcept = 0;

    Queue::node_type node_;  // empty while it is in `queue_`
    Queue* queue_ = nullptr;
    Queue::iterator position_;
    int priority_ = 0;
    bool retired_ = false;
  };

  /// The part of Calling that does not depend on the result's type.
  class Call : public Operation, private Entry {
   public:
    bool attempt() final;
    bool enlist() noexcept final;
    void withdraw() noexcept final;
    Awaited awaited() const noexcept final { return {.action = "for bus", .object = worker_}; }

   protected:
    explicit Call(BusWorker& worker) : worker_(&worker) {}
    Call(Call&&) noexcept = default;
    ~Call() = default;

   private:
    bool claim(Wakeups& wakeups) noexcept final { return complete(wakeups); }

    BusWorker* worker_;
    int caller_priority_ = 0;
  };

 public:
  /// A priority above every task's, for commands that stop something. If a SCHED_FIFO thread posts
  /// one, the worker's thread is raised above that thread permanently.
  static constexpr int kUrgent = 256;

  BusWorker();
  ~BusWorker();

  /// The operation of one call, queued at its waiter's priority. It wins its wait at the moment
  /// that the call begins. So one that loses, times out or is cancelled has not touched the bus,
  /// and one that has begun is awaited to its end and gives its result.
  template <class Result>
  class [[nodiscard]] Calling final : public Call {
   public:
    Calling(BusWorker& worker, std::function<Result()> function)
        : Call(worker), function_(std::move(function)) {}

    Result result() {
      if (error_) std::rethrow_exception(error_);
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): set, since there is no error
      if constexpr (!std::is_void_v<Result>) return std::move(*value_);
    }

   private:
    void run() noexcept override {
      try {
        if constexpr (std::is_void_v<Result>) {
          function_();
        } else {
          value_.emplace(function_());
        }
      } catch (...) {
        error_ = std::current_exception();
      }
    }

    std::function<Result()> function_;
    std::optional<std::conditional_t<std::is_void_v<Result>, std::monostate, Result>> value_;
    std::exception_ptr error_;
  };

  /// Runs `fn` on the worker's thread, and passes on its result or exception. `fn` must not wait
  /// for this worker.
  template <std::invocable Fn>
  std::invoke_result_t<Fn> call(Fn fn) {
    return wait(calling(std::move(fn)));
  }
  template <std::invocable Fn>
  Calling<std::invoke_result_t<Fn>> calling(Fn fn) {
    return {*this, std::move(fn)};
  }

  /// A call that nobody waits for, and that can be posted any number of times.
  class Job final : private Entry {
   public:
    /// `function` must not throw.
    Job(BusWorker& worker, std::function<void()> function)
        : worker_(&worker), function_(std::move(function)) {}
    Job(Job&&) = delete;
    /// Cancels a pending post, and waits for a call that is under way.
    ~Job();

    /// Has the function called once, `delay` from now at the earliest. If it is posted already, the
    /// higher priority and the earlier time apply. It never waits and never allocates.
    void post(int priority, Duration delay = Duration::zero()) noexcept;

   private:
    bool claim(Wakeups& /*wakeups*/) noexcept override { return true; }
    void run() noexcept override { function_(); }

    BusWorker* worker_;
    std::function<void()> function_;
  };

 private:
  void post(Entry& entry, int priority, Duration delay) noexcept;
  void raise_above_caller() noexcept;
  /// Removes the entry and ignores its later posts. Returns whether it is running now.
  bool retire(Entry& entry) noexcept;
  static void insert(Entry& entry, Queue& queue, std::int64_t key) noexcept;
  static void remove(Entry& entry) noexcept;
  void serve() noexcept;
  Entry* await_next(std::unique_lock<std::mutex>& lock) noexcept;

  std::mutex priority_mutex_;  // held while the thread's priority is changed
  std::mutex mutex_;           // guards the rest
  std::condition_variable changed_;
  Queue ready_;    // by negated priority
  Queue delayed_;  // by steady time
  const Entry* running_ = nullptr;
  bool closing_ = false;
  std::thread thread_;
};

template <class Result>
using BusCall = BusWorker::Calling<Result>;

}  // namespace sinew::hal
