#include "runtime/processor/poller.hpp"

#include "runtime/reactor/descriptor_state.hpp"

namespace sinew::detail {
namespace {

/// How often a busy processor looks at its descriptors, when a look is a system call. That then
/// costs well under a hundredth of its time.
constexpr Duration kPollPeriod = std::chrono::microseconds(100);

}  // namespace

void Poller::set_reactor(std::unique_ptr<Reactor> reactor) noexcept {
  flags_.sleep_in(reactor.get());
  reactor_ = std::move(reactor);
}

Reactor* Poller::need_reactor() noexcept {
  if (!reactor_) set_reactor(Reactor::try_make(true));
  may_have_descriptors_ = reactor_ != nullptr;
  return reactor_.get();
}

void Poller::replace_reactor() {
  auto fresh = std::make_unique<Reactor>(false);
  if (reactor_) Reactor::leak(std::move(reactor_));
  set_reactor(std::move(fresh));
}

bool Poller::poll() noexcept {
  if (reactor_) reactor_->gather();
  return dispatch();
}

bool Poller::dispatch() noexcept {
  if (!reactor_) return false;
  const bool found = reactor_->dispatch();
  if (found || !reactor_->looks_for_free()) next_poll_ = steady_now() + kPollPeriod;
  return found;
}

void Poller::hand_over_descriptors() noexcept {
  if (std::exchange(may_have_descriptors_, false)) DescriptorState::evict_all(*reactor_->set());
}

}  // namespace sinew::detail
