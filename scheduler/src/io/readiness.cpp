#include <sinew/readiness.hpp>

#include "lock/bias.hpp"
#include "reactor/watch.hpp"

namespace sinew {
namespace {

static_assert(kReadable == POLLIN && kWritable == POLLOUT && POLLIN == EPOLLIN &&
              POLLOUT == EPOLLOUT && POLLPRI == EPOLLPRI);

detail::DescriptorHandle handle_for(int number) {
  if (number < 0) return {};
  detail::Watch& watch = detail::Watch::of(number);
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
  const detail::Hold hold(handle_);
  found_ = hold.number() < 0 ? short{POLLNVAL}
                             : detail::poll_now(hold.number(), static_cast<short>(events_));
  return found_ != 0;
}

Stirring::Stirring(int number, short events)
    : DescriptorWait(handle_for(number), detail::Role::observer, for_epoll(events)) {
  may_follow_number_ = true;
}

bool Stirring::attempt() { return std::exchange(stirred_, false) || is_closed(); }

bool Stirring::result() const noexcept { return !is_closed(); }

void forget_descriptor(int number) noexcept {
  detail::Watch* const watch = detail::Watch::find(number);
  if (watch == nullptr || !watch->is_in_use() || !detail::Watch::belong_to_this_process()) return;
  detail::ThisThread as_it_was{};
  {
    Wakeups wakeups;
    watch->retire(watch->generation(), wakeups);
    // C programs close descriptors in signal handlers, when the processor may be asleep or in the
    // middle of a switch. So the tasks are woken as by a plain thread, through its inbox.
    as_it_was = std::exchange(detail::this_thread(), detail::kPlainThread);
  }
  detail::this_thread() = as_it_was;
}

}  // namespace sinew
