#include "runtime/reactor/descriptor_state.hpp"

#include <algorithm>
#include <functional>
#include <sinew/cancel.hpp>
#include <sinew/sleep.hpp>

namespace sinew::detail {
namespace {

constexpr std::uint32_t kAlwaysReported = EPOLLERR | EPOLLHUP;
constexpr std::uint32_t kObstacles = kAlwaysReported | EPOLLRDHUP | EPOLLPRI;

/// Of a close that meets a call. Most calls take microseconds, but a file's can take seconds.
constexpr Duration kFirstPause = std::chrono::microseconds(20);
constexpr Duration kLongestPause = std::chrono::milliseconds(50);

}  // namespace

std::uint32_t DescriptorState::open() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  start_afresh(wakeups);
  in_use_.store(true, std::memory_order_relaxed);
  return generation_;
}

bool DescriptorState::retire(std::uint32_t generation, Wakeups& wakeups) noexcept {
  const Locked locked(lock_);
  if (generation != generation_) return false;
  start_afresh(wakeups);
  in_use_.store(false, std::memory_order_relaxed);
  return true;
}

void DescriptorState::start_afresh(Wakeups& wakeups) noexcept {
  generation_.store(generation_ + 1, std::memory_order_release);
  stir_all(wakeups);
  leave_homes([](const Home& /*any*/) { return true; });
  has_obstacle_ = false;
  for (Lane& lane : lanes_) {
    ++lane.edges;
    lane.turn = nullptr;
  }
}

void DescriptorState::await_users() noexcept {
  const auto has_users = [this] {
    const Locked locked(lock_);
    return users_ > 0;
  };
  for (Duration pause = kFirstPause; has_users(); pause = std::min(2 * pause, kLongestPause)) {
    const Shield shield;
    sleep_for(pause);
  }
}

bool DescriptorState::begin_use(std::uint32_t generation) noexcept {
  const Locked locked(lock_);
  if (generation != generation_) return false;
  ++users_;
  return true;
}

void DescriptorState::end_use() noexcept {
  const Locked locked(lock_);
  --users_;
}

DescriptorState::Verdict DescriptorState::begin(DescriptorWait& operation) noexcept {
  const Locked locked(lock_);
  if (operation.handle_.generation != generation_) return Verdict::closed;
  Lane& lane = lane_of(operation.role_);
  if (!lane.admits(operation)) return Verdict::wait;
  if (operation.trusts_edges_ && !lane.may_be_ready()) return Verdict::wait;
  if (operation.takes_turn_) lane.turn = &operation;
  operation.edges_ = lane.edges;
  ++users_;
  return Verdict::call;
}

void DescriptorState::end(DescriptorWait& operation, bool done, Wakeups& wakeups) noexcept {
  const Locked locked(lock_);
  --users_;
  if (operation.handle_.generation != generation_) return;
  Lane& lane = lane_of(operation.role_);
  if (lane.turn == &operation && !operation.keeps_turn_) lane.turn = nullptr;
  if (!done && operation.pausing_) return;
  const bool drained = !done || (operation.ran_dry_ && !has_obstacle_);
  lane.drained_at = drained ? operation.edges_ : lane.edges - 1;
  if (lane.may_be_ready() && lane.turn == nullptr) stir_one(lane, wakeups);
}

bool DescriptorState::enlist(DescriptorWait& operation,
                             const std::shared_ptr<const PollSet>* set) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  operation.follow_number();
  if (operation.handle_.generation != generation_) return false;
  const Lane& lane = lane_of(operation.role_);
  // A file has no events, and one who awaits only its turn at a file needs none.
  const bool is_file = operation.handle_.kind == DescriptorKind::file;
  if (!operation.pausing_ && (lane.admits(operation) || !is_file)) {
    if (operation.role_ != Role::observer && lane.may_be_ready() && lane.admits(operation)) {
      return false;
    }
    const int error = set != nullptr ? subscribe(operation, *set) : EMFILE;
    if (error == ENOENT || error == EBADF) {
      // It was closed without our knowledge. A newcomer means whatever has the number now.
      start_afresh(wakeups);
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
  if (operation.epoch_ == epoch_) unlist(operation);
}

void DescriptorState::abandon(DescriptorWait& operation) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  Lane& lane = lane_of(operation.role_);
  if (lane.turn == &operation) lane.turn = nullptr;
  if (lane.may_be_ready() && lane.turn == nullptr) stir_one(lane, wakeups);
}

void DescriptorState::notify(std::uint32_t events, Wakeups& wakeups) noexcept {
  const Locked locked(lock_);
  if ((events & kObstacles) != 0) has_obstacle_ = true;

  const WaitQueue& observers = lane_of(Role::observer).waiters;
  for (QueuedOperation* next = observers.first(); next != nullptr;) {
    auto& observer = static_cast<DescriptorWait&>(*std::exchange(next, observers.after(*next)));
    if ((events & (observer.events_ | kAlwaysReported)) != 0) stir(observer, wakeups);
  }

  if ((events & (EPOLLOUT | kAlwaysReported)) != 0) {
    Lane& writers = lane_of(Role::writer);
    ++writers.edges;
    if (writers.turn == nullptr) {
      stir_one(writers, wakeups);
    } else if (writers.turn->epoch_ == epoch_) {
      stir(*writers.turn, wakeups);
    }
  }

  if ((events & (EPOLLIN | kObstacles)) == 0) return;
  Lane& readers = lane_of(Role::reader);
  ++readers.edges;
  stir_one(readers, wakeups);
}

void DescriptorState::unlist(DescriptorWait& operation) noexcept {
  queue_of(operation).remove(operation);
  operation.epoch_ = 0;
}

/// Returns false if its wait had ended already.
bool DescriptorState::stir(DescriptorWait& operation, Wakeups& wakeups) noexcept {
  unlist(operation);
  if (!operation.retry(wakeups)) return false;
  operation.stirred_ = true;
  return true;
}

void DescriptorState::stir_one(Lane& lane, Wakeups& wakeups) noexcept {
  while (auto* const first = static_cast<DescriptorWait*>(lane.waiters.first())) {
    if (!stir(*first, wakeups)) continue;
    // Or a running task that writes again and again would always be there before it.
    if (first->takes_turn_) lane.turn = first;
    first->was_first_ = true;
    return;
  }
}

void DescriptorState::stir_all(Wakeups& wakeups) noexcept {
  for (const WaitQueue* const queue : queues()) {
    while (!queue->empty()) stir(static_cast<DescriptorWait&>(*queue->first()), wakeups);
  }
}

std::uint32_t DescriptorState::awaited_events() const noexcept {
  std::uint32_t events = 0;
  for (const Lane& lane : lanes_) {
    // All readers await the same events, and so do all writers. Only observers differ.
    for (const QueuedOperation* each = lane.waiters.first(); each != nullptr;) {
      const auto& operation = static_cast<const DescriptorWait&>(*each);
      events |= operation.events_;
      each = operation.role_ == Role::observer ? lane.waiters.after(*each) : nullptr;
    }
  }
  return events;
}

/// Gives 0 or an error number.
int DescriptorState::subscribe(const DescriptorWait& operation,
                               const std::shared_ptr<const PollSet>& set) noexcept {
  const auto is_own = [&](const Home& home) { return home.address == set.get(); };
  const auto is_idle = [](const Lane& lane) { return lane.waiters.empty(); };
  // The descriptor follows its tasks from processor to processor.
  if (!std::ranges::all_of(homes_, is_own) && std::ranges::all_of(lanes_, is_idle)) {
    leave_homes(std::not_fn(is_own));
  }

  const auto home = std::ranges::find_if(homes_, is_own);
  // An observer cannot tell whether it has missed an event, so it has the kernel look again.
  if (home != homes_.end() && operation.role_ != Role::observer &&
      (operation.events_ & ~home->events) == 0) {
    return 0;
  }
  const std::uint32_t events = operation.events_ | awaited_events();
  if (home != homes_.end()) {
    const int error = set->modify(number_, events);
    if (error == 0) home->events = events;
    return error;
  }

  try {
    homes_.push_back({.set = set, .address = set.get(), .events = events});
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  int error = set->add(number_, events);
  if (error == EEXIST) error = set->modify(number_, events);  // a duplicate kept it in the set
  if (error != 0) homes_.pop_back();
  return error;
}

template <class Which>
bool DescriptorState::leave_homes(Which which) noexcept {
  return 0 < std::erase_if(homes_, [&](const Home& home) {
           if (!which(home)) return false;
           if (const auto set = home.set.lock()) set->remove(number_);
           return true;
         });
}

void DescriptorState::evict(const PollSet& set) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (leave_homes([&](const Home& home) { return home.address == &set; })) stir_all(wakeups);
}

/// The poll sets are the parent's, and the threads that were using this have gone.
void DescriptorState::reset_after_fork() noexcept {
  std::construct_at(&lock_);
  for (Lane& lane : lanes_) std::construct_at(&lane);
  std::construct_at(&paused_);
  ++epoch_;
  users_ = 0;
  homes_.clear();
}

}  // namespace sinew::detail
