#include "runtime/fork_join/region.hpp"

#include <sinew/cancel.hpp>
#include <sinew/scope.hpp>

#include "platform/bias.hpp"
#include "platform/fatal.hpp"
#include "platform/spin.hpp"
#include "runtime/fork_join/thief.hpp"
#include "runtime/wait/deadline.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {
namespace {

/// The owner goes on locking for this many steps, at a few nanoseconds each. A call with few bodies
/// is then robbed with no membarrier.
constexpr std::uint32_t kLockedSteps = 16;
/// An owner whose bodies are small answers well within this.
constexpr Duration kTimeToAcknowledge = std::chrono::microseconds(1);

/// The child has neither the region's thieves nor a processor.
void refuse_in_forked_child() noexcept {
  if (this_processor() != nullptr) return;
  fatal("a body of a parallel call returned in the child of a fork(), which must exec or exit");
}

bool has_unclaimed(const Fork& fork) noexcept {
  return fork.next.load(std::memory_order_relaxed) < fork.end.load(std::memory_order_relaxed);
}

bool is_shielded(const Waiter& self) noexcept {
  const CancelFrame* frame = self.frames;
  while (frame != nullptr && !frame->shield) frame = frame->outer;
  return frame != nullptr;
}

/// Copies of the TaskLocal values that a task hands down. Its own may change while thieves start.
class HandedDownLocals {
 public:
  HandedDownLocals() = default;
  HandedDownLocals(const HandedDownLocals&) = delete;
  HandedDownLocals& operator=(const HandedDownLocals&) = delete;
  ~HandedDownLocals() {
    if (holder_) destroy_locals(*holder_);
  }

  /// Gives the waiter that holds them, or null if there are none.
  const Waiter* copy_from(const Waiter& task) {
    if (task.locals == nullptr) return nullptr;
    inherit_locals(task, holder_.emplace(this_bias()));
    return holder_->locals != nullptr ? &*holder_ : nullptr;
  }

 private:
  std::optional<Waiter> holder_;
};

}  // namespace

/// The owner's wait for the thieves of one fork.
class Region::Joining final : public QueuedOperation {
 public:
  Joining(Region& region, const Fork& fork) noexcept SINEW_UNCHECKED_LOCKING
      : QueuedOperation(region.lock_, region.joiner_),
        region_(region),
        fork_(fork) {}

  /// Needs the region's lock.
  [[nodiscard]] bool is_ready() const noexcept {
    const Thief* thief = fork_.thieves;
    while (thief != nullptr && thief->has_finished) thief = thief->neighbour;
    return thief == nullptr;
  }
  bool attempt() override {
    const Locked locked(region_.lock_);
    return is_ready();
  }
  bool enlist() noexcept override {
    return enlist_unless([this] { return is_ready(); });
  }
  void result() const noexcept {}
  Awaited awaited() const noexcept override {
    return {.action = "for the stolen bodies of a parallel call"};
  }

 private:
  Region& region_;
  const Fork& fork_;
};

// Opening and closing.

std::unique_ptr<PartialResult> ForkList::run_apart(Job job, Share share) {
  const coro::FloatMode float_mode = coro::FloatMode::current();
  if (TaskRecord* const self = as_task(&begin_wait())) {
    return Region::run(*self, job, share, float_mode);
  }
  std::unique_ptr<PartialResult> result;
  Scope scope;
  scope.go([&] {
    float_mode.restore();
    result = run_apart(job, share);
  });
  scope.join();
  return result;
}

Region::Region(TaskRecord& owner, const ForkContext& context) noexcept
    : ForkList(owner),
      context_(context),
      robber_(outer != nullptr && outer->kind == Kind::stolen_share ? static_cast<Thief*>(&owner)
                                                                    : nullptr),
      lock_(this_bias()) {
  reason.store(CancelReason::failure, std::memory_order_relaxed);
}

std::unique_ptr<PartialResult> Region::run(TaskRecord& self, Job job, Share share,
                                           coro::FloatMode float_mode) {
  HandedDownLocals locals;
  ForkContext context{.float_mode = float_mode, .locals = locals.copy_from(self)};
  const int in_flight = std::uncaught_exceptions();
  if (self.frames != nullptr && self.frames->kind == Kind::fork_list && context.locals == nullptr) {
    // The caller may only have been alerted, or have used a new TaskLocal that is not inherited.
    auto& present = static_cast<Region&>(*self.frames);
    if (present.context_.locals == nullptr && present.uncaught == in_flight &&
        present.priority_ == self.base_priority.load(std::memory_order_relaxed)) {
      present.plain_locals_ = self.locals;
      return job.run(job.bodies, present, share);
    }
  }
  if (self.frames != nullptr) context.deadline = share_deadline(self);
  context.is_shielded = in_flight > 0 || is_shielded(self);

  const auto closer = [](Region* region) { region->close(); };
  const std::unique_ptr<Region, decltype(closer)> region(
      new (allocate_block(size_class_for(sizeof(Region)), sizeof(Region))) Region(self, context));
  region->uncaught = in_flight;
  if (context.locals == nullptr) region->plain_locals_ = self.locals;
  self.frames = region.get();
  return job.run(job.bodies, *region, share);
}

void Region::close() noexcept {
  refuse_in_forked_child();
  remove_from<CancelFrame>(owner_.frames, *this, &CancelFrame::outer);
  {
    const Locked locked(lock_);
    is_closed_ = true;
    if (standby_ != nullptr && !standby_->take_back()) return;
  }
  destroy();
}

void Region::destroy() noexcept {
  this->~Region();
  free_block(this, size_class_for(sizeof(Region)));
}

// The owner's steps.

void ForkList::meet_thieves(const Fork* fork) { static_cast<Region*>(this)->meet_thieves(fork); }

void Region::meet_thieves(const Fork* fork) {
  refuse_in_forked_child();
  // Pairs with the load in stop_owner(), and publishes the owner's earlier steps.
  is_acknowledged_.store(true, std::memory_order_release);
  {
    const Locked locked(lock_);
    if (standby_ != nullptr && ++locked_steps_ >= kLockedSteps && can_fence_other_threads()) {
      locked_steps_ = 0;
      is_acknowledged_.store(false, std::memory_order_relaxed);
      must_lock_.store(false, std::memory_order_relaxed);
    }
    if (standby_ != nullptr || fork == nullptr || !has_unclaimed(*fork)) return;
  }
  Thief& thief = Thief::make(*this, static_cast<TaskRecord&>(owner_), priority_);
  {
    const Locked locked(lock_);
    standby_ = &thief;
  }
  thief.launch();
}

// Stealing.

void Region::stop_owner() noexcept {
  if (must_lock_.load(std::memory_order_relaxed)) return;
  must_lock_.store(true, std::memory_order_relaxed);
  if (owner_.context.registers.load(std::memory_order_relaxed) == nullptr) {
    for (const TimePoint limit = steady_now() + kTimeToAcknowledge; steady_now() < limit; relax()) {
      if (is_acknowledged_.load(std::memory_order_acquire)) return;
    }
  }
  fence_other_threads();
}

Fork* Region::choose_victim(bool& has_more) noexcept {
  const bool owner_is_running = owner_.context.registers.load(std::memory_order_relaxed) == nullptr;
  Fork* victim = nullptr;
  for (Fork* fork = innermost_.load(std::memory_order_acquire); fork != nullptr;
       fork = fork->outer) {
    const std::size_t next = fork->next.load(std::memory_order_relaxed);
    const std::size_t end = fork->end.load(std::memory_order_relaxed);
    if (end == 0) {
      victim = nullptr;  // the forks inside one that has failed are being cancelled
      has_more = false;
    } else if (next < end && (owner_is_running || end - next >= run_length(fork->total))) {
      has_more = victim != nullptr;
      victim = fork;
    }
  }
  return victim;
}

bool Region::steal(Thief& thief) noexcept {
  Thief* successor = nullptr;
  std::exception_ptr error;
  try {
    successor = &Thief::make(*this, thief, priority_);
  } catch (const std::bad_alloc&) {
    error = std::current_exception();
  }
  bool was_closed = false;
  bool has_more = false;
  {
    const Locked locked(lock_);
    was_closed = is_closed_;
    if (!was_closed) stop_owner();
    if (Fork* const fork = was_closed ? nullptr : choose_victim(has_more)) {
      // The owner may have claimed more since, but is then waiting to learn whether it has them.
      const std::size_t end = fork->end.load(std::memory_order_relaxed);
      const std::size_t next = std::min(fork->next.load(std::memory_order_relaxed), end - 1);
      const std::size_t middle = next + (end - next) / 2;
      fork->end.store(middle, std::memory_order_relaxed);
      has_more = has_more || next < middle;
      thief.victim = fork;
      thief.share = {middle, end, fork->total};
      thief.neighbour = std::exchange(fork->thieves, &thief);
      retain(thief);
    }
    has_more = has_more && successor != nullptr && this_processor() != nullptr;
    standby_ = has_more ? successor : nullptr;
  }
  if (successor != nullptr) has_more ? successor->launch() : successor->free();
  if (was_closed) destroy();
  if (thief.victim == nullptr || !error) return thief.victim != nullptr;
  finish(thief, std::move(error));
  return false;
}

// Ending a fork.

bool Region::halt(Fork& fork, CancelReason why, Wakeups& wakeups) noexcept {
  if (fork.end.load(std::memory_order_relaxed) == 0) return false;
  fork.end.store(0, std::memory_order_relaxed);
  for (Thief* thief = fork.thieves; thief != nullptr; thief = thief->neighbour) {
    if (!thief->has_finished) thief->stop(why, wakeups);
  }
  return true;
}

void Region::fail(Thief& thief, const std::exception_ptr& error) noexcept {
  {
    Wakeups wakeups;
    const Locked locked(lock_);
    if (!halt(*thief.victim, CancelReason::failure, wakeups)) return;
    thief.error = error;
    ++failures_;
    expired.store(true, std::memory_order_relaxed);
    alert(owner_, wakeups);
  }
  pass_failure_up(*thief.victim, error);
}

// Each region on the way up is waiting for a thief that cannot finish before this has returned.
void Region::pass_failure_up(const Fork& fork, const std::exception_ptr& error) noexcept {
  if (robber_ != nullptr && fork.job.bodies == robber_->victim->job.bodies) {
    robber_->region.fail(*robber_, error);
  }
}

void Region::finish(Thief& thief, std::exception_ptr error) noexcept {
  if (error) fail(thief, error);
  // A later error is dropped before the call can return, since its destructor is a user's code.
  error = nullptr;
  Wakeups wakeups;
  {
    const Locked locked(lock_);
    thief.has_finished = true;
    const auto* const joining = static_cast<Joining*>(joiner_.first());
    if (joining != nullptr && joining->is_ready()) joiner_.complete_all(wakeups);
  }
  wakeups.wake_ahead();
}

std::unique_ptr<PartialResult> ForkList::join(Fork& fork) {
  refuse_in_forked_child();
  auto& region = static_cast<Region&>(*this);
  try {
    wait(Region::Joining(region, fork));
  } catch (...) {
    region.abandon(fork);
    throw;
  }
  return region.collect(fork);
}

void ForkList::abandon(Fork& fork) {
  if (fork.thieves != nullptr) static_cast<Region*>(this)->abandon(fork);
}

void Region::abandon(Fork& fork) {
  const CancelReason own = cancel_reason();
  bool is_first = false;
  {
    Wakeups wakeups;
    const Locked locked(lock_);
    is_first = halt(fork, own != CancelReason::none ? own : CancelReason::failure, wakeups);
  }
  // An exception that follows a cancellation may be only a consequence of it.
  if (const std::exception_ptr error = std::current_exception();
      error && is_first && own == CancelReason::none) {
    pass_failure_up(fork, error);
  }
  {
    const Shield uninterrupted;
    wait(Joining(*this, fork));
  }
  collect(fork);
}

std::unique_ptr<PartialResult> Region::collect(Fork& fork) {
  std::exception_ptr error;
  std::unique_ptr<PartialResult> results;
  std::unique_ptr<PartialResult>* last = &results;
  for (Thief* next = fork.thieves; next != nullptr;) {
    Thief& thief = *std::exchange(next, next->neighbour);
    if (thief.error) error = std::exchange(thief.error, nullptr);
    *last = std::move(thief.result);
    if (*last) last = &(*last)->next;
    release(thief);
  }
  if (!error) return results;

  {
    const Locked locked(lock_);
    if (--failures_ == 0) expired.store(false, std::memory_order_relaxed);
  }
  note_end_of_interruption(owner_);
  if (*error.__cxa_exception_type() == typeid(Cancelled)) {
    cancel_if_stopping(owner_);
    check_alert(owner_);
    throw TaskCancelled("a body of the parallel call was cancelled before it had finished");
  }
  note_independent_error(owner_);
  std::rethrow_exception(std::move(error));
}

}  // namespace sinew::detail
