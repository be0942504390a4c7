#include "runtime/reactor/reactor.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <climits>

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

Reactor::Reactor(bool wants_ring)
    : set_(std::make_shared<const PollSet>()),
      doorbell_(or_cannot(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")),
      wants_ring_(wants_ring) {
  if (const int error = set_->add(doorbell_.get(), EPOLLIN)) cannot(error, "poll an eventfd");
}

std::unique_ptr<Reactor> Reactor::try_make(bool wants_ring) noexcept {
  const ErrnoKeeper keeper;
  try {
    return std::make_unique<Reactor>(wants_ring);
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

Uring* Reactor::ring() noexcept {
  if (ring_ && ring_->is_broken()) {
    ring_.reset();
    wants_ring_ = false;
  } else if (!ring_ && wants_ring_) {
    ring_ = Uring::make(set_->number());
    wants_ring_ = ring_ != nullptr;
  }
  return ring_.get();
}

void Reactor::take_events(int milliseconds) noexcept {
  const std::span<epoll_event> taken = set_->take(room_, milliseconds);
  const auto own = std::ranges::remove_if(taken, [this](const epoll_event& event) {
    return event.data.fd == doorbell_.get() || event.data.fd == timer_.get();
  });
  events_ = taken.first(taken.size() - own.size());
}

void Reactor::gather() noexcept {
  if (has_events() || (looks_for_free() && ring_->is_silent())) return;
  const ErrnoKeeper keeper;
  take_events(0);
  // The io_uring listens only once the set is empty. While events keep coming, each would cost a
  // completion there too.
  if (!has_events() && ring() != nullptr) ring_->listen();
}

void Reactor::gather(TimePoint deadline) noexcept {
  if (has_events()) return;
  const ErrnoKeeper keeper;
  if (ring() == nullptr || !ring_->can_sleep()) return take_events(set_timer(deadline));
  ring_->listen();
  if (ring_->is_listening()) ring_->sleep(deadline);
  if (!ring_->is_listening()) take_events(0);
}

/// Sets the timerfd, and returns the timeout for epoll_wait(). That timeout counts whole
/// milliseconds, so it is relied on only if there is no timerfd.
int Reactor::set_timer(TimePoint deadline) noexcept {
  constexpr int kForever = -1;
  const bool timed = deadline != TimePoint::max();
  const Duration left = timed ? deadline - steady_now() : Duration::max();
  if (left <= Duration::zero()) return 0;
  if (deadline == timer_set_for_) return kForever;

  if (timer_.get() < 0) {
    UniqueFd made(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
    if (made.get() >= 0 && set_->add(made.get(), EPOLLIN) == 0) timer_ = std::move(made);
  }
  itimerspec setting{};
  if (timed) {
    const std::int64_t count = deadline.time_since_epoch().count();
    setting.it_value.tv_sec =
        static_cast<int>(std::min<std::int64_t>(count / 1'000'000'000, INT_MAX));
    setting.it_value.tv_nsec = static_cast<long>(count % 1'000'000'000);
  }
  if (timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr) == 0) {
    timer_set_for_ = deadline;
    return kForever;
  }
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(left).count();
  return static_cast<int>(std::min<std::int64_t>(milliseconds, INT_MAX));
}

bool Reactor::dispatch() noexcept {
  if (!has_events()) return false;
  const ErrnoKeeper keeper;
  deliver(std::exchange(events_, {}));
  return true;
}

}  // namespace sinew::detail
