// The inline code behind parallel.hpp: what a task does for a fork that nobody steals.
//
// A *fork* is a range of numbered bodies that one parallel call has yet to run. It lies on the
// stack of the calling task, its *owner*, which claims the bodies from the front. Other
// tasks, the *thieves*, take them from the back. src/runtime/fork_join/region.hpp gives the
// protocol.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <sinew/detail/waiter.hpp>

namespace sinew::detail {

class ForkList;
struct Thief;

/// The bodies from `first` up to `last`, of a call that has `total` of them.
struct Share {
  std::size_t first;
  std::size_t last;
  std::size_t total;
};

/// Only whole *runs* of neighbouring bodies are sure to be able to wait at the same time. Each that
/// does takes a task and a stack, so a long loop is cut into between half and twice this many.
inline constexpr std::size_t kMostRuns = sizeof(void*) == 8 ? 10'000 : 250;
constexpr std::size_t run_length(std::size_t total) noexcept { return (total - 1) / kMostRuns + 1; }
/// An owner claims a run at a time, up to this many bodies, so that the compiler can optimise them
/// as a plain loop. Claiming them singly makes a loop of one multiplication 2.5 times slower.
inline constexpr std::size_t kLongestClaim = 64;

/// What one share of a parallel_reduce() comes to. `next` is that of the following share.
struct PartialResult {
  PartialResult() = default;
  PartialResult(const PartialResult&) = delete;
  PartialResult& operator=(const PartialResult&) = delete;
  virtual ~PartialResult() = default;

  std::unique_ptr<PartialResult> next;
};

/// The bodies of one parallel call, with their type erased.
struct Job {
  /// `Bodies::run(list, share)` runs a share, and gives its result or null.
  template <class Bodies>
  static Job of(const Bodies& bodies) noexcept {
    return {[](const void* erased, ForkList& list, Share share) -> std::unique_ptr<PartialResult> {
              return static_cast<const Bodies*>(erased)->run(list, share);
            },
            &bodies};
  }

  std::unique_ptr<PartialResult> (*run)(const void* bodies, ForkList& list, Share share);
  const void* bodies;
};

struct Fork {
  /// The owner has claimed the first body of `share`.
  Fork(Job its_job, Share share) noexcept
      : job(its_job), total(share.total), next(share.first + 1), end(share.last) {}

  const Job job;
  const std::size_t total;
  /// The first body that the owner has not claimed. Only the owner writes it.
  std::atomic<std::size_t> next;
  /// The first that has been stolen, or 0 once a body has failed. Written under the region's lock.
  std::atomic<std::size_t> end;
  /// The thieves that have robbed it, in the order of their shares. Written under that lock too.
  Thief* thieves = nullptr;
  Fork* outer = nullptr;
};

/// The forks that one task is inside, innermost first. Only that task calls these functions. As a
/// CancelFrame, it has expired while one of the forks has a stolen body that has failed.
class ForkList : public CancelFrame {
 public:
  /// The calling task's list, if a nested call can simply be added to it. That takes a caller whose
  /// context is still what the list hands down to its thieves.
  [[nodiscard, gnu::always_inline]] static ForkList* current() noexcept {
    const Waiter* const self = this_waiter();
    if (SINEW_RARELY(self == nullptr) || SINEW_RARELY(self->frames == nullptr) ||
        SINEW_RARELY(self->frames->kind != Kind::fork_list)) {
      return nullptr;
    }
    auto* const list = static_cast<ForkList*>(self->frames);
    if (SINEW_RARELY(self->alert.load(std::memory_order_relaxed)) ||
        SINEW_RARELY(self->locals != list->plain_locals_) ||
        SINEW_RARELY(self->base_priority.load(std::memory_order_relaxed) != list->priority_)) {
      return nullptr;
    }
    return list;
  }

  /// Runs a share for a caller that current() has given no list, and gives its result.
  static std::unique_ptr<PartialResult> run_apart(Job job, Share share);

  /// Calls `claimed()` with the fork on offer. When that returns, no more of the fork can be
  /// stolen. If it throws, this stops the fork's thieves and waits for them.
  template <class Claimed>
  [[gnu::always_inline]] void offer(Fork& fork, Claimed claimed) {
    fork.outer = innermost_.load(std::memory_order_relaxed);
    // Pairs with the load in Region::choose_victim(), and publishes the fork.
    innermost_.store(&fork, std::memory_order_release);
    try {
      if (must_lock()) meet_thieves(&fork);
      claimed();
    } catch (...) {
      remove(fork);
      abandon(fork);
      throw;
    }
    remove(fork);
  }

  /// Calls `bodies(first, last)` for each piece of the share that it claims. None is empty. Gives
  /// the results of the pieces that are stolen.
  template <class Bodies>
  [[gnu::always_inline]] std::unique_ptr<PartialResult> run_loop(Job job, Share share,
                                                                 Bodies bodies) {
    Fork fork(job, share);
    offer(fork, [&]() __attribute__((always_inline)) {
      Waiter& owner = owner_;
      const std::size_t length = std::min(run_length(share.total), kLongestClaim);
      std::size_t first = share.first;
      std::size_t last = first + 1;
      do {
        bodies(first, last);
        check_alert(owner);
        first = last;
        last = claim(fork, first + length);
      } while (first < last);
    });
    if (SINEW_RARELY(fork.thieves != nullptr)) return join(fork);
    return nullptr;
  }

  /// Waits for the thieves of a fork that is no longer on offer. Gives their results in order, or
  /// throws the first error.
  [[gnu::cold]] std::unique_ptr<PartialResult> join(Fork& fork);

  [[nodiscard]] Waiter& owner() const noexcept { return owner_; }

 protected:
  explicit ForkList(Waiter& owner) noexcept
      : CancelFrame{.outer = owner.frames, .kind = Kind::fork_list},
        owner_(owner),
        priority_(owner.base_priority.load(std::memory_order_relaxed)) {}

  Waiter& owner_;
  std::atomic<Fork*> innermost_{nullptr};
  /// The head of the owner's TaskLocal values if none of them is inherited. Otherwise it is `this`,
  /// which equals no such head.
  const void* plain_locals_ = this;
  const std::uint8_t priority_;
  /// The owner has to take the region's lock after each of its steps.
  std::atomic<bool> must_lock_{true};

 private:
  /// Follows each store by which the owner takes a step.
  [[nodiscard, gnu::always_inline]] bool must_lock() const noexcept {
    // Pairs with the membarrier in Region::stop_owner(), which stands in for a fence here.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return SINEW_RARELY(must_lock_.load(std::memory_order_relaxed));
  }
  /// Claims the bodies before `stop`, and gives the end of those that it has got.
  [[gnu::always_inline]] std::size_t claim(Fork& fork, std::size_t stop) {
    fork.next.store(stop, std::memory_order_relaxed);
    if (must_lock()) meet_thieves(&fork);
    const std::size_t end = fork.end.load(std::memory_order_relaxed);
    if (end >= stop) [[likely]] {
      return stop;
    }
    asm volatile("");  // keeps the branch, so that the next body need not wait for the load
    return end;
  }
  [[gnu::always_inline]] void remove(Fork& fork) noexcept {
    innermost_.store(fork.outer, std::memory_order_release);
    if (must_lock()) meet_thieves(nullptr);
  }

  /// Lets any theft that is in progress finish. If `fork` has unclaimed bodies, sees that a thief
  /// is on standby, for which it may throw std::bad_alloc.
  void meet_thieves(const Fork* fork);
  /// For the handler of the owner's own exception. Stops the fork's thieves and waits for them.
  /// Throws the error of one that had failed before.
  [[gnu::cold]] void abandon(Fork& fork);
};

/// A parallel_for(), as `body(index)`.
template <class Body>
struct Loop {
  [[gnu::always_inline]] std::nullptr_t run(ForkList& list, Share share) const {
    list.run_loop(Job::of(*this), share, [own = body](std::size_t first, std::size_t last) {
      do {
        own(first);
      } while (++first != last);
    });
    return nullptr;
  }

  Body body;
};

template <class Body>
[[gnu::always_inline]] inline void run_in_parallel(std::size_t count, Body body) {
  const Loop<Body> loop{body};
  if (ForkList* const list = ForkList::current()) [[likely]] {
    loop.run(*list, {0, count, count});
  } else {
    ForkList::run_apart(Job::of(loop), {0, count, count});
  }
}

/// The second of two bodies, which is all that their fork has on offer.
template <class Body>
struct SecondBody {
  std::nullptr_t run(ForkList& list, Share /*share*/) const {
    body();
    check_alert(list.owner());
    return nullptr;
  }

  Body body;
};

/// A loop of two, unrolled so that taking the fork off the list also claims the second body.
template <class First, class Second>
[[gnu::always_inline]] inline void run_pair(First first, Second second_body) {
  const SecondBody<Second> second{second_body};
  ForkList* const list = ForkList::current();
  if (list == nullptr) [[unlikely]] {
    const auto either = [&second, first](std::size_t index) {
      index == 0 ? first() : second.body();
    };
    const Loop<decltype(either)> loop{either};
    ForkList::run_apart(Job::of(loop), {0, 2, 2});
    return;
  }
  Fork fork(Job::of(second), {0, 2, 2});
  list->offer(fork, first);
  if (SINEW_RARELY(fork.thieves != nullptr)) {
    list->join(fork);
    return;
  }
  check_alert(list->owner());
  second.run(*list, {});
}

/// A parallel_reduce(), as `value(index)` and `combine(left, right)`, which both give a T.
template <class T, class Value, class Combine>
struct Reduction {
  struct Partial final : PartialResult {
    explicit Partial(T&& given) : result(std::move(given)) {}
    T result;
  };

  [[gnu::always_inline]] T folded(T result, std::size_t first, std::size_t last) const {
    for (; first != last; ++first) result = combine(std::move(result), value(first));
    return result;
  }

  /// Combines `result` with each of `partials`, in their order.
  T appended(T result, std::unique_ptr<PartialResult> partials) const {
    for (; partials; partials = std::move(partials->next)) {
      result = combine(std::move(result), std::move(static_cast<Partial&>(*partials).result));
    }
    return result;
  }

  /// A share starts from its own first value, so no identity is needed.
  std::unique_ptr<PartialResult> run(ForkList& list, Share share) const {
    std::optional<T> result;
    std::unique_ptr<PartialResult> stolen =
        list.run_loop(Job::of(*this), share, [&](std::size_t first, std::size_t last) {
          if (!result) result.emplace(value(first++));
          result = folded(std::move(*result), first, last);
        });
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the first body is never stolen
    return std::make_unique<Partial>(appended(std::move(*result), std::move(stolen)));
  }

  [[gnu::always_inline]] T run_all(std::size_t count, T result) const {
    ForkList* const list = ForkList::current();
    const Share all{0, count, count};
    std::unique_ptr<PartialResult> rest =
        SINEW_RARELY(list == nullptr)
            ? ForkList::run_apart(Job::of(*this), all)
            : list->run_loop(Job::of(*this), all, [&](std::size_t first, std::size_t last) {
                result = folded(std::move(result), first, last);
              });
    if (SINEW_RARELY(rest != nullptr)) return appended(std::move(result), std::move(rest));
    return result;
  }

  Value value;
  Combine combine;
};

}  // namespace sinew::detail
