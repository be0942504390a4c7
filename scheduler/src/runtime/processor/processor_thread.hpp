// The OS thread that runs a processor. That is a thread of its own, or for a hosted processor
// whichever thread calls in.
#pragma once

#include <sinew/coro/context.hpp>

#include "platform/bias.hpp"
#include "platform/thread.hpp"

namespace sinew::detail {

struct ProcessorThread {
  /// Where the thread keeps errno and its exceptions, which each switch exchanges.
  coro::ThreadState state{};
  /// What each new task starts with: the mode of the thread that made the scheduler.
  const coro::FloatMode float_mode = coro::FloatMode::current();
  /// Others may use it only under the run queue's lock, while a task is running.
  pthread_t handle{};
  /// The kernel's number for the processor's own thread.
  std::atomic<pid_t> id{0};
  /// By which locks are biased to the processor.
  BiasLease bias;
  /// The processor's own thread. ProcessorSet starts and joins it.
  Thread own;
};

}  // namespace sinew::detail
