// The command line, and the report of a finding.
#include <getopt.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <optional>
#include <string_view>

#include "engine/engine.hpp"
#include "engine/image.hpp"
#include "engine/search.hpp"

namespace model {
namespace {

constexpr const char* kUsage =
    "usage: model_test CHECK [--mutant NAME] [--bound N] [--runs N] [--seed N] [--events N]\n";

/// A mutant gets more executions, so that a change which only reshuffles them cannot let it live.
/// It stops at its first finding, so they cost nothing.
constexpr int kRunsForMutant = 200'000;

struct Check {
  std::string_view name;
  void (*program)();
  Effort effort;
};

struct Event {
  const char* action;
  const void* place;
  const void* address;
  std::uint64_t value;
  rl::thread_id_t thread;
};

// The library's constructors fill these in before this program's have run.
constinit std::array<Check, 64> checks{};
constinit std::size_t check_count = 0;

std::array<Event, 1 << 12> events;
std::size_t event_count = 0;
std::size_t events_to_print = 60;
const char* mutant = nullptr;
bool mutant_was_reached = false;

void print_events() noexcept {
  const std::size_t count = std::min({event_count, events.size(), events_to_print});
  for (std::size_t index = event_count - count; index < event_count; ++index) {
    const Event& event = events[index % events.size()];
    std::printf("thread %d  %-14s %14p %16" PRIx64 "  at %#" PRIxPTR "\n",
                (kThreads - event.thread) % kThreads, event.action, event.address, event.value,
                image.offset_of(event.place) - 1);
  }
}

void report_crashes() noexcept {
  static std::array<char, 1 << 16> room;
  const stack_t stack{.ss_sp = room.data(), .ss_flags = 0, .ss_size = room.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { fail("crash"); };
  action.sa_flags = SA_ONSTACK;
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) sigaction(fault, &action, nullptr);
}

int run(const Check& check, Effort effort, int seed) {
  report_crashes();
  image.capture(check.program);
  search.plan(effort, seed);
  explore(check.program);
  std::printf("no finding in %ld executions within the bound of %d, and %ld random ones\n",
              search.exhaustive_count(), effort.bound, search.random_count());
  if (mutant == nullptr) return EXIT_SUCCESS;
  std::puts(mutant_was_reached ? "the mutant has survived"
                               : "the mutant was never reached: does mutants.py match the source?");
  return EXIT_FAILURE;
}

}  // namespace

bool add_check(const char* name, void (*program)(), Effort effort) noexcept {
  checks.at(check_count++) = {name, program, effort};
  return true;
}

bool is_mutant(const char* name) noexcept {
  if (mutant == nullptr || std::strcmp(name, mutant) != 0) return false;
  return mutant_was_reached = true;
}

void record(const char* action, const void* place, const void* address,
            std::uint64_t value) noexcept {
  if (!is_concurrent) return;
  events[event_count++ % events.size()] = {action, place, address, value, running_thread().index_};
}

void assume(bool condition, const char* limit) noexcept {
  if (condition) return;
  mutant_was_reached = false;
  fail(limit);
}

void fail(const char* finding) noexcept {
  if (!mutant_was_reached) print_events();
  std::printf("%s\nin execution %ld", finding,
              search.exhaustive_count() + search.random_count() + 1);
  if (!search.is_exhaustive()) std::printf(": --bound 0 --seed %d", search.seed());
  std::puts("");
  std::fflush(stdout);
  std::_Exit(mutant_was_reached ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace model

int main(int argc, char** argv) {
  using namespace model;
  const std::array<option, 6> options{{{"mutant", required_argument, nullptr, 'm'},
                                       {"bound", required_argument, nullptr, 'b'},
                                       {"runs", required_argument, nullptr, 'r'},
                                       {"seed", required_argument, nullptr, 's'},
                                       {"events", required_argument, nullptr, 'e'}}};
  std::optional<int> bound;
  std::optional<int> runs;
  int seed = 0;
  int key = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  while ((key = getopt_long(argc, argv, "", options.data(), nullptr)) != -1 && key != '?') {
    if (key == 'm') mutant = optarg;
    if (key == 'b') bound = std::atoi(optarg);
    if (key == 'r') runs = std::atoi(optarg);
    if (key == 's') seed = std::atoi(optarg);
    if (key == 'e') events_to_print = static_cast<std::size_t>(std::atoi(optarg));
  }
  const std::span known = std::span(checks).first(check_count);
  const auto check = std::ranges::find(known, optind < argc ? argv[optind] : "", &Check::name);
  if (key == '?' || check == known.end()) {
    std::fputs(kUsage, stderr);
    for (const Check& each : known) std::cerr << "  " << each.name << '\n';
    return 2;
  }
  const bool searches_longer = mutant != nullptr && !check->effort.is_calm();
  const int usual_runs = searches_longer ? kRunsForMutant : check->effort.runs;
  return run(*check, {bound.value_or(check->effort.bound), runs.value_or(usual_runs)}, seed);
}
