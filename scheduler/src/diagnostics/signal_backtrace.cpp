#include "diagnostics/signal_backtrace.hpp"

#include <array>
#include <exception>
#include <sinew/coro/backtrace.hpp>
#include <sinew/detail/task_record.hpp>

#include "diagnostics/backtrace_formatter.hpp"
#include "platform/signals.hpp"
#include "platform/spin.hpp"

namespace sinew::detail {
namespace {

/// A thread that has blocked the signal never answers. The limit is long because on a loaded
/// machine a thread may wait long for a CPU.
constexpr Duration kAnswerTimeout = std::chrono::seconds(1);

enum class Phase : std::uint8_t { none, asked, tracing, traced, missed };

/// The thread that changes the phase from `asked` owns the variables below until it changes the
/// phase again.
std::atomic<Phase> phase{Phase::none};
const Waiter* wanted_task = nullptr;
std::array<std::uintptr_t, kDeepestBacktrace> trace_buffer;
std::span<std::uintptr_t> traced_part;

std::span<std::uintptr_t> trace([[maybe_unused]] const ucontext_t& interrupted) noexcept {
#ifdef __ARM_EABI__
  // ARM's unwind tables are valid only at calls. From anywhere else the unwinder may follow a wild
  // address, and a dump must not crash the program. So only the current address is given.
  trace_buffer[0] = interrupted.uc_mcontext.arm_pc;
  return std::span(trace_buffer).first(1);
#else
  // The unwinder overwrites its own frame as it enters a handler, and following that would crash.
  if (std::uncaught_exceptions() > 0) return {};
  return coro::own_backtrace(trace_buffer);
#endif
}

void answer(int /*signal*/, siginfo_t* /*info*/, void* context) noexcept {
  const ErrnoKeeper keeper;
  Phase expected = Phase::asked;
  if (!phase.compare_exchange_strong(expected, Phase::tracing)) return;
  const bool is_here = this_waiter() == wanted_task;
  if (is_here) traced_part = trace(*static_cast<const ucontext_t*>(context));
  phase = is_here ? Phase::traced : Phase::missed;
}

}  // namespace

SignalBacktrace::SignalBacktrace(pthread_t thread, const TaskRecord& task) noexcept {
  struct sigaction action{};
  action.sa_sigaction = answer;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | restart_after_handlers();
  sigfillset(&action.sa_mask);
  sigaction(SIGURG, &action, &before_);
  wanted_task = &task;
  traced_part = {};
  phase = Phase::asked;
  pthread_kill(thread, SIGURG);
}

SignalBacktrace::~SignalBacktrace() { sigaction(SIGURG, &before_, nullptr); }

std::optional<std::span<std::uintptr_t>> SignalBacktrace::await() noexcept {
  const TimePoint limit = steady_now() + kAnswerTimeout;
  for (Backoff backoff;; backoff.pause()) {
    Phase seen = phase;
    if (seen == Phase::traced) return traced_part;
    if (seen == Phase::missed) return std::nullopt;
    if (seen == Phase::asked && steady_now() > limit &&
        phase.compare_exchange_strong(seen, Phase::none))
      return traced_part;
  }
}

}  // namespace sinew::detail
