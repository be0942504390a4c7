// find_failing_seed(), which runs a test under many seeded schedules in virtual time.
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <sinew/scheduler.hpp>
#include <sinew/testing.hpp>
#include <sinew/timer.hpp>

#include "diagnostics/crash.hpp"
#include "diagnostics/error_report.hpp"

namespace sinew {
namespace {

std::string advice_for(std::uint64_t seed) {
  const std::string number = std::to_string(seed);
  return "seed " + number + " failed (repeat it with SINEW_SEED=" + number + ")";
}

/// Prints the seed if the process aborts, as a failed assert() makes it.
class AbortNotice {
 public:
  explicit AbortNotice(std::uint64_t seed) : text_("sinew: " + advice_for(seed) + "\n") {
    const AbortNotice* none = nullptr;
    if (!active.compare_exchange_strong(none, this)) return;  // another thread is testing too
    struct sigaction action{};
    action.sa_handler = [](int signal) {
      const AbortNotice& notice = *active;
      detail::print(notice.text_);
      sigaction(signal, &notice.previous_, nullptr);
      raise(signal);
    };
    sigaction(SIGABRT, &action, &previous_);
  }
  AbortNotice(const AbortNotice&) = delete;
  AbortNotice& operator=(const AbortNotice&) = delete;
  ~AbortNotice() {
    if (active != this) return;
    sigaction(SIGABRT, &previous_, nullptr);
    active = nullptr;
  }

 private:
  static inline std::atomic<const AbortNotice*> active{nullptr};
  std::string text_;
  struct sigaction previous_{};
};

/// Returns why the run failed, or nothing.
std::optional<std::string> run_once(const std::function<void()>& test, std::uint64_t seed,
                                    Duration time_limit) {
  detail::install_crash_handlers();  // first, so that the notice passes an abort on to them
  const AbortNotice notice(seed);
  const std::size_t unjoined = detail::unjoined_errors();
  bool stalled = false;
  Scheduler scheduler({.virtual_time = true, .seed = seed});
  // The time limit is a Timer, not a task. A task would change the seeded schedule, and a failing
  // seed must fail in the same way under run().
  Timer limit(scheduler, [&] {
    stalled = true;
    scheduler.stop();
  });
  const Task<void> first = scheduler.spawn({.name = "test"}, [&] {
    detail::lead();
    limit.start(time_limit);
    test();
  });
  detail::supervise(scheduler);
  try {
    first.join();
  } catch (const Cancelled&) {
    throw;
  } catch (...) {
    return detail::describe(std::current_exception());
  }
  if (stalled) return "it stalled: tasks were still waiting at the time limit";
  if (detail::unjoined_errors() != unjoined) return "it left an error that nobody joined";
  return std::nullopt;
}

}  // namespace

std::optional<SeedFailure> find_failing_seed(const std::function<void()>& test,
                                             const SeedOptions& options) {
  std::uint64_t seed = options.first_seed;
  std::uint64_t count = options.seeds;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only a concurrent setenv() would be
  if (const char* const chosen = std::getenv("SINEW_SEED")) {
    const std::string_view text(chosen);
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
    if (error != std::errc() || end != text.end()) {
      detail::misuse("SINEW_SEED must be a whole number");
    }
    count = 1;
  }
  for (; count > 0; --count, ++seed) {
    if (std::optional<std::string> reason = run_once(test, seed, options.time_limit)) {
      detail::report(advice_for(seed) + ": " + *reason);
      return SeedFailure{.seed = seed, .reason = std::move(*reason)};
    }
  }
  return std::nullopt;
}

}  // namespace sinew
