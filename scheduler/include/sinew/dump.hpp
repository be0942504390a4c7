// Seeing what every task is doing. docs/cpp/debugging.md explains the dump, and when else it
// appears.
#pragma once

#include <string>

namespace sinew {

/// Lists the tasks of every scheduler: the call that each was started with and where, what it waits
/// for and who holds that, and its backtrace. Any thread may ask, and the tasks go on meanwhile.
///
/// A task that is running on another thread is interrupted by SIGURG for its backtrace.
[[nodiscard]] std::string describe_tasks();
/// Prints the result of describe_tasks() on standard error.
void dump();

/// An emergency action that cannot wait for the dump of a dying process, such as stopping a motor.
/// While this exists, `action(context)` is called first on a crash, a deadlock or an escaped
/// exception. It may do only what a signal handler may. The constructor throws UsageError if 32
/// exist already.
class LastResort {
 public:
  LastResort(void (*action)(void*) noexcept, void* context);
  LastResort(const LastResort&) = delete;
  LastResort& operator=(const LastResort&) = delete;
  ~LastResort();

  void operator()() const noexcept { action_(context_); }

 private:
  void (*action_)(void*) noexcept;
  void* context_;
};

}  // namespace sinew
