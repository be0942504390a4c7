#include "runtime/processor/poller.hpp"

#include "runtime/reactor/descriptor_state.hpp"

namespace sinew::detail {
namespace {

/// A busy processor that has found no event polls again when it has worked for this many times as
/// long as the poll took. Where system calls are cheap, that is at each maintenance.
constexpr int kWorkPerPoll = 64;
/// The longest wait between polls. It also follows a poll that found events, so that under load
/// they come in batches.
constexpr Duration kPollPeriod = std::chrono::microseconds(100);

}  // namespace

void Poller::set_reactor(std::unique_ptr<Reactor> reactor) noexcept {
  flags_.sleep_in(reactor.get());
  reactor_ = std::move(reactor);
}

Reactor* Poller::need_reactor() noexcept {
  if (!reactor_) set_reactor(Reactor::try_make());
  may_have_descriptors_ = reactor_ != nullptr;
  descriptor_waits_.add(1);
  return reactor_.get();
}

void Poller::replace_reactor() {
  auto fresh = std::make_unique<Reactor>();
  if (reactor_) Reactor::leak(std::move(reactor_));
  set_reactor(std::move(fresh));
}

bool Poller::poll() noexcept {
  if (!reactor_) return false;
  const TimePoint start = steady_now();
  reactor_->gather();
  if (dispatch()) return true;
  const TimePoint end = steady_now();
  next_poll_ = end + std::min(kWorkPerPoll * (end - start), kPollPeriod);
  return false;
}

bool Poller::dispatch() noexcept {
  if (!reactor_ || !reactor_->dispatch()) return false;
  next_poll_ = steady_now() + kPollPeriod;
  return true;
}

void Poller::hand_over_descriptors() noexcept {
  if (std::exchange(may_have_descriptors_, false)) DescriptorState::evict_all(*reactor_->set());
}

}  // namespace sinew::detail
