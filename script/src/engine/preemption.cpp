#include "engine/preemption.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

#include "engine/engine.hpp"

#ifdef __SANITIZE_THREAD__
#define SINEW_DELAYS_SIGNALS
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SINEW_DELAYS_SIGNALS
#endif
#endif

namespace sinew::js {
namespace {

/// Debuggers pass this one on in silence.
constexpr int kSignal = SIGVTALRM;
/// The kernel rounds it up to its own tick, of 1 to 10 ms.
constexpr Duration kTick = std::chrono::milliseconds(2);
/// Of the C library's functions that the engine calls, only memmove() and its kin, which have no
/// lock, can be found at one place for so many ticks in a row. Their loops are about this long.
constexpr int kTicksInOneLoop = 4;
constexpr std::uintptr_t kLoopLength = 256;

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t length = 0;
  [[nodiscard]] bool holds(std::uintptr_t address) const { return address - begin < length; }
};

constinit Range engine_code;

int find_engine_code(dl_phdr_info* object, std::size_t /*size*/, void* /*unused*/) {
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const Range range{object->dlpi_addr + segment.p_vaddr, segment.p_memsz};
    if (segment.p_type == PT_LOAD && range.holds(reinterpret_cast<std::uintptr_t>(&JS_Call))) {
      engine_code = range;
    }
  }
  return 0;
}

std::uintptr_t interrupted_address(const ucontext_t& context) {
#if defined(__x86_64__)
  return static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return context.uc_mcontext.arm_pc;
#endif
}

bool holds_no_lock(std::uintptr_t address) {
  static constinit thread_local Range loop;
  static constinit thread_local int ticks_in_loop = 0;
  ticks_in_loop = loop.holds(address) ? std::min(ticks_in_loop + 1, kTicksInOneLoop) : 1;
  loop = {address - kLoopLength, 2 * kLoopLength};
  return engine_code.holds(address) || ticks_in_loop == kTicksInOneLoop;
}

void on_tick(int /*signal*/, siginfo_t* info, void* context) {
  Engine* const engine = Inside::current();
  if (engine == nullptr || info->si_code != SI_TIMER) return;
  const int error_number = errno;
  engine->tick(kTick * (1 + info->si_overrun),
               holds_no_lock(interrupted_address(*static_cast<ucontext_t*>(context))));
  errno = error_number;
}

bool install_handler() {
#ifdef SINEW_DELAYS_SIGNALS
  constexpr bool kWorks = false;
#else
  constexpr bool kWorks = true;
#endif
  struct sigaction action{};
  if (!kWorks || sigaction(kSignal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) {
    return false;
  }
  dl_iterate_phdr(find_engine_code, nullptr);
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
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

Preemption::~Preemption() {
  if (timer_) timer_delete(*timer_);
}

}  // namespace sinew::js
