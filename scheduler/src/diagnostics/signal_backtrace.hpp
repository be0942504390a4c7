// Takes the backtrace of a task that is running on another thread, by having that thread record it
// in a handler of SIGURG. That signal is ignored by default and passed on by debuggers, so one that
// arrives late does no harm.
#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <span>

namespace sinew::detail {

struct TaskRecord;

/// One request for a backtrace. There can be only one at a time, so the caller must hold a
/// ProcessorRegistry.
class SignalBacktrace {
 public:
  /// Sends the signal. The thread must be alive.
  SignalBacktrace(pthread_t thread, const TaskRecord& task) noexcept;
  SignalBacktrace(const SignalBacktrace&) = delete;
  SignalBacktrace& operator=(const SignalBacktrace&) = delete;
  ~SignalBacktrace();

  /// Waits for the backtrace. Gives nothing if the task had left the thread, and an empty one if
  /// the thread does not answer.
  std::optional<std::span<std::uintptr_t>> await() noexcept;

 private:
  struct sigaction before_{};
};

}  // namespace sinew::detail
