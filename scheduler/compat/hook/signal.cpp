// Hooks for sigaction() and signal(). A signal handler runs on the stack of whatever task it
// interrupts, perhaps in the middle of the scheduler, and may call write(), poll() or sleep(). So
// each handler is wrapped in one that forbids parking.
//
// The hooks for the signal mask make it the task's own, which its TLS block then carries.
#include <csignal>

#include "hook/next.hpp"
#include "hook/threads/wait_table.hpp"
#include "runtime/tls/tls_block.hpp"

SINEW_HOOK_ANCHOR(signal);

using namespace sinew::hook;

namespace {

/// The program's handlers of one kind: with or without SA_SIGINFO. Each kind has its own table, so
/// a signal that arrives during a change finds the old handler or the new, and calls it with the
/// right arguments.
template <class... Details>
class Handlers {
 public:
  using Handler = void (*)(int, Details...);

  /// Remembers the signal's current handler, if the signal number is valid.
  explicit Handlers(int signal) noexcept
      : slot_(signal > 0 && signal < NSIG ? &table[static_cast<std::size_t>(signal)] : nullptr),
        before_(slot_ != nullptr ? slot_->load() : nullptr) {}

  /// Stores `handler`, and returns the wrapper to install in its place.
  [[nodiscard]] Handler wrap(Handler handler) const noexcept {
    if (slot_ == nullptr || handler == &run) return handler;
    *slot_ = handler;
    return &run;
  }

  /// Given the handler that the system reports as the previous one, returns the one that the
  /// program had installed.
  [[nodiscard]] Handler unwrap(Handler handler) const noexcept {
    return handler == &run ? before_ : handler;
  }

 private:
  static void run(int signal, Details... details) {
    const ParkingForbidden forbidden;
    const InSignalHandler in_handler;
    table[static_cast<std::size_t>(signal)].load()(signal, details...);
  }

  static inline constinit std::array<std::atomic<Handler>, NSIG> table{};

  std::atomic<Handler>* slot_;
  Handler before_;
};

/// One call of sigaction() or signal(), for handlers of either kind.
class HandlerChange {
 public:
  explicit HandlerChange(int signal) noexcept : simple_(signal), with_info_(signal) {}

  [[nodiscard]] struct sigaction wrap(struct sigaction action) const noexcept {
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
        action.sa_handler == SIG_ERR) {
      return action;
    }
    if ((action.sa_flags & SA_SIGINFO) != 0) {
      action.sa_sigaction = with_info_.wrap(action.sa_sigaction);
    } else {
      action.sa_handler = simple_.wrap(action.sa_handler);
    }
    return action;
  }

  /// The two members are one union, and signal() gives no flags to tell them apart by.
  void unwrap(struct sigaction& action) const noexcept {
    action.sa_handler = simple_.unwrap(action.sa_handler);
    action.sa_sigaction = with_info_.unwrap(action.sa_sigaction);
  }

 private:
  Handlers<> simple_;
  Handlers<siginfo_t*, void*> with_info_;
};

template <class Real>
sighandler_t hooked_signal(Real real, int signal, sighandler_t handler) noexcept {
  const HandlerChange change(signal);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_handler = real(signal, change.wrap(action).sa_handler);
  change.unwrap(action);
  return action.sa_handler;
}

/// A handler's changes to the mask end with it.
[[gnu::noinline]] void note_change_of_mask(sinew::detail::TlsBlock& block) noexcept {
  if (!InSignalHandler::is_active()) block.signals.make_own();
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
/// Sanitizers call these before they are ready for instrumented code.
#define SINEW_MASK_HOOK(name)                                                                     \
  [[gnu::no_sanitize_thread]] int name(int how, const sigset_t* set, sigset_t* before) noexcept { \
    sinew::detail::TlsBlock* const block = sinew::detail::this_thread().tls_block;                \
    if (block != nullptr && set != nullptr) note_change_of_mask(*block);                          \
    return SINEW_NEXT(name)(how, set, before);                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

SINEW_MASK_HOOK(pthread_sigmask)
SINEW_MASK_HOOK(sigprocmask)

int sigaction(int signal, const struct sigaction* action, struct sigaction* before) noexcept {
  const HandlerChange change(signal);
  struct sigaction wrapped{};
  if (action != nullptr) wrapped = change.wrap(*action);
  const int result = SINEW_NEXT(sigaction)(signal, action != nullptr ? &wrapped : nullptr, before);
  if (result == 0 && before != nullptr) change.unwrap(*before);
  return result;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  return hooked_signal(SINEW_NEXT(signal), number, handler);
}

/// What signal() means in strict ISO C.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return hooked_signal(SINEW_NEXT(__sysv_signal), number, handler);
}
