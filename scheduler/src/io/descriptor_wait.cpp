// The steps that every operation on a descriptor takes. runtime/reactor/descriptor_state.hpp gives
// the rules.
#include <sinew/coro/thread_local.hpp>
#include <sinew/descriptor.hpp>
#include <sinew/task.hpp>

#include "runtime/processor/processor.hpp"
#include "runtime/reactor/descriptor_state.hpp"
#include "runtime/wait/thread_waiter.hpp"

namespace sinew {
namespace detail {

namespace {
/// The descriptor state on which this thread is enlisting. Enlisting makes a system call under that
/// state's lock, and signal handlers run as calls return. A handler that closes this very
/// descriptor cannot take the lock, so it clears this variable, and the interrupted code finishes
/// the job.
SINEW_THREAD_LOCAL(enlisting_on, std::atomic<DescriptorState*>);

}  // namespace

void DescriptorWait::follow_number() noexcept {
  if (may_follow_number_ && handle_.state != nullptr)
    handle_.generation = handle_.state->generation();
}

bool DescriptorWait::enlist() noexcept {
  /// From 1 ms to 128 ms: a lasting obstacle costs little, and its end is still noticed soon.
  constexpr int kMostDoublings = 7;
  Processor* const processor = this_processor();
  const Reactor* const reactor = processor != nullptr
                                     ? processor->poller.need_reactor()
                                     : static_cast<ThreadWaiter&>(waiter()).need_reactor();
  enlisting_on.value.store(handle_.state, std::memory_order_relaxed);
  const bool listed = handle_.state->enlist(*this, reactor != nullptr ? &reactor->set() : nullptr);
  const bool was_closed = enlisting_on.value.load(std::memory_order_relaxed) == nullptr;
  enlisting_on.value.store(nullptr, std::memory_order_relaxed);
  if (was_closed) forget_descriptor(handle_.state->number());
  if (!listed) return false;
  if (pausing_) {
    set_timer(later(now(), std::chrono::milliseconds(1 << pauses_)));
    if (pauses_ < kMostDoublings) ++pauses_;
  }
  return true;
}

void DescriptorWait::withdraw() noexcept {
  if (pausing_) clear_timer();
  handle_.state->withdraw(*this);
  pausing_ = false;
}

void DescriptorWait::abandon() noexcept {
  // Other operations may be queued behind this one, and rely on it to wake them.
  if (role_ != DescriptorRole::observer && (woken_ || keeps_turn_ || pausing_ || pauses_ > 0)) {
    handle_.state->abandon(*this);
  }
  woken_ = keeps_turn_ = pausing_ = was_first_ = false;
}

Awaited DescriptorWait::awaited() const noexcept {
  constexpr std::array kActions{"to read from descriptor", "to write to descriptor",
                                "for descriptor"};
  return {.action = kActions[static_cast<std::size_t>(role_)], .number = handle_.state->number()};
}

void DescriptorWait::fire(Wakeups& wakeups) noexcept {
  if (retry(wakeups)) woken_ = true;
}

}  // namespace detail

using detail::DescriptorState;

void forget_descriptor(int number) noexcept {
  DescriptorState* const state = DescriptorState::find(number);
  if (state == nullptr || !state->is_in_use() || !DescriptorState::belong_to_this_process()) return;
  if (detail::enlisting_on.value.load(std::memory_order_relaxed) == state) {
    return detail::enlisting_on.value.store(nullptr, std::memory_order_relaxed);
  }
  detail::ThisThread saved{};
  {
    Wakeups wakeups;
    state->retire(state->generation(), wakeups);
    // C programs close descriptors in signal handlers, when the processor may be asleep or in the
    // middle of a switch. So the tasks are woken as a plain thread would wake them, through a
    // processor's inbox.
    saved = std::exchange(detail::this_thread(), detail::kPlainThread);
  }
  detail::this_thread() = saved;
}

DescriptorOperation::DescriptorOperation(const Descriptor& descriptor, Direction direction) noexcept
    : DescriptorWait(descriptor.handle_,
                     direction == Direction::read ? detail::DescriptorRole::reader
                                                  : detail::DescriptorRole::writer,
                     direction == Direction::read ? EPOLLIN | EPOLLRDHUP | EPOLLPRI : EPOLLOUT) {}

bool DescriptorOperation::attempt() {
  detail::Processor* const processor = detail::this_processor();
  if (processor != nullptr && processor->poller.spend_io_budget(processor->queue.switches())) {
    // A writer yields without checking for cancellation, because a cancelled task may still write
    // what needs no waiting: see begin_send().
    role_ == detail::DescriptorRole::writer ? detail::give_way() : yield();
  }

  error_ = 0;
  woken_ = pausing_ = drained_ = at_end_of_stream_ = false;
  const auto verdict =
      handle_.state != nullptr ? handle_.state->begin(*this) : DescriptorState::Verdict::closed;
  if (verdict == DescriptorState::Verdict::wait) return false;
  if (verdict == DescriptorState::Verdict::closed) {
    error_ = EBADF;
    return true;
  }

  const detail::ErrnoKeeper keeper;
  Wakeups wakeups;
  // While the call lasts, sinew::hook must pass system calls straight to the C library.
  detail::TaskRecord* const task = detail::as_task(detail::this_waiter());
  if (task != nullptr) ++task->must_block;
  const auto end_call = [&](bool done) {
    if (task != nullptr) --task->must_block;
    handle_.state->end(*this, done, wakeups);
    return done;
  };
  try {
    return end_call(perform(handle_.state->number()));
  } catch (...) {
    end_call(true);
    throw;
  }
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
  if (handle_.state == nullptr || (error_ == EBADF && handle_.is_closed())) {
    detail::cannot(error_, action, " a closed descriptor");
  }
  detail::cannot(error_, action, " descriptor ", std::to_string(handle_.state->number()));
}

}  // namespace sinew
