// The OS thread that runs a processor. That is a thread of its own, or for a hosted processor
// whichever thread calls in.
#pragma once

#include <sinew/coro/context.hpp>

#include "platform/bias.hpp"
#include "platform/thread.hpp"
#include "runtime/tls/tls_block.hpp"

namespace sinew::detail {

struct ProcessorThread {
  /// Where the thread keeps errno and its exceptions, which each switch exchanges.
  coro::ThreadState state{};
  /// A switch takes more than a jump: a sanitizer is to be told, or tasks have TLS blocks.
  std::atomic<bool> is_careful{false};
  /// What each new task starts with: the mode of the thread that made the scheduler.
  const coro::FloatMode float_mode = coro::FloatMode::current();
  /// The state on which the scheduler loop runs, and the tasks that have no TLS block.
  TlsAddress tls;
  /// The same thread pointer, unless the host of this processor is a task with a TLS block.
  void* os_thread_pointer = nullptr;
  /// How often setuid() or a relative has signalled the thread: see set_id_signal.cpp.
  unsigned set_id_signals = 0;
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
