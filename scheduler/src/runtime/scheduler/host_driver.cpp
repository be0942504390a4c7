#include "runtime/scheduler/host_driver.hpp"

#include <poll.h>

#include <sinew/sleep.hpp>

#include "runtime/scheduler/state.hpp"

namespace sinew {
namespace detail {
namespace {

/// How soon a join notices that another thread's round ended the last task, or a cancellation.
constexpr Duration kLongestPoll = std::chrono::milliseconds(10);
/// How often a task that is joining a hosted scheduler polls it: about what a sleep overshoots by.
constexpr Duration kNap = std::chrono::microseconds(100);

bool is_readable_within(int descriptor, Duration length) noexcept {
  const timespec timeout{.tv_sec = 0, .tv_nsec = static_cast<long>(length.count())};
  pollfd entry{.fd = descriptor, .events = POLLIN, .revents = 0};
  return ppoll(&entry, 1, &timeout, nullptr) != 0;
}

/// A task must let its own processor go on, since the hosted tasks may be waiting for others there.
/// It naps because that cannot fail, and stop() is called from destructors.
bool await_readable(int descriptor, Duration length) {
  if (this_processor() == nullptr) return is_readable_within(descriptor, length);
  const TimePoint until = later(steady_now(), length);
  for (yield(); !is_readable_within(descriptor, {}); sleep_for(kNap)) {
    if (steady_now() >= until) return false;
  }
  return true;
}

}  // namespace

HostDriver::HostDriver(SchedulerState& scheduler) noexcept
    : scheduler_(scheduler), forks_(fork_generation.load()) {}

/// The child of a fork needs a poll set of its own, or it would take its parent's events.
void HostDriver::follow_fork() {
  if (forks_ == fork_generation.load() || settled_) return;
  Processor& processor = scheduler_.processors[0];
  processor.poller.replace_reactor();
  forks_ = fork_generation.load();
  Wakeups wakeups;
  processor.tasks.for_each([&](TaskRecord& task) {
    const Locked locked(task.lock);
    wakeups.claim(task, nullptr);
  });
  processor.flags.wake();
}

int HostDriver::descriptor() {
  follow_fork();
  return scheduler_.processors[0].flags.reactor()->set()->number();
}

void HostDriver::run_round() {
  if (scheduler_.is_current()) misuse("a task cannot call run_ready() on its own scheduler");
  const ErrnoKeeper keeper;
  const std::lock_guard lock(driving_);
  follow_fork();
  Processor& processor = scheduler_.processors[0];
  ProcessorFlags& flags = processor.flags;
  constexpr std::uint32_t kAway = ProcessorFlags::kIdle | ProcessorFlags::kAsleep;

  flags.clear(kAway);
  const bool more = processor.loop.run_round();
  if ((flags.set(kAway) & ProcessorFlags::kWork) != 0 || more) flags.wake();
}

void HostDriver::settle() noexcept {
  settled_ = true;
  Processor& processor = scheduler_.processors[0];
  processor.flags.clear(ProcessorFlags::kIdle | ProcessorFlags::kAsleep);
  processor.poller.drop_reactor();
  processor.loop.run();
  std::abort();
}

void HostDriver::drive_until_empty(bool with_daemons) {
  while (true) {
    throw_if_cancelled();
    run_round();
    if (scheduler_.task_counter.count(with_daemons) == 0) return;

    const TimePoint time = scheduler_.clock.now();
    const TimePoint until =
        std::min(scheduler_.processors[0].timers.earliest(), later(time, kLongestPoll));
    const Duration length = until > time ? until - time : Duration::zero();
    // The host may be unable to move its clock from here, and a task's clean-up may sleep.
    if (!await_readable(descriptor(), length) && scheduler_.task_counter.closed()) {
      const std::lock_guard lock(driving_);
      scheduler_.clock.advance_to(until);
    }
  }
}

}  // namespace detail

HostedScheduler::HostedScheduler(const HostOptions& options)
    : Scheduler(detail::SchedulerState::start(options)) {}

void HostedScheduler::run_ready() { state().host->run_round(); }

std::optional<TimePoint> HostedScheduler::next_deadline() const noexcept {
  const TimePoint earliest = state().processors[0].timers.earliest();
  if (earliest == TimePoint::max()) return std::nullopt;
  return earliest;
}

int HostedScheduler::descriptor() const noexcept { return state().host->descriptor(); }

}  // namespace sinew
