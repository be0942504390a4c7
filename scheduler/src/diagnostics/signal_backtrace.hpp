// Has the thread that is running a task trace it, in a handler of SIGURG. That signal is ignored by
// default and passed on by debuggers, so one that comes late does no harm.
#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <span>

namespace sinew::detail {

struct TaskRecord;

/// Only for the holder of the ProcessorRegistry, as there can be one at a time.
class SignalBacktrace {
 public:
  /// The thread must be alive.
  SignalBacktrace(pthread_t thread, const TaskRecord& task) noexcept;
  SignalBacktrace(const SignalBacktrace&) = delete;
  SignalBacktrace& operator=(const SignalBacktrace&) = delete;
  ~SignalBacktrace();

  /// Nothing if the task had left the thread. Empty if the thread does not answer.
  std::optional<std::span<std::uintptr_t>> await() noexcept;

 private:
  struct sigaction before_{};
};

}  // namespace sinew::detail
