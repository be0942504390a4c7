#include "diagnostics/crash.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <exception>
#include <mutex>
#include <optional>
#include <sinew/coro/features.hpp>
#include <sinew/coro/thread_local.hpp>

#include "diagnostics/error_report.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/termination.hpp"
#include "platform/sanitizers.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

/// The handler reads debug information, which needs a large stack. Its pages take no memory until
/// then.
constexpr std::size_t kSignalStackSize = 512 << 10;
/// A fault this far below a task's stack counts as an overflow. No guard is larger.
constexpr std::size_t kGuardReach = 64 << 10;

struct Fault {
  int signal;
  const char* name;
  /// The handler that was installed before Sinew's.
  struct sigaction earlier;
};

std::array<Fault, 5> faults{{{SIGSEGV, "SIGSEGV (a bad address)", {}},
                             {SIGBUS, "SIGBUS (a bad access to memory)", {}},
                             {SIGFPE, "SIGFPE (bad arithmetic)", {}},
                             {SIGILL, "SIGILL (a bad instruction)", {}},
                             {SIGABRT, "SIGABRT (an abort)", {}}}};

void print_number(std::uint64_t number, int base = 10) noexcept {
  std::array<char, 24> digits{};
  print({digits.data(),
         std::to_chars(digits.data(), digits.data() + digits.size(), number, base).ptr});
}

bool is_overflow(const TaskRecord& task, const siginfo_t& info) noexcept {
  if (info.si_signo != SIGSEGV || info.si_code <= 0 || !task.stack) return false;
  const auto bottom = reinterpret_cast<std::uintptr_t>(task.stack.bottom());
  return bottom - 1 - reinterpret_cast<std::uintptr_t>(info.si_addr) < kGuardReach;
}

/// Allocates nothing and takes no lock, so this line is printed even if the rest of the dump fails.
void print_headline(const Fault& fault, const siginfo_t& info, const TaskRecord* task) noexcept {
  const bool overflowed = task != nullptr && is_overflow(*task, info);
  print("sinew: ");
  print(overflowed ? "stack overflow" : fault.name);
  if (!overflowed && info.si_code > 0 && (fault.signal == SIGSEGV || fault.signal == SIGBUS)) {
    print(" at 0x");
    print_number(reinterpret_cast<std::uintptr_t>(info.si_addr), 16);
  }
  if (task == nullptr) return print(" outside any task\n");

  print(" in task ");
  print_number(task->id);
  if (task->named) {
    print(" ");
    quote(task->name(), print);
  }
  if (overflowed) {
    print(", whose stack has ");
    print_number((task->stack_size != 0 ? task->stack_size : task->scheduler->options.stack_size) >>
                 10);
    print(" KiB: see stack_size");
  }
  print("\n");
}

/// C++ calls std::terminate() when an exception would leave a destructor, and says little of why.
void explain_abort(const TaskRecord& task) noexcept {
  const bool is_throwing = std::uncaught_exceptions() > 0 || std::current_exception() != nullptr;
  if (!is_throwing || !task.alert.load(std::memory_order_relaxed)) return;
  print(
      "sinew: this task has been cancelled, has timed out or has a failed child, so its waits "
      "throw. "
      "The likely cause of the abort is a wait in a destructor or a noexcept function: put a "
      "sinew::Shield before it.\n");
}

bool is_function(const struct sigaction& action) noexcept {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void call_previous_handler(Fault& fault, siginfo_t* info, void* context) noexcept {
  const struct sigaction earlier = fault.earlier;
  if (!is_function(earlier)) return;
  if ((static_cast<unsigned>(earlier.sa_flags) & SA_RESETHAND) != 0) fault.earlier = {};
  if ((earlier.sa_flags & SA_SIGINFO) != 0)
    return earlier.sa_sigaction(fault.signal, info, context);
  earlier.sa_handler(fault.signal);
}

void on_fault(int signal, siginfo_t* info, void* context) noexcept {
  abandon_last_dump();
  Fault& fault = *std::ranges::find(faults, signal, &Fault::signal);
  const TaskRecord* const task = task_on_this_thread();
  // Virtual machines and garbage collectors handle faults as part of their normal work, on threads
  // of their own. Such a fault is no crash.
  if (this_processor() == nullptr && is_function(fault.earlier))
    return call_previous_handler(fault, info, context);

  if (begin_dying(signal)) {
    print_headline(fault, *info, task);
    if (signal == SIGABRT && task != nullptr) explain_abort(*task);
    // TSan would bury the dump under a report for each allocation in a handler, and has its own.
    if (!has_thread_sanitizer())
      print_last_dump({task, "crashed in", {}, BacktraceFormatter::InternalFrames::show});
  }
  allow_time_for_handler();
  call_previous_handler(fault, info, context);
  die_of(signal);
}

void install_handlers() noexcept {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigfillset(&action.sa_mask);
  for (const Fault& fault : faults) sigdelset(&action.sa_mask, fault.signal);
  for (Fault& fault : faults) {
    struct sigaction present{};
    sigaction(fault.signal, nullptr, &present);
    // Sinew's handler is there already in a child that was forked in the middle of this loop.
    if (present.sa_sigaction != on_fault) sigaction(fault.signal, &action, &fault.earlier);
  }
}

/// A thread's alternate signal stack, on which the handler can run after a stack overflow. A
/// pthread key frees it, not a destructor: glibc aborts if it lacks the memory to register the
/// destructor of a thread_local.
class SignalStack {
 public:
  void provide() noexcept {
    if (std::exchange(tried_, true)) return;
    static constinit std::once_flag once;
    static constinit std::optional<pthread_key_t> key;
    std::call_once(once, [] { key = key_for_cleanup(); });
    sigaltstack(nullptr, &earlier_);
    if ((earlier_.ss_flags & SS_DISABLE) == 0 && earlier_.ss_size >= kSignalStackSize) return;
    memory_ = mmap(nullptr, kSignalStackSize, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory_ == MAP_FAILED) return;
    mprotect(memory_, static_cast<std::size_t>(sysconf(_SC_PAGESIZE)), PROT_NONE);
    const stack_t own{.ss_sp = memory_, .ss_flags = 0, .ss_size = kSignalStackSize};
    sigaltstack(&own, nullptr);
    if (key) pthread_setspecific(*key, this);
  }

 private:
  static std::optional<pthread_key_t> key_for_cleanup() noexcept {
    const auto clean_up = [](void* value) {
      const SignalStack& self = *static_cast<SignalStack*>(value);
      // sigaltstack() fails while the stack is in use, as when a handler ends the thread.
      if (sigaltstack(&self.earlier_, nullptr) == 0) munmap(self.memory_, kSignalStackSize);
    };
    pthread_key_t key{};
    return pthread_key_create(&key, clean_up) == 0 ? std::optional(key) : std::nullopt;
  }

  stack_t earlier_{};
  void* memory_ = nullptr;
  bool tried_ = false;
};

SINEW_THREAD_LOCAL(signal_stack, SignalStack);

}  // namespace

bool install_crash_handlers() noexcept {
  static constinit std::once_flag once;
  static constinit bool is_wanted = false;
  std::call_once(once, [] {
    is_wanted = coro::feature_enabled("crash-dumps");
    if (is_wanted) install_handlers();
  });
  return is_wanted;
}

void observer::thread_runs_tasks() noexcept {
  if (install_crash_handlers()) signal_stack.value.provide();
}

}  // namespace sinew::detail
