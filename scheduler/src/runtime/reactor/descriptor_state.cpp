#include "runtime/reactor/descriptor_state.hpp"

#include <algorithm>
#include <functional>
#include <sinew/cancel.hpp>
#include <sinew/sleep.hpp>

namespace sinew::detail {
namespace {

/// Events that epoll reports whether or not they were asked for.
constexpr std::uint32_t kAlwaysReported = EPOLLERR | EPOLLHUP;
/// Events that a read can stop short of: see `has_obstacle_`.
constexpr std::uint32_t kObstacles = kAlwaysReported | EPOLLRDHUP | EPOLLPRI;

/// A close sleeps for doubling times while a call is in progress. Most calls take microseconds, but
/// one on a file can take seconds.
constexpr Duration kFirstPause = std::chrono::microseconds(20);
constexpr Duration kLongestPause = std::chrono::milliseconds(50);

}  // namespace

std::uint32_t DescriptorState::open() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  start_generation(wakeups);
  in_use_.store(true, std::memory_order_relaxed);
  return generation_;
}

bool DescriptorState::retire(std::uint32_t generation, Wakeups& wakeups) noexcept {
  const Locked locked(lock_);
  if (generation != generation_) return false;
  start_generation(wakeups);
  in_use_.store(false, std::memory_order_relaxed);
  return true;
}

void DescriptorState::start_generation(Wakeups& wakeups) noexcept {
  generation_.store(generation_ + 1, std::memory_order_release);
  wake_all(wakeups);
  unregister([](const Registration& /*any*/) { return true; });
  has_obstacle_ = false;
  for (DirectionState& direction : directions_) {
    ++direction.edges;
    direction.turn = nullptr;
  }
}

void DescriptorState::await_calls() noexcept {
  const auto has_calls = [this] {
    const Locked locked(lock_);
    return calls_ > 0;
  };
  for (Duration pause = kFirstPause; has_calls(); pause = std::min(2 * pause, kLongestPause)) {
    const Shield shield;
    sleep_for(pause);
  }
}

bool DescriptorState::begin_use(std::uint32_t generation) noexcept {
  const Locked locked(lock_);
  if (generation != generation_) return false;
  ++calls_;
  return true;
}

void DescriptorState::end_use() noexcept {
  const Locked locked(lock_);
  --calls_;
}

DescriptorState::Verdict DescriptorState::begin(DescriptorWait& operation) noexcept {
  const Locked locked(lock_);
  if (operation.handle_.generation != generation_) return Verdict::closed;
  DirectionState& direction = direction_of(operation.role_);
  if (!direction.admits(operation)) return Verdict::wait;
  if (operation.trusts_edges_ && !direction.may_be_ready()) return Verdict::wait;
  if (operation.takes_turn_) direction.turn = &operation;
  operation.edges_ = direction.edges;
  ++calls_;
  return Verdict::call;
}

void DescriptorState::end(DescriptorWait& operation, bool done, Wakeups& wakeups) noexcept {
  const Locked locked(lock_);
  --calls_;
  if (operation.handle_.generation != generation_) return;
  DirectionState& direction = direction_of(operation.role_);
  if (direction.turn == &operation && !operation.keeps_turn_) direction.turn = nullptr;
  if (!done && operation.pausing_) return;
  const bool drained = !done || (operation.drained_ && !has_obstacle_);
  direction.drained_at = drained ? operation.edges_ : direction.edges - 1;
  if (direction.may_be_ready() && direction.turn == nullptr) wake_one(direction, wakeups);
}

bool DescriptorState::enlist(DescriptorWait& operation,
                             const std::shared_ptr<const PollSet>* set) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  operation.follow_number();
  if (operation.handle_.generation != generation_) return false;
  const DirectionState& direction = direction_of(operation.role_);
  // A regular file raises no events, and an operation that awaits only its turn at one needs none.
  const bool is_file = operation.handle_.kind == DescriptorKind::file;
  if (!operation.pausing_ && (direction.admits(operation) || !is_file)) {
    const bool may_call = direction.may_be_ready() && direction.admits(operation);
    if (may_call && operation.role_ != DescriptorRole::observer) return false;
    const int error = set != nullptr ? subscribe(operation, *set) : EMFILE;
    if (error == ENOENT || error == EBADF) {
      // The descriptor was closed without our knowledge. An operation that has not waited yet
      // refers to whichever descriptor has the number now.
      start_generation(wakeups);
      if (error == EBADF) operation.may_follow_number_ = false;
      return false;
    }
    if (error != 0) {
      operation.pausing_ = true;
      operation.trusts_edges_ = false;  // there will be none
    }
  }
  operation.may_follow_number_ = false;
  in_use_.store(true, std::memory_order_relaxed);
  operation.epoch_ = epoch_;
  queue_of(operation).push(operation, operation.was_first_);
  return true;
}

void DescriptorState::withdraw(DescriptorWait& operation) noexcept {
  const Locked locked(lock_);
  if (operation.epoch_ == epoch_) dequeue(operation);
}

void DescriptorState::abandon(DescriptorWait& operation) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  DirectionState& direction = direction_of(operation.role_);
  if (direction.turn == &operation) direction.turn = nullptr;
  if (direction.may_be_ready() && direction.turn == nullptr) wake_one(direction, wakeups);
}

void DescriptorState::notify(std::uint32_t events, Wakeups& wakeups) noexcept {
  const Locked locked(lock_);
  if ((events & kObstacles) != 0) has_obstacle_ = true;

  const WaitQueue& observers = direction_of(DescriptorRole::observer).waiters;
  for (QueuedOperation* next = observers.first(); next != nullptr;) {
    auto& observer = static_cast<DescriptorWait&>(*std::exchange(next, observers.after(*next)));
    if ((events & (observer.events_ | kAlwaysReported)) != 0) wake(observer, wakeups);
  }

  if ((events & (EPOLLOUT | kAlwaysReported)) != 0) {
    DirectionState& writers = direction_of(DescriptorRole::writer);
    ++writers.edges;
    if (writers.turn == nullptr) {
      wake_one(writers, wakeups);
    } else if (writers.turn->epoch_ == epoch_) {
      wake(*writers.turn, wakeups);
    }
  }

  if ((events & (EPOLLIN | kObstacles)) == 0) return;
  DirectionState& readers = direction_of(DescriptorRole::reader);
  ++readers.edges;
  wake_one(readers, wakeups);
}

void DescriptorState::dequeue(DescriptorWait& operation) noexcept {
  queue_of(operation).remove(operation);
  operation.epoch_ = 0;
}

bool DescriptorState::wake(DescriptorWait& operation, Wakeups& wakeups) noexcept {
  dequeue(operation);
  if (!operation.retry(wakeups)) return false;
  operation.woken_ = true;
  return true;
}

void DescriptorState::wake_one(DirectionState& direction, Wakeups& wakeups) noexcept {
  while (auto* const first = static_cast<DescriptorWait*>(direction.waiters.first())) {
    if (!wake(*first, wakeups)) continue;
    // It gets the turn now. Otherwise a running task that writes in a loop would always take it
    // first.
    if (first->takes_turn_) direction.turn = first;
    first->was_first_ = true;
    return;
  }
}

void DescriptorState::wake_all(Wakeups& wakeups) noexcept {
  for (const WaitQueue* const queue : queues()) {
    while (!queue->empty()) wake(static_cast<DescriptorWait&>(*queue->first()), wakeups);
  }
}

std::uint32_t DescriptorState::awaited_events() const noexcept {
  std::uint32_t events = 0;
  for (const DirectionState& direction : directions_) {
    // All readers await the same events, and so do all writers. Only observers differ.
    for (const QueuedOperation* each = direction.waiters.first(); each != nullptr;) {
      const auto& operation = static_cast<const DescriptorWait&>(*each);
      events |= operation.events_;
      each = operation.role_ == DescriptorRole::observer ? direction.waiters.after(*each) : nullptr;
    }
  }
  return events;
}

int DescriptorState::subscribe(const DescriptorWait& operation,
                               const std::shared_ptr<const PollSet>& set) noexcept {
  const auto is_own = [&](const Registration& each) { return each.address == set.get(); };
  const auto is_idle = [](const DirectionState& direction) { return direction.waiters.empty(); };
  // Leave the other poll sets while nobody relies on them, so that the descriptor follows its tasks
  // from processor to processor.
  if (!std::ranges::all_of(registrations_, is_own) && std::ranges::all_of(directions_, is_idle)) {
    unregister(std::not_fn(is_own));
  }

  const auto registration = std::ranges::find_if(registrations_, is_own);
  // An observer cannot tell whether it has missed an event, so it always has the kernel check
  // again.
  if (registration != registrations_.end() && operation.role_ != DescriptorRole::observer &&
      (operation.events_ & ~registration->events) == 0) {
    return 0;
  }
  const std::uint32_t events = operation.events_ | awaited_events();
  if (registration != registrations_.end()) {
    const int error = set->modify(number_, events);
    if (error == 0) registration->events = events;
    return error;
  }

  try {
    registrations_.push_back({.set = set, .address = set.get(), .events = events});
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  int error = set->add(number_, events);
  if (error == EEXIST) error = set->modify(number_, events);  // a duplicate kept it in the set
  if (error != 0) registrations_.pop_back();
  return error;
}

template <class Which>
bool DescriptorState::unregister(Which which) noexcept {
  return 0 < std::erase_if(registrations_, [&](const Registration& registration) {
           if (!which(registration)) return false;
           if (const auto set = registration.set.lock()) set->remove(number_);
           return true;
         });
}

void DescriptorState::evict(const PollSet& set) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (unregister([&](const Registration& each) { return each.address == &set; })) wake_all(wakeups);
}

/// For the child of a fork. The poll sets are the parent's, and the threads that were using this
/// state do not exist here.
void DescriptorState::reset_after_fork() noexcept {
  std::construct_at(&lock_);
  for (DirectionState& direction : directions_) std::construct_at(&direction);
  std::construct_at(&paused_);
  ++epoch_;
  calls_ = 0;
  registrations_.clear();
}

}  // namespace sinew::detail
