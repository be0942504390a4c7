// The main() of sinew::main, which runs the program's taskmain() as the first task of a scheduler.
#include <cstdlib>
#include <sinew/main.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/signals.hpp>

#include "diagnostics/error_report.hpp"
#include "process/scheduler_registry.hpp"

[[gnu::weak]] sinew::Options taskoptions() { return {}; }

namespace sinew::detail {
namespace {

struct Main {
  int operator()() const {
    lead();
    return taskmain(argc, argv);
  }
  /// Dumps show this task as a call of taskmain().
  [[nodiscard]] auto presented() const noexcept { return std::tuple(&taskmain, argc, argv); }

  int argc;
  char** argv;
};

}  // namespace
}  // namespace sinew::detail

int main(int argc, char** argv) {
  // Shells report death by a signal as this plus the signal's number.
  constexpr int kSignalStatus = 128;
  const sinew::CancelOnSignal signals;
  sinew::detail::dump_on_sigquit();
  sinew::detail::survive_sigpipe();
  int status = EXIT_FAILURE;
  try {
    sinew::Scheduler scheduler(taskoptions());
    const sinew::Task<int> first =
        scheduler.spawn({.name = "main"}, sinew::detail::Main{argc, argv});
    sinew::detail::supervise_until_exit(scheduler);
    status = first.join();
  } catch (const sinew::Cancelled&) {
    return kSignalStatus + signals.signal();
  } catch (...) {
    sinew::detail::report("taskmain failed: " + sinew::detail::describe(std::current_exception()));
  }
  return status == EXIT_SUCCESS && sinew::detail::unjoined_errors() > 0 ? EXIT_FAILURE : status;
}
