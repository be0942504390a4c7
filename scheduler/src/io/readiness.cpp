// Operations that await a descriptor's readiness and make no transfer: the observers of
// runtime/reactor/descriptor_state.hpp.
#include <sinew/readiness.hpp>

#include "runtime/reactor/descriptor_state.hpp"

namespace sinew {
namespace {

static_assert(kReadable == POLLIN && kWritable == POLLOUT && POLLIN == EPOLLIN &&
              POLLOUT == EPOLLOUT && POLLPRI == EPOLLPRI);

detail::DescriptorHandle handle_for(int number) {
  if (number < 0) return {};
  detail::DescriptorState& state = detail::DescriptorState::of(number);
  return {.state = &state, .generation = state.generation()};
}

std::uint32_t for_epoll(short events) noexcept { return static_cast<std::uint16_t>(events); }

}  // namespace

Ready::Ready(detail::DescriptorHandle handle, short events) noexcept
    : DescriptorWait(handle, detail::DescriptorRole::observer, for_epoll(events)) {}

Ready::Ready(int number, short events) : Ready(handle_for(number), events) {
  may_follow_number_ = true;
}

bool Ready::attempt() {
  const detail::ErrnoKeeper keeper;
  follow_number();
  const detail::KeepOpen keep_open(handle_);
  found_ = !keep_open.is_open() ? short{POLLNVAL}
                                : detail::poll_now(keep_open.number(), static_cast<short>(events_));
  return found_ != 0;
}

MaybeReady::MaybeReady(int number, short events)
    : DescriptorWait(handle_for(number), detail::DescriptorRole::observer, for_epoll(events)) {
  may_follow_number_ = true;
}

bool MaybeReady::attempt() {
  follow_number();
  return std::exchange(woken_, false) || handle_.is_closed();
}

bool MaybeReady::result() const noexcept { return !handle_.is_closed(); }

}  // namespace sinew
