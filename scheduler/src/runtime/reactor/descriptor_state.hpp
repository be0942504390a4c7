// All that Sinew knows about one descriptor number: who waits for it, and which reactors listen.
//
// The kernel never keeps a task's buffer. An operation makes a non-blocking call, and parks if that
// gives EAGAIN; an event only tells it to try again. So an event too many does no harm, and the
// rules are about never having one too few:
//
//   - Whoever is listed has the descriptor in its own processor's or thread's poll set, or else
//     has set an alarm. Joining a set, or asking it for more, raises an event if one is due.
//   - Each lane counts its events. A call that drains the descriptor records the count from before
//     it, and an operation parks only while the count still equals that record.
//   - An event wakes one operation in a lane. Unless that one drains the descriptor, it wakes the
//     next when it has made its call or lost its wait.
//
// Closing advances the generation, which fails every present and later operation of the old one,
// and waits for calls in progress. So no call can reach a descriptor that reuses the number.
//
// Watches are never freed, so a late event finds one. `lock_` guards all but the two atomics, and
// is taken before a waiter's.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <sinew/detail/descriptor_wait.hpp>
#include <vector>

#include "runtime/reactor/poll_set.hpp"

namespace sinew::detail {

class alignas(64) DescriptorState {
 public:
  enum class Verdict : std::uint8_t { call, wait, closed };

  /// For a number that is not negative. watch_table.cpp.
  static DescriptorState& of(int number);
  static DescriptorState* find(int number) noexcept;
  /// Makes whoever relies on `set` enlist again, elsewhere.
  static void evict_all(const PollSet& set) noexcept;
  [[nodiscard]] static bool any_is_awaited() noexcept;
  /// False in the child of a vfork(), whose closes mean nothing to the watches that it shares.
  static bool belong_to_this_process() noexcept;

  [[nodiscard]] int number() const noexcept { return number_; }
  [[nodiscard]] std::uint32_t generation() const noexcept { return generation_; }
  /// It has an owner, or has been awaited, since it was last retired.
  [[nodiscard]] bool is_in_use() const noexcept { return in_use_; }

  /// For a new owner. Returns its generation.
  std::uint32_t open() noexcept;
  /// Ends that generation. Returns false if it had ended; otherwise call await_users() and close.
  bool retire(std::uint32_t generation, Wakeups& wakeups) noexcept;
  void await_users() noexcept;

  /// Around a call that does not wait for events. See Hold.
  [[nodiscard]] bool begin_use(std::uint32_t generation) noexcept;
  void end_use() noexcept;

  /// Around a reader's or a writer's call: end() follows Verdict::call.
  Verdict begin(DescriptorWait& operation) noexcept;
  void end(DescriptorWait& operation, bool done, Wakeups& wakeups) noexcept;

  /// `set` is the caller's own, or null if it can have none.
  bool enlist(DescriptorWait& operation, const std::shared_ptr<const PollSet>* set) noexcept;
  void withdraw(DescriptorWait& operation) noexcept;
  void abandon(DescriptorWait& operation) noexcept;

  /// Wakes the operations that an event of epoll concerns.
  void notify(std::uint32_t events, Wakeups& wakeups) noexcept;

 private:
  friend class DescriptorTable;

  struct Lane {
    WaitQueue waiters;
    std::uint32_t edges = 1;
    std::uint32_t drained_at = 0;
    DescriptorWait* turn = nullptr;  // the only one that may call, if there is one

    [[nodiscard]] bool may_be_ready() const noexcept { return edges != drained_at; }
    [[nodiscard]] bool admits(const DescriptorWait& operation) const noexcept {
      return turn == nullptr || turn == &operation;
    }
  };

  /// A poll set that has the descriptor.
  struct Home {
    std::weak_ptr<const PollSet> set;
    const PollSet* address;  // no other set can have it while `set` keeps the memory
    std::uint32_t events;
  };

  Lane& lane_of(Role role) noexcept { return lanes_[static_cast<std::size_t>(role)]; }
  WaitQueue& queue_of(const DescriptorWait& operation) noexcept {
    return operation.pausing_ ? paused_ : lane_of(operation.role_).waiters;
  }
  [[nodiscard]] auto queues() const noexcept SINEW_REQUIRES(lock_) {
    return std::array{&lanes_[0].waiters, &lanes_[1].waiters, &lanes_[2].waiters, &paused_};
  }
  void unlist(DescriptorWait& operation) noexcept;
  bool stir(DescriptorWait& operation, Wakeups& wakeups) noexcept;
  void stir_one(Lane& lane, Wakeups& wakeups) noexcept;
  void stir_all(Wakeups& wakeups) noexcept;
  void start_afresh(Wakeups& wakeups) noexcept;

  int subscribe(const DescriptorWait& operation,
                const std::shared_ptr<const PollSet>& set) noexcept;
  [[nodiscard]] std::uint32_t awaited_events() const noexcept;
  template <class Which>
  bool leave_homes(Which which) noexcept;
  void evict(const PollSet& set) noexcept;
  void reset_after_fork() noexcept;

  Lock lock_;
  std::atomic<std::uint32_t> generation_{0};
  std::uint32_t users_ = 0;
  std::uint32_t epoch_ = 1;  // advances in the child of a fork, whose lists start empty
  int number_ = -1;
  std::atomic<bool> in_use_{false};
  /// A read can stop short of an end, an error or urgent data, whose event has been and gone.
  bool has_obstacle_ = false;
  std::array<Lane, 3> lanes_;
  WaitQueue paused_;  // deaf to events, which their own failed calls can raise
  std::vector<Home> homes_;
};

/// Keeps a descriptor open for a scope.
class [[nodiscard]] Hold {
 public:
  explicit Hold(const DescriptorHandle& handle) noexcept
      : watch_(handle.watch != nullptr && handle.watch->begin_use(handle.generation) ? handle.watch
                                                                                     : nullptr) {}
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    if (watch_ != nullptr) watch_->end_use();
  }

  [[nodiscard]] bool is_open() const noexcept { return watch_ != nullptr; }
  /// Throws std::system_error if it was closed.
  [[nodiscard]] int number() const {
    if (!is_open()) cannot(EBADF, "use a closed descriptor");
    return watch_->number();
  }

 private:
  DescriptorState* watch_;
};

}  // namespace sinew::detail
