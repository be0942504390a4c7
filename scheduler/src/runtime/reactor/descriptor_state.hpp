// A *descriptor state* is all that Sinew knows about one descriptor number: which operations wait
// for it, and which poll sets it is registered in. It keeps a *direction* for readers, one for
// writers, and one for *observers*, which only await readiness. The descriptor is *drained* in a
// direction when a call there would give EAGAIN.
//
// The kernel never keeps a task's buffer. An operation makes a non-blocking call, and parks if that
// gives EAGAIN; an event only tells it to try again. So a needless event does no harm, and the
// rules are about never missing one:
//
//   - A queued operation has the descriptor in its own processor's or thread's poll set, or else
//     has set a timer. Joining a set, or asking it for more, raises an event if one is due.
//   - Each direction counts its events. A call that drains the descriptor records the count from
//     before the call, and an operation parks only while the count still equals that record.
//   - An event wakes one reader or writer. Unless that one drains the descriptor, it wakes the next
//     when it has made its call or lost its wait.
//
// Closing advances the *generation*, which fails every present and later operation on the old
// descriptor, and then waits for calls in progress. So no call can reach a descriptor that reuses
// the number.
//
// Descriptor states are never freed, so a late event still finds one. `lock_` is taken before a
// waiter's lock.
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
  /// What begin() tells an operation to do: make its call, wait, or fail with EBADF.
  enum class Verdict : std::uint8_t { call, wait, closed };

  /// The state of a number that is not negative. It is made if need be: see descriptor_table.cpp.
  static DescriptorState& of(int number);
  /// The same, but null if none has been made. It takes no lock.
  static DescriptorState* find(int number) noexcept;
  /// Wakes the operations that rely on `set`, so that they enlist again with another poll set.
  static void evict_all(const PollSet& set) noexcept;
  /// Whether any operation in the process is waiting for a descriptor.
  [[nodiscard]] static bool any_is_awaited() noexcept;
  /// False in the child of a vfork(). That shares the states with its parent, but not the
  /// descriptors, so its closes must not change them.
  static bool belong_to_this_process() noexcept;

  [[nodiscard]] int number() const noexcept { return number_; }
  [[nodiscard]] std::uint32_t generation() const noexcept { return generation_; }
  /// Whether the number has had an owner, or has been awaited, since it was last retired.
  [[nodiscard]] bool is_in_use() const noexcept { return in_use_; }

  /// Starts a generation for a new owner of the number, and returns it.
  std::uint32_t open() noexcept;
  /// Ends that generation and wakes its operations. Returns false if it had ended already. After
  /// true, the caller calls await_calls() and then closes the descriptor.
  bool retire(std::uint32_t generation, Wakeups& wakeups) noexcept;
  /// Waits until no system call is using the number.
  void await_calls() noexcept;

  /// These surround a call that does not wait for events: see KeepOpen. The first returns false if
  /// the generation has ended.
  [[nodiscard]] bool begin_use(std::uint32_t generation) noexcept;
  void end_use() noexcept;

  /// These surround a reader's or a writer's call. end() follows only Verdict::call, and `done` is
  /// false if the operation has to wait.
  Verdict begin(DescriptorWait& operation) noexcept;
  void end(DescriptorWait& operation, bool done, Wakeups& wakeups) noexcept;

  /// The operation's steps of the same names: see Operation. `set` is the caller's own poll set, or
  /// null if it could not get one.
  bool enlist(DescriptorWait& operation, const std::shared_ptr<const PollSet>* set) noexcept;
  void withdraw(DescriptorWait& operation) noexcept;
  void abandon(DescriptorWait& operation) noexcept;

  /// Wakes the operations that an event of epoll concerns.
  void notify(std::uint32_t events, Wakeups& wakeups) noexcept;

 private:
  friend class DescriptorTable;

  /// The readers, the writers or the observers of the descriptor.
  struct DirectionState {
    WaitQueue waiters;
    /// How many events have come.
    std::uint32_t edges = 1;
    /// The value of `edges` before the last call that drained the descriptor.
    std::uint32_t drained_at = 0;
    /// The only operation that may make a call, if there is one. It keeps two tasks' writes from
    /// being interleaved.
    DescriptorWait* turn = nullptr;

    [[nodiscard]] bool may_be_ready() const noexcept { return edges != drained_at; }
    [[nodiscard]] bool admits(const DescriptorWait& operation) const noexcept {
      return turn == nullptr || turn == &operation;
    }
  };

  /// A poll set that has the descriptor, and the events that it was asked for.
  struct Registration {
    std::weak_ptr<const PollSet> set;
    /// For comparing. No other set can have this address while `set` keeps the memory.
    const PollSet* address;
    std::uint32_t events;
  };

  DirectionState& direction_of(DescriptorRole role) noexcept SINEW_REQUIRES(lock_) {
    return directions_[static_cast<std::size_t>(role)];
  }
  WaitQueue& queue_of(const DescriptorWait& operation) noexcept SINEW_REQUIRES(lock_) {
    return operation.pausing_ ? paused_ : direction_of(operation.role_).waiters;
  }
  [[nodiscard]] auto queues() const noexcept SINEW_REQUIRES(lock_) {
    return std::array{&directions_[0].waiters, &directions_[1].waiters, &directions_[2].waiters,
                      &paused_};
  }
  void dequeue(DescriptorWait& operation) noexcept SINEW_REQUIRES(lock_);
  /// Has the operation attempt again. Returns false if its wait had ended already.
  bool wake(DescriptorWait& operation, Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);
  void wake_one(DirectionState& direction, Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);
  void wake_all(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);
  /// Ends the generation, and forgets all that was known of its descriptor.
  void start_generation(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);

  /// Makes sure that `set` reports the operation's events. Returns 0 or an error number.
  int subscribe(const DescriptorWait& operation, const std::shared_ptr<const PollSet>& set) noexcept
      SINEW_REQUIRES(lock_);
  [[nodiscard]] std::uint32_t awaited_events() const noexcept SINEW_REQUIRES(lock_);
  /// Takes the descriptor out of the poll sets that `which` selects. Returns whether there were
  /// any.
  template <class Which>
  bool unregister(Which which) noexcept SINEW_REQUIRES(lock_);
  void evict(const PollSet& set) noexcept;
  /// The child of a fork has one thread, and replaces the lock instead of taking it.
  void reset_after_fork() noexcept SINEW_UNCHECKED_LOCKING;

  Lock lock_;
  std::atomic<std::uint32_t> generation_{0};
  /// System calls that are using the number now.
  std::uint32_t calls_ SINEW_GUARDED_BY(lock_) = 0;
  /// Advances in the child of a fork, whose queues start empty although the parent's operations
  /// still look queued.
  std::uint32_t epoch_ SINEW_GUARDED_BY(lock_) = 1;
  int number_ = -1;
  std::atomic<bool> in_use_{false};
  /// The end of the stream, an error or urgent data has been reported. A read stops short of those,
  /// and no second event will come, so a short read no longer shows that the descriptor is drained.
  bool has_obstacle_ SINEW_GUARDED_BY(lock_) = false;
  std::array<DirectionState, 3> directions_ SINEW_GUARDED_BY(lock_);
  /// Operations that will try again by a timer. Events do not wake them, because their own failed
  /// calls can raise events.
  WaitQueue paused_ SINEW_GUARDED_BY(lock_);
  std::vector<Registration> registrations_ SINEW_GUARDED_BY(lock_);
};

/// Keeps a descriptor open for a scope: a close() by another task waits until this is destroyed.
class [[nodiscard]] KeepOpen {
 public:
  explicit KeepOpen(const DescriptorHandle& handle) noexcept
      : state_(handle.state != nullptr && handle.state->begin_use(handle.generation) ? handle.state
                                                                                     : nullptr) {}
  KeepOpen(const KeepOpen&) = delete;
  KeepOpen& operator=(const KeepOpen&) = delete;
  ~KeepOpen() {
    if (state_ != nullptr) state_->end_use();
  }

  [[nodiscard]] bool is_open() const noexcept { return state_ != nullptr; }
  /// Throws std::system_error if it was closed.
  [[nodiscard]] int number() const {
    if (!is_open()) cannot(EBADF, "use a closed descriptor");
    return state_->number();
  }

 private:
  DescriptorState* state_;
};

}  // namespace sinew::detail
