// Plays random rounds against the scheduler until one fails. docs/cpp/testing.md describes it.
#include <getopt.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "stress/holdings.hpp"
#include "stress/round.hpp"

namespace sinew::stress {
namespace {

constexpr const char* kUsage = R"(Options:
  --minutes N    run for this long; 1 by default
  --rounds N     or else run this many rounds
  --seed N       of the first round, and one more for each later one; by default from the clock
  --repeat       give every round that same seed
  --only NAME    play one kind of scenario alone
  --patience N   seconds without progress that count as a hang; 60 by default
SINEW_DISABLE in the environment forces Sinew's fallbacks, as for any program.
)";

struct Plan {
  double minutes = 1;
  std::optional<std::uint64_t> rounds;
  std::uint64_t seed =
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  bool repeats = false;
  std::string only;
  int patience = 60;
};

[[noreturn]] void refuse(const std::string& why) {
  std::fprintf(stderr, "stress: %s\n%s", why.c_str(), kUsage);
  std::_Exit(2);
}

template <class Number>
Number number_from(const std::string& text, Number least) {
  std::istringstream stream(text);
  Number number{};
  if (text.starts_with('-') || !(stream >> number) || !stream.eof() || number < least) {
    refuse("'" + text + "' is not a number that makes sense there");
  }
  return number;
}

Plan parse(int count, char** arguments) {
  static constexpr std::array<option, 7> kOptions{{{"minutes", required_argument, nullptr, 'm'},
                                                   {"rounds", required_argument, nullptr, 'n'},
                                                   {"seed", required_argument, nullptr, 's'},
                                                   {"repeat", no_argument, nullptr, 'r'},
                                                   {"only", required_argument, nullptr, 'o'},
                                                   {"patience", required_argument, nullptr, 'p'},
                                                   {}}};
  Plan plan;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far
  for (int key = 0; (key = getopt_long(count, arguments, "", kOptions.data(), nullptr)) != -1;) {
    if (key == '?') refuse("bad usage");
    if (key == 'm') plan.minutes = number_from(optarg, 0.0);
    if (key == 'n') plan.rounds = number_from<std::uint64_t>(optarg, 1);
    if (key == 's') plan.seed = number_from<std::uint64_t>(optarg, 0);
    if (key == 'r') plan.repeats = true;
    if (key == 'o') plan.only = optarg;
    if (key == 'p') plan.patience = number_from(optarg, 1);
  }
  if (optind < count) refuse(std::string("'") + arguments[optind] + "' is no option");
  return plan;
}

void fill(Repertoire& repertoire, const std::string& only) {
  std::string names;
  for (const auto list : {task_scenarios, parallel_scenarios, channel_scenarios, lock_scenarios,
                          time_scenarios, io_scenarios}) {
    for (const Kind& kind : list()) {
      (names += ' ') += kind.name;
      if (only.empty() || only == kind.name) repertoire.entries.emplace_back().kind = kind;
    }
  }
  if (repertoire.entries.empty()) refuse("no scenario is called '" + only + "'; there are" + names);
}

void report(const Repertoire& repertoire, double minutes, const Holdings& start,
            const Holdings& end) {
  std::uint64_t operations = 0;
  std::printf("%-12s %10s %14s %14s\n", "scenario", "runs", "operations", "interrupted");
  for (const Repertoire::Entry& entry : repertoire.entries) {
    std::printf("%-12s %10" PRIu64 " %14" PRIu64 " %14" PRIu64 "\n",
                std::string(entry.kind.name).c_str(), entry.runs, entry.tally.operations.get(),
                entry.tally.interruptions.get());
    operations += entry.tally.operations.get();
  }
  std::printf("%" PRIu64 " actors: %" PRIu64 " on plain threads, %" PRIu64 " stackless, %" PRIu64
              " cut short\n",
              repertoire.actors.get(), repertoire.threads.get(), repertoire.stackless.get(),
              repertoire.actors_cut_short.get());
  std::printf("heap from %zu to %zu KiB, mappings from %zu to %zu\n", start.heap_bytes >> 10,
              end.heap_bytes >> 10, start.mappings, end.mappings);
  std::printf("stress: passed %" PRIu64 " rounds and %" PRIu64 " operations in %.2f minutes\n",
              repertoire.rounds, operations, minutes);
}

void carry_out(const Plan& plan) {
  Repertoire repertoire;
  fill(repertoire, plan.only);
  const char* const disabled = std::getenv("SINEW_DISABLE");  // NOLINT(concurrency-mt-unsafe)
  std::printf("stress: seed %" PRIu64 "%s%s\n", plan.seed, disabled != nullptr ? ", without " : "",
              disabled != nullptr ? disabled : "");
  std::fflush(stdout);

  const Watchdog watchdog{std::chrono::seconds(plan.patience)};
  const Holdings start = Holdings::measure();
  Holdings end = start;
  const TimePoint beginning = now();
  const auto minutes = [&] {
    return std::chrono::duration<double, std::ratio<60>>(now() - beginning).count();
  };
  do {
    play_round(plan.seed + (plan.repeats ? 0 : repertoire.rounds), repertoire);
    Watchdog::feed();
    end = require_nothing_left(start);
  } while (plan.rounds ? repertoire.rounds < *plan.rounds : minutes() < plan.minutes);
  name_round("the exit, after the last round");
  report(repertoire, minutes(), start, end);
}

}  // namespace
}  // namespace sinew::stress

int main(int count, char** arguments) {
  sinew::stress::carry_out(sinew::stress::parse(count, arguments));
}
