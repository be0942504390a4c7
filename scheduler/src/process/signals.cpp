// CancelOnSignal, which turns the first SIGINT or SIGTERM into a cancellation of one plain thread.
// A second signal has its default effect. Also sinew::main's handling of SIGQUIT and SIGPIPE.
#include <poll.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <sinew/errors.hpp>
#include <sinew/signals.hpp>

#include "platform/signals.hpp"
#include "process/scheduler_registry.hpp"
#include "runtime/wait/thread_waiter.hpp"

namespace sinew {
namespace {

constexpr std::array kSignals{SIGINT, SIGTERM};

/// The thread that made the CancelOnSignal, or null if there is none.
std::atomic<detail::ThreadWaiter*> signalled_waiter{nullptr};
/// The number of the first signal, or 0.
std::atomic<int> received{0};
/// Lets the destructor wait until no handler is using the waiter.
std::atomic<int> handlers_running{0};

void set_handler(int signal, void (*handler)(int)) noexcept {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = detail::restart_after_handlers();
  sigaction(signal, &action, nullptr);
}

bool has_handler(int signal, void (*handler)(int)) noexcept {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == handler;
}

void on_signal(int signal) noexcept {
  ++handlers_running;
  int none = 0;
  detail::ThreadWaiter* const waiter = signalled_waiter;
  if (waiter != nullptr && signal == SIGQUIT) {
    waiter->dump_from_signal();
  } else if (waiter != nullptr && received.compare_exchange_strong(none, signal)) {
    waiter->cancel_from_signal();
  } else {
    set_handler(signal, SIG_DFL);
    raise(signal);
  }
  --handlers_running;
}

/// Whether stdout is a pipe without a reader, and has output that it holds or has failed to write.
bool has_output_for_broken_pipe() noexcept {
  // Both only read fields of the stream. In the middle of a flush its bytes still count as pending.
  if (__fpending(stdout) == 0 && ferror_unlocked(stdout) == 0) return false;
  struct stat64 status{};
  if (fstat64(STDOUT_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return false;
  pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  timespec at_once{};
  // Not poll(), which sinew::hook could turn into a switch.
  syscall(SYS_ppoll, &output, 1, &at_once, nullptr, 0);
  return (output.revents & POLLERR) != 0;
}

/// A handler, and not SIG_IGN, because exec resets only a handler: system() and popen() would pass
/// an ignored signal on. The signal does not say which write raised it.
void on_sigpipe(int signal) noexcept {
  const detail::ErrnoKeeper keeper;
  if (!has_output_for_broken_pipe()) return;
  set_handler(signal, SIG_DFL);
  raise(signal);
}

}  // namespace

CancelOnSignal::CancelOnSignal() {
  detail::Waiter& self = detail::current_waiter();
  if (self.is_task) detail::misuse("CancelOnSignal belongs on a plain thread, around run()");
  detail::ThreadWaiter* none = nullptr;
  if (!signalled_waiter.compare_exchange_strong(none, static_cast<detail::ThreadWaiter*>(&self))) {
    detail::misuse("only one CancelOnSignal can exist at a time");
  }
  received = 0;
  for (const int signal : kSignals) {
    if (has_handler(signal, SIG_DFL)) set_handler(signal, on_signal);
  }
}

CancelOnSignal::~CancelOnSignal() {
  for (const int signal : kSignals) {
    if (has_handler(signal, on_signal)) set_handler(signal, SIG_DFL);
  }
  detail::ThreadWaiter* const waiter = signalled_waiter.exchange(nullptr);
  for (detail::Backoff backoff; handlers_running > 0;) backoff.pause();
  waiter->cancellation = CancelReason::none;
}

void detail::dump_on_sigquit() noexcept {
  if (has_handler(SIGQUIT, SIG_DFL)) set_handler(SIGQUIT, on_signal);
}

void detail::survive_sigpipe() noexcept {
  if (has_handler(SIGPIPE, SIG_DFL)) set_handler(SIGPIPE, on_sigpipe);
}

bool detail::was_signalled() noexcept { return signalled_waiter != nullptr && received != 0; }

int CancelOnSignal::signal() const noexcept { return received; }

}  // namespace sinew
