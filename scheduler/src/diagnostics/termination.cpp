#include "diagnostics/termination.hpp"

#include <execinfo.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <sinew/coro/backtrace.hpp>
#include <sinew/dump.hpp>
#include <sinew/errors.hpp>

#include "platform/signals.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew {
namespace detail {

namespace {

/// Time limits, in seconds. A free lock is taken at once, but symbol tables can be large and a disk
/// slow, and a crash reporter may write a large file.
constexpr unsigned kTimeForALock = 2;
constexpr unsigned kTimeForSymbols = 20;
constexpr unsigned kTimeForAHandler = 120;
/// Listing the tasks gets one more second for each so many of them.
constexpr std::size_t kTasksInASecond = 5000;

std::array<std::atomic<const LastResort*>, 32> last_resorts{};
std::atomic<pid_t> dying_thread{0};
/// The signal by which the process is to end, or 0 for exit status 1.
int fatal_signal = 0;
/// Where try_for() continues if its step is abandoned. Valid while `is_in_step`.
sigjmp_buf step_abort_point;
std::atomic<bool> is_in_step{false};

void on_alarm(int signal) noexcept {
  if (dying_thread != gettid()) {
    syscall(SYS_tgkill, getpid(), dying_thread.load(), signal);
    return;
  }
  abandon_last_dump();
  if (fatal_signal == 0) _exit(EXIT_FAILURE);
  die_of(fatal_signal);
}

/// Runs `step`, and returns false if it threw, crashed or ran out of time. In the last two cases,
/// whatever it held is never released.
template <class Step>
bool try_for(std::size_t seconds, Step step) noexcept {
  if (sigsetjmp(step_abort_point, 1) != 0) return false;  // NOLINT(modernize-avoid-setjmp-longjmp)
  is_in_step = true;
  alarm(static_cast<unsigned>(seconds));
  bool succeeded = true;
  try {
    step();
  } catch (...) {
    succeeded = false;
  }
  alarm(kTimeForSymbols);
  is_in_step = false;
  return succeeded;
}

/// The unwinder itself crashes on a smashed stack, or after a call through a null pointer.
std::span<const std::uintptr_t> guarded_backtrace() noexcept {
  static std::array<std::uintptr_t, kDeepestBacktrace> room{};
  try_for(kTimeForALock, [] { coro::own_backtrace(room); });
  return {room.begin(), std::ranges::find(room, 0U)};
}

void print_raw(std::span<const std::uintptr_t> backtrace) noexcept {
  backtrace_symbols_fd(reinterpret_cast<void* const*>(backtrace.data()),
                       static_cast<int>(backtrace.size()), STDERR_FILENO);
}

/// Hangs or crashes if the allocator is locked or corrupt, which is better found out within a short
/// time limit.
void probe_heap() {
  constexpr std::size_t kLargerThanAnyCache = 16 << 10;
  void* volatile const block = ::operator new(kLargerThanAnyCache);
  ::operator delete(block);
}

void print_others(const TaskRecord* culprit) {
  const ProcessorRegistry processors;
  processors.for_each(
      [](Processor& processor) { processor.flags.raise(ProcessorFlags::kMaintenance); });
  const TaskDump dump(processors, culprit);
  alarm(kTimeForSymbols);
  print(render(dump));
}

}  // namespace

/// The signal is delivered as the handler returns, so a core file shows the fault and not the
/// handler.
void die_of(int signal) noexcept {
  const struct sigaction by_default{};
  sigaction(signal, &by_default, nullptr);
  const sigset_t fatal = only(signal);
  pthread_sigmask(SIG_BLOCK, &fatal, nullptr);
  raise(signal);
}

void allow_time_for_handler() noexcept { alarm(kTimeForAHandler); }

bool begin_dying(int signal) noexcept {
  pid_t first = 0;
  if (!dying_thread.compare_exchange_strong(first, gettid())) {
    if (first != gettid()) halt_thread();
    return false;
  }
  process_is_dying = true;
  for (const std::atomic<const LastResort*>& slot : last_resorts) {
    if (const LastResort* const resort = slot) (*resort)();
  }
  fatal_signal = signal;
  struct sigaction action{};
  action.sa_handler = on_alarm;
  sigaction(SIGALRM, &action, nullptr);
  const sigset_t alarms = only(SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarms, nullptr);
  alarm(kTimeForSymbols);
  return true;
}

void abandon_last_dump() noexcept {
  if (dying_thread != gettid() || !is_in_step.exchange(false)) return;
  alarm(kTimeForSymbols);
  siglongjmp(step_abort_point, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
}

void print_last_dump(Culprit culprit) noexcept {
  // The thread may have crashed in the middle of a switch, or inside a lock that is biased to it.
  // So it acts as a plain thread meanwhile.
  const ThisThread as_it_was = std::exchange(this_thread(), kPlainThread);

  if (culprit.backtrace.empty()) culprit.backtrace = guarded_backtrace();
  if (!try_for(kTimeForALock, probe_heap) ||
      !try_for(kTimeForSymbols, [&] { print(render(culprit)); })) {
    print("sinew: no more can be said than these addresses, perhaps as the heap is corrupt\n");
    print_raw(culprit.backtrace);
  } else if (!try_for(kTimeForALock + blocks_allocated() / kTasksInASecond,
                      [&] { print_others(culprit.task); })) {
    print("\nsinew: the other tasks cannot be listed\n");
  }
  this_thread() = as_it_was;
}

}  // namespace detail

LastResort::LastResort(void (*action)(void*) noexcept, void* context)
    : action_(action), context_(context) {
  for (std::atomic<const LastResort*>& slot : detail::last_resorts) {
    const LastResort* free = nullptr;
    if (slot.compare_exchange_strong(free, this)) return;
  }
  detail::misuse("there are too many LastResorts");
}

LastResort::~LastResort() {
  for (std::atomic<const LastResort*>& slot : detail::last_resorts) {
    if (slot == this) slot = nullptr;
  }
  // The dying thread may be about to call this one.
  if (detail::process_is_dying && detail::dying_thread != gettid()) detail::halt_thread();
}

}  // namespace sinew
