// The dump for an exception that escapes a detached task, with the backtrace of the throw.
//
// By the time a handler runs, the throwing frames have been unwound. But the C++ runtime first
// *searches* for a handler with the stack intact, and asks the type_info of each catch clause
// whether it matches. So the outermost frame of a task has a clause for ThrowProbe, whose type_info
// records the backtrace and answers no. Exception handling is otherwise unaffected.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sinew/coro/backtrace.hpp>
#include <sinew/coro/lasting.hpp>
#include <sinew/detail/task_record.hpp>
#include <sinew/task_local.hpp>
#include <typeinfo>

#include "diagnostics/error_report.hpp"
#include "diagnostics/termination.hpp"

namespace sinew::detail {
namespace {

#ifdef __ARM_EABI__
constexpr bool kTracesFromInsideAThrow = false;  // the unwinder has no table for its own entry
#else
constexpr bool kTracesFromInsideAThrow = true;
#endif

/// Task-local, not thread-local: the task's destructors may wait during unwinding, and so move it
/// to another thread before the exception is reported.
[[gnu::init_priority(coro::kLoadFirst)]] const TaskLocal<Backtrace> throw_backtrace;

class ProbeType final : public std::type_info {
 public:
  ProbeType() noexcept : type_info("N5sinew6detail10ThrowProbeE") {}

  // NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): libstdc++'s name
  bool __do_catch(const type_info* /*thrown*/, void** /*object*/,
                  unsigned /*depth*/) const override {
    if (!kTracesFromInsideAThrow) return false;
    const TaskRecord* const task = task_on_this_thread();
    if (task == nullptr || task->joinable || task->scope() != nullptr) return false;
    try {
      Backtrace& place = *throw_backtrace;
      place.resize(kDeepestBacktrace);
      place.resize(coro::own_backtrace(place).size());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the dump does without
    }
    return false;
  }
};

}  // namespace

// The storage has the mangled name of `typeid(ThrowProbe)`, so catch clauses refer to it.
alignas(ProbeType) [[gnu::used]] std::array<std::byte, sizeof(ProbeType)> probe_type
    asm("_ZTIN5sinew6detail10ThrowProbeE");

[[gnu::constructor(101)]] static void make_probe_type() { new (probe_type.data()) ProbeType; }

void observer::exception_escaped(TaskRecord& task, const std::exception_ptr& error) noexcept {
  begin_dying(SIGABRT);
  std::fflush(stdout);
  report("an exception escaped the detached " + label(task) + ": " + describe(error));
  const Culprit culprit{&task, "threw in", *throw_backtrace,
                        BacktraceFormatter::InternalFrames::hide};
  on_large_stack([&] { print_last_dump(culprit); });
  std::abort();
}

}  // namespace sinew::detail
