#include <sinew/readiness.hpp>

#include "runtime/reactor/descriptor_state.hpp"

namespace sinew {
namespace {

static_assert(kReadable == POLLIN && kWritable == POLLOUT && POLLIN == EPOLLIN &&
              POLLOUT == EPOLLOUT && POLLPRI == EPOLLPRI);

detail::DescriptorHandle handle_for(int number) {
  if (number < 0) return {};
  detail::DescriptorState& watch = detail::DescriptorState::of(number);
  return {.watch = &watch, .generation = watch.generation()};
}

std::uint32_t for_epoll(short events) noexcept { return static_cast<std::uint16_t>(events); }

}  // namespace

Ready::Ready(detail::DescriptorHandle handle, short events) noexcept
    : DescriptorWait(handle, detail::Role::observer, for_epoll(events)) {}

Ready::Ready(int number, short events) : Ready(handle_for(number), events) {
  may_follow_number_ = true;
}

bool Ready::attempt() {
  const detail::ErrnoKeeper keeper;
  follow_number();
  const detail::Hold hold(handle_);
  found_ = !hold.is_open() ? short{POLLNVAL}
                           : detail::poll_now(hold.number(), static_cast<short>(events_));
  return found_ != 0;
}

Stirring::Stirring(int number, short events)
    : DescriptorWait(handle_for(number), detail::Role::observer, for_epoll(events)) {
  may_follow_number_ = true;
}

bool Stirring::attempt() {
  follow_number();
  return std::exchange(stirred_, false) || handle_.is_closed();
}

bool Stirring::result() const noexcept { return !handle_.is_closed(); }

}  // namespace sinew
