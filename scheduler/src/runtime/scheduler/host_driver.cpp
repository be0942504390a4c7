#include "core/host.hpp"

#include <poll.h>

#include <sinew/sleep.hpp>

#include "core/core.hpp"
#include "program/registry.hpp"

namespace sinew {
namespace detail {
namespace {

/// How soon a join notices that another thread's round ended the last task, or a cancellation.
constexpr Duration kLongestPoll = std::chrono::milliseconds(10);
/// Between the looks of a task that drives: about what a sleep overshoots by anyway.
constexpr Duration kNap = std::chrono::microseconds(100);

bool is_readable_within(int descriptor, Duration length) noexcept {
  const timespec timeout{.tv_sec = 0, .tv_nsec = static_cast<long>(length.count())};
  pollfd ringing{.fd = descriptor, .events = POLLIN, .revents = 0};
  return ppoll(&ringing, 1, &timeout, nullptr) != 0;
}

/// A task must let its own processor go on, since the hosted tasks may be waiting for others there.
/// It naps because that cannot fail, and stop() is called from destructors.
bool await_ringing(int descriptor, Duration length) {
  if (this_processor() == nullptr) return is_readable_within(descriptor, length);
  const TimePoint until = later(steady_now(), length);
  for (yield(); !is_readable_within(descriptor, {}); sleep_for(kNap)) {
    if (steady_now() >= until) return false;
  }
  return true;
}

}  // namespace

Host::Host(Core& core) noexcept : core_(core), forks_(fork_generation()) {}

/// The child of a fork needs a poll set of its own, or it would take its parent's events.
void Host::follow_fork() {
  if (forks_ == fork_generation() || settled_) return;
  Processor& processor = core_.processor(0);
  processor.replace_reactor();
  forks_ = fork_generation();
  Wakeups wakeups;
  processor.roster().for_each([&](TaskRecord& task) {
    const Locked locked(task.lock);
    wakeups.claim(task, nullptr);
  });
  processor.attention().wake();
}

int Host::descriptor() {
  follow_fork();
  return core_.processor(0).attention().reactor()->set()->number();
}

void Host::run_round() {
  if (core_.is_current()) misuse("a task cannot call run_ready() on its own scheduler");
  const ErrnoKeeper keeper;
  const std::lock_guard lock(driving_);
  follow_fork();
  Processor& processor = core_.processor(0);
  Attention& attention = processor.attention();
  constexpr std::uint32_t kAway = Attention::kIdle | Attention::kAsleep;

  attention.clear(kAway);
  const bool more = processor.run_ready();
  if ((attention.set(kAway) & Attention::kWork) != 0 || more) attention.wake();
}

void Host::settle() noexcept {
  settled_ = true;
  Processor& processor = core_.processor(0);
  processor.attention().clear(Attention::kIdle | Attention::kAsleep);
  processor.drop_reactor();
  processor.run();
  std::abort();
}

void Host::drive_until_empty(bool with_daemons) {
  while (true) {
    throw_if_cancelled();
    run_round();
    if (core_.census.count(with_daemons) == 0) return;

    const TimePoint time = core_.clock.now();
    const TimePoint until =
        std::min(core_.processor(0).alarms().earliest(), later(time, kLongestPoll));
    const Duration length = until > time ? until - time : Duration::zero();
    // The host may be unable to move its clock from here, and a task's clean-up may sleep.
    if (!await_ringing(descriptor(), length) && core_.census.closed()) {
      const std::lock_guard lock(driving_);
      core_.clock.advance_to(until);
    }
  }
}

}  // namespace detail

HostedScheduler::HostedScheduler(const HostOptions& options)
    : Scheduler(detail::Core::start(options)) {}

void HostedScheduler::run_ready() { core().host().run_round(); }

std::optional<TimePoint> HostedScheduler::next_deadline() const noexcept {
  const TimePoint earliest = core().processor(0).alarms().earliest();
  if (earliest == TimePoint::max()) return std::nullopt;
  return earliest;
}

int HostedScheduler::descriptor() const noexcept { return core().host().descriptor(); }

}  // namespace sinew
