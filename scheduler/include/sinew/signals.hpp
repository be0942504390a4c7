// Turning Ctrl-C into an orderly shutdown. sinew::main does this by itself.
#pragma once

#include <csignal>

namespace sinew {

/// While this exists, SIGINT or SIGTERM cancels the plain thread that made it: a run() on that
/// thread stops its scheduler and throws Cancelled. A second signal ends the process. A signal that
/// is ignored, or has a handler, is left as it is.
///
/// Throws UsageError in a task, or if another exists.
class CancelOnSignal {
 public:
  CancelOnSignal();
  CancelOnSignal(const CancelOnSignal&) = delete;
  CancelOnSignal& operator=(const CancelOnSignal&) = delete;
  /// The thread is then no longer cancelled.
  ~CancelOnSignal();

  /// The signal that came, or 0.
  [[nodiscard]] int signal() const noexcept;
};

namespace detail {
/// While a CancelOnSignal exists, has its thread print a dump at each SIGQUIT that has no handler.
void dump_on_sigquit() noexcept;
/// Keeps SIGPIPE from ending the process, as main.hpp describes, unless it is ignored or has a
/// handler already.
void survive_sigpipe() noexcept;
}  // namespace detail

}  // namespace sinew
