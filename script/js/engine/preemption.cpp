// The CPU-time timer and the signal handler that preempt engines.
#include "js/engine/preemption.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "js/engine/engine.hpp"

#ifdef __SANITIZE_THREAD__
#define SINEW_DELAYS_SIGNALS
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SINEW_DELAYS_SIGNALS
#endif
#endif

#ifdef SINEW_LOCALTIME
// The linker's names for the library's function and its wrapper. The arguments pass through.
void* sinew_real_localtime(const void* time, void* fields) asm("__real_" SINEW_LOCALTIME);
void* sinew_wrap_localtime(const void* time, void* fields) asm("__wrap_" SINEW_LOCALTIME);

[[gnu::used]] void* sinew_wrap_localtime(const void* time, void* fields) {
  const sinew::js::RunningEngine in_host(nullptr);
  return sinew_real_localtime(time, fields);
}
#endif

namespace sinew::js {

SINEW_THREAD_LOCAL(running_engine, std::atomic<Engine*>);

namespace {

/// Debuggers pass this signal on without stopping.
constexpr int kSignal = SIGVTALRM;
/// The timer's period. The kernel rounds it up to its own tick, of 1 to 10 ms.
constexpr Duration kTick = std::chrono::milliseconds(2);

/// The signals that the OS thread blocks while it is in no signal handler.
SINEW_THREAD_LOCAL(usual_mask, sigset_t);

/// Whether the interrupted code was another signal's handler. The kernel blocks a signal while its
/// handler runs, so the mask then has more signals than usual.
bool is_in_handler(const ucontext_t& interrupted) {
  for (int number = 1; number < NSIG; ++number) {
    if (sigismember(&interrupted.uc_sigmask, number) > sigismember(&usual_mask.value, number))
      return true;
  }
  return false;
}

void on_tick(int /*signal*/, siginfo_t* info, void* context) {
  Engine* const engine = RunningEngine::current();
  if (engine == nullptr || info->si_code != SI_TIMER) return;
  const RunningEngine in_host(nullptr);
  if (is_in_handler(*static_cast<ucontext_t*>(context))) return;
  const int error_number = errno;
  engine->tick(kTick * (1 + info->si_overrun));
  errno = error_number;
}

bool install_handler() {
#if defined(SINEW_DELAYS_SIGNALS) || !defined(SINEW_LOCALTIME)
  constexpr bool kWorks = false;
#else
  constexpr bool kWorks = true;
#endif
  struct sigaction action{};
  if (!kWorks || sigaction(kSignal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) {
    return false;
  }
  action.sa_sigaction = on_tick;
  // The handler may never return, so the signal must not be blocked in it. It runs on the task's
  // own stack, where the kernel keeps the engine's registers while other tasks have their turns.
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  return sigaction(kSignal, &action, nullptr) == 0;
}

}  // namespace

Preemption::Preemption() noexcept {
  static const bool installed = install_handler();
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kSignal;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  timer_t timer{};
  if (!installed || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) return;
  timer_ = timer;
  const timespec period{0, static_cast<long>(kTick.count())};
  const itimerspec setting{period, period};
  timer_settime(timer, 0, &setting, nullptr);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, kSignal);
  pthread_sigmask(SIG_UNBLOCK, &signals, &usual_mask.value);
}

Preemption::~Preemption() {
  if (timer_) timer_delete(*timer_);
}

}  // namespace sinew::js
