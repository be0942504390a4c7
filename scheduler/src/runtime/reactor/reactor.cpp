#include "runtime/reactor/reactor.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <climits>

#include "platform/futex.hpp"
#include "runtime/reactor/descriptor_state.hpp"

namespace sinew::detail {
namespace {

/// Wakes the operations that wait for these events.
void deliver(std::span<const epoll_event> events) noexcept {
  Wakeups wakeups;
  for (const epoll_event& event : events) {
    DescriptorState* const state = DescriptorState::find(event.data.fd);
    if (state != nullptr) state->notify(event.events, wakeups);
  }
}

}  // namespace

Reactor::Reactor()
    : set_(std::make_shared<const PollSet>()),
      doorbell_(or_cannot(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")) {
  if (const int error = set_->add(doorbell_.get(), EPOLLIN)) cannot(error, "poll an eventfd");
}

std::unique_ptr<Reactor> Reactor::try_make() noexcept {
  const ErrnoKeeper keeper;
  try {
    return std::make_unique<Reactor>();
  } catch (const std::exception&) {
    return nullptr;
  }
}

void Reactor::leak(std::unique_ptr<Reactor> inherited) noexcept {
  static constinit std::atomic<Reactor*> leaked{nullptr};  // where leak checkers can reach them
  Reactor* const reactor = inherited.release();
  reactor->next_leaked_ = leaked.exchange(reactor);
}

void Reactor::ring_doorbell() const noexcept {
  const ErrnoKeeper keeper;
  eventfd_write(doorbell_.get(), 1);
}

void Reactor::poll_for_owner() const noexcept {
  const ErrnoKeeper keeper;
  std::array<epoll_event, kMostEvents> room;
  const std::span<epoll_event> events = set_->take(room);
  deliver(events);
  // The owner may have fallen asleep meanwhile, and we may have taken the event of its doorbell or
  // its timer.
  if (!events.empty()) ring_doorbell();
}

void Reactor::take_events(int milliseconds) noexcept {
  const ErrnoKeeper keeper;
  const std::span<epoll_event> taken = set_->take(room_, milliseconds);
  const auto own = std::ranges::remove_if(taken, [this](const epoll_event& event) {
    return event.data.fd == doorbell_.get() || event.data.fd == timer_.get();
  });
  events_ = taken.first(taken.size() - own.size());
}

void Reactor::gather() noexcept {
  if (!has_events()) take_events(0);
}

void Reactor::gather(TimePoint deadline) noexcept {
  if (!has_events()) take_events(set_timer(deadline));
}

/// Sets the timerfd, and returns the timeout for epoll_wait(). That timeout counts whole
/// milliseconds, so it is relied on only if there is no timerfd.
int Reactor::set_timer(TimePoint deadline) noexcept {
  constexpr int kForever = -1;
  if (deadline == TimePoint::max()) return kForever;
  const TimePoint time = steady_now();
  if (deadline <= time) return 0;
  // A server's earliest timeout moves later with nearly every request. Leaving the timer early
  // costs one needless wake-up, where following it would cost a system call for each sleep.
  if (time < timer_set_for_ && timer_set_for_ <= deadline) return kForever;

  const ErrnoKeeper keeper;
  if (timer_.get() < 0) {
    UniqueFd made(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
    if (made.get() >= 0 && set_->add(made.get(), EPOLLIN) == 0) timer_ = std::move(made);
  }
  const std::int64_t count = deadline.time_since_epoch().count();
  itimerspec setting{};
  setting.it_value.tv_sec =
      static_cast<int>(std::min<std::int64_t>(count / 1'000'000'000, INT_MAX));
  setting.it_value.tv_nsec = static_cast<long>(count % 1'000'000'000);
  if (timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr) == 0) {
    timer_set_for_ = deadline;
    return kForever;
  }
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(deadline - time).count();
  return static_cast<int>(std::min<std::int64_t>(milliseconds, INT_MAX));
}

bool Reactor::dispatch() noexcept {
  if (!has_events()) return false;
  const ErrnoKeeper keeper;
  deliver(std::exchange(events_, {}));
  return true;
}

}  // namespace sinew::detail
