#include "cli/supervisor.hpp"

#include <ctime>

namespace sinew::cli {
namespace {

using namespace std::chrono_literals;

/// Short beside the shortest limit on a turn, and too long to cost anything.
constexpr Duration kLookEvery = 100ms;
/// Threads that can unwind do so in far less.
constexpr Duration kGrace = 1s;

/// Unlike the clock, this stands still on a busy machine, or while output waits for its reader.
Duration computing_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

bool ends_by(TimePoint deadline, const Task<>& run) {
  return with_deadline(deadline, [&] { wait(run.ending()); }) || run.done();
}

}  // namespace

Supervisor::Ward::Ward(Supervisor& supervisor, script::Program& program) : supervisor_(supervisor) {
  const std::lock_guard lock(supervisor_.mutex_);
  supervisor_.program_ = &program;
}

Supervisor::Ward::~Ward() {
  const std::lock_guard lock(supervisor_.mutex_);
  supervisor_.program_ = nullptr;
}

Supervisor::Verdict Supervisor::watch(const Scheduler& scheduler, const Task<>& run,
                                      Limits limits) {
  const TimePoint deadline = later(now(), limits.real_time);
  const Duration pause = limits.one_turn == Duration::max() ? Duration::max() : kLookEvery;
  std::uint64_t switches = 0;
  Duration turn_began = computing_time();
  try {
    while (!ends_by(std::min(deadline, later(now(), pause)), run)) {
      if (now() >= deadline) return Verdict::out_of_time;
      const std::uint64_t before = std::exchange(switches, scheduler.statistics().front().switches);
      if (switches != before) turn_began = computing_time();
      if (computing_time() - turn_began > limits.one_turn) return Verdict::stuck;
    }
  } catch (const Cancelled&) {
    return Verdict::interrupted;
  }
  return Verdict::ended;
}

bool Supervisor::stop(const Task<>& run) {
  {
    const std::lock_guard lock(mutex_);
    if (program_ != nullptr) program_->request_stop();
  }
  run.cancel();
  const Shield shield;
  return ends_by(now() + kGrace, run);
}

}  // namespace sinew::cli
