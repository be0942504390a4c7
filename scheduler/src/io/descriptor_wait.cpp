// The steps that every operation on a descriptor takes. runtime/reactor/descriptor_state.hpp gives
// the rules.
#include <sinew/descriptor.hpp>
#include <sinew/task.hpp>

#include "runtime/processor/processor.hpp"
#include "runtime/reactor/descriptor_state.hpp"
#include "runtime/wait/thread_waiter.hpp"

namespace sinew {
namespace detail {

namespace {
/// Enlisting makes a system call under the watch's lock, and signal handlers run as calls return.
/// One that closes this very descriptor clears this, and leaves the rest to the code that it has
/// interrupted.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local std::atomic<DescriptorState*> enlisting_on{nullptr};

/// Has sinew::hook pass the caller's calls straight on.
class Unhooked {
 public:
  Unhooked() noexcept {
    if (task_ != nullptr) ++task_->must_block;
  }
  Unhooked(const Unhooked&) = delete;
  Unhooked& operator=(const Unhooked&) = delete;
  ~Unhooked() {
    if (task_ != nullptr) --task_->must_block;
  }

 private:
  TaskRecord* task_ = this_processor() != nullptr ? as_task(this_waiter()) : nullptr;
};

}  // namespace

bool DescriptorHandle::is_closed() const noexcept {
  return watch == nullptr || watch->generation() != generation;
}

void DescriptorWait::follow_number() noexcept {
  if (may_follow_number_ && handle_.watch != nullptr)
    handle_.generation = handle_.watch->generation();
}

bool DescriptorWait::enlist() noexcept {
  constexpr int kMostDoublings = 7;
  Processor* const processor = this_processor();
  const Reactor* const reactor = processor != nullptr
                                     ? processor->poller.need_reactor()
                                     : static_cast<ThreadWaiter&>(waiter()).need_reactor();
  enlisting_on.store(handle_.watch, std::memory_order_relaxed);
  const bool listed = handle_.watch->enlist(*this, reactor != nullptr ? &reactor->set() : nullptr);
  const bool was_closed = enlisting_on.load(std::memory_order_relaxed) == nullptr;
  enlisting_on.store(nullptr, std::memory_order_relaxed);
  if (was_closed) forget_descriptor(handle_.watch->number());
  if (!listed) return false;
  if (pausing_) {
    set_timer(later(now(), std::chrono::milliseconds(1 << pauses_)));
    if (pauses_ < kMostDoublings) ++pauses_;
  }
  return true;
}

void DescriptorWait::withdraw() noexcept {
  if (pausing_) clear_timer();
  handle_.watch->withdraw(*this);
  pausing_ = false;
}

void DescriptorWait::abandon() noexcept {
  // Others may be parked behind it, relying on it to wake them.
  if (role_ != Role::observer && (stirred_ || keeps_turn_ || pausing_ || pauses_ > 0)) {
    handle_.watch->abandon(*this);
  }
  stirred_ = keeps_turn_ = pausing_ = was_first_ = false;
}

Awaited DescriptorWait::awaited() const noexcept {
  constexpr std::array kActions{"to read from descriptor", "to write to descriptor",
                                "for descriptor"};
  return {.action = kActions[static_cast<std::size_t>(role_)], .number = handle_.watch->number()};
}

void DescriptorWait::fire(Wakeups& wakeups) noexcept {
  if (retry(wakeups)) stirred_ = true;
}

}  // namespace detail

using detail::DescriptorState;

void forget_descriptor(int number) noexcept {
  DescriptorState* const watch = DescriptorState::find(number);
  if (watch == nullptr || !watch->is_in_use() || !DescriptorState::belong_to_this_process()) return;
  if (detail::enlisting_on.load(std::memory_order_relaxed) == watch) {
    return detail::enlisting_on.store(nullptr, std::memory_order_relaxed);
  }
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

DescriptorOperation::DescriptorOperation(const Descriptor& descriptor, Direction direction) noexcept
    : DescriptorWait(descriptor.handle_,
                     direction == Direction::read ? detail::Role::reader : detail::Role::writer,
                     direction == Direction::read ? EPOLLIN | EPOLLRDHUP | EPOLLPRI : EPOLLOUT) {}

bool DescriptorOperation::attempt() {
  detail::Processor* const processor = detail::this_processor();
  if (processor != nullptr && processor->poller.spend_io_budget(processor->queue.switches())) {
    // A writer leaves cancellation to its wait, which lets it through: see begin_send().
    role_ == detail::Role::writer ? detail::give_way() : yield();
  }

  error_ = 0;
  stirred_ = pausing_ = ran_dry_ = false;
  const auto verdict =
      handle_.watch != nullptr ? handle_.watch->begin(*this) : DescriptorState::Verdict::closed;
  if (verdict == DescriptorState::Verdict::wait) return false;
  if (verdict == DescriptorState::Verdict::closed) {
    error_ = EBADF;
    return true;
  }

  const detail::ErrnoKeeper keeper;
  Wakeups wakeups;
  const detail::Unhooked unhooked;
  try {
    const bool done = perform(handle_.watch->number());
    handle_.watch->end(*this, done, wakeups);
    return done;
  } catch (...) {
    handle_.watch->end(*this, true, wakeups);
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
  if (handle_.watch == nullptr || (error_ == EBADF && handle_.is_closed())) {
    detail::cannot(error_, action, " a closed descriptor");
  }
  detail::cannot(error_, action, " descriptor ", std::to_string(handle_.watch->number()));
}

}  // namespace sinew
