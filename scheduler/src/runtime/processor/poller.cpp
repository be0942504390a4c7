// How a processor uses its reactor.
#include "core/core.hpp"
#include "reactor/watch.hpp"

namespace sinew::detail {
namespace {

/// How often a busy processor looks at its descriptors, when a look is a system call. That then
/// costs well under a hundredth, and finds enough events to be worth batching.
constexpr Duration kPollPeriod = std::chrono::microseconds(100);

}  // namespace

Reactor* Processor::need_reactor() noexcept {
  if (!reactor_) {
    reactor_ = Reactor::try_make(true);
    attention_.sleep_in(reactor_.get());
  }
  may_have_descriptors_ = reactor_ != nullptr;
  return reactor_.get();
}

void Processor::drop_reactor() noexcept {
  attention_.sleep_in(nullptr);
  reactor_.reset();
}

void Processor::replace_reactor() {
  Reactor::leak(std::exchange(reactor_, std::make_unique<Reactor>(false)));
  attention_.sleep_in(reactor_.get());
}

bool Processor::poll() noexcept {
  if (!reactor_) return false;
  reactor_->gather();
  return dispatch();
}

bool Processor::dispatch() noexcept {
  if (!reactor_) return false;
  const bool found = reactor_->dispatch();
  if (found || !reactor_->looks_for_free()) next_poll_ = steady_now() + kPollPeriod;
  return found;
}

void Processor::poll_if_due() noexcept {
  // A schedule that has to repeat cannot go by the clock.
  if (tended_at_ >= next_poll_ || reactor_->looks_for_free() || core_.must_repeat()) poll();
}

void Processor::hand_over_descriptors() noexcept {
  if (std::exchange(may_have_descriptors_, false)) Watch::evict_all(*reactor_->set());
}

void Processor::poll_as_visitor() noexcept {
  if (const Reactor* const reactor = attention_.reactor()) reactor->serve_as_visitor();
}

}  // namespace sinew::detail
