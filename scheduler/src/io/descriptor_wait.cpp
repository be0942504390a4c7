// The steps that every operation on a descriptor takes. reactor/watch.hpp gives the rules.
#include <sinew/descriptor.hpp>
#include <sinew/task.hpp>

#include "processor/processor.hpp"
#include "reactor/watch.hpp"
#include "wait/thread_waiter.hpp"

namespace sinew {
namespace detail {

bool DescriptorWait::enlist() noexcept {
  constexpr int kMostDoublings = 7;
  Processor* const processor = this_processor();
  const Reactor* const reactor = processor != nullptr
                                     ? processor->need_reactor()
                                     : static_cast<ThreadWaiter&>(waiter()).need_reactor();
  if (!handle_.watch->enlist(*this, reactor != nullptr ? &reactor->set() : nullptr)) return false;
  if (pausing_) {
    set(later(now(), std::chrono::milliseconds(1 << pauses_)));
    if (pauses_ < kMostDoublings) ++pauses_;
  }
  return true;
}

void DescriptorWait::withdraw() noexcept {
  if (pausing_) clear();
  handle_.watch->withdraw(*this);
  pausing_ = false;
}

void DescriptorWait::abandon() noexcept {
  // Others may be parked behind it, relying on it to wake them.
  if (role_ != Role::observer && (stirred_ || keeps_turn_ || pauses_ > 0)) {
    handle_.watch->abandon(*this);
  }
  stirred_ = keeps_turn_ = false;
}

void DescriptorWait::ring(Wakeups& wakeups) noexcept {
  if (retry(wakeups)) stirred_ = true;
}

}  // namespace detail

using detail::Watch;

DescriptorOperation::DescriptorOperation(const Descriptor& descriptor, Direction direction) noexcept
    : DescriptorWait(descriptor.handle_,
                     direction == Direction::read ? detail::Role::reader : detail::Role::writer,
                     direction == Direction::read ? EPOLLIN | EPOLLRDHUP | EPOLLPRI : EPOLLOUT) {}

bool DescriptorOperation::attempt() {
  detail::Processor* const processor = detail::this_processor();
  if (processor != nullptr && processor->spend_io_turn()) yield();

  error_ = 0;
  stirred_ = pausing_ = ran_dry_ = false;
  const auto verdict =
      handle_.watch != nullptr ? handle_.watch->begin(*this) : Watch::Verdict::closed;
  if (verdict == Watch::Verdict::wait) return false;
  if (verdict == Watch::Verdict::closed) {
    error_ = EBADF;
    return true;
  }

  const detail::ErrnoKeeper keeper;
  Wakeups wakeups;
  try {
    const bool done = perform(handle_.watch->number());
    end_call(done, wakeups);
    return done;
  } catch (...) {
    end_call(true, wakeups);
    throw;
  }
}

void DescriptorOperation::end_call(bool done, Wakeups& wakeups) noexcept {
  const auto if_done = ran_dry_ ? Watch::Outcome::ran_dry : Watch::Outcome::may_be_ready;
  const auto if_not = pausing_ ? Watch::Outcome::paused : Watch::Outcome::refused;
  handle_.watch->end(*this, done ? if_done : if_not, wakeups);
}

bool DescriptorOperation::failed(int error) noexcept {
  if (error == EINTR) return pause();
  if (error == EAGAIN) return false;
  error_ = error;
  return true;
}

bool DescriptorOperation::pause() noexcept {
  pausing_ = true;
  return false;
}

void DescriptorOperation::throw_error(const char* action) const {
  if (handle_.watch == nullptr || (error_ == EBADF && is_closed())) {
    detail::cannot(error_, action, " a closed descriptor");
  }
  detail::cannot(error_, action, " descriptor ", std::to_string(handle_.watch->number()));
}

bool detail::DescriptorWait::is_closed() const noexcept {
  return handle_.watch == nullptr || handle_.watch->generation() != handle_.generation;
}

}  // namespace sinew
