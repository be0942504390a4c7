// ConditionVariable, and the operation that awaits a notification.
#include <memory>
#include <sinew/async.hpp>
#include <sinew/condition_variable.hpp>
#include <sinew/sleep.hpp>

namespace sinew {

/// Notes the count of notifications while the mutex is still held. A notification that comes before
/// it has enlisted changes that count, and so is not missed.
class ConditionVariable::Listening final : public QueuedOperation {
 public:
  explicit Listening(ConditionVariable& variable) noexcept
      : QueuedOperation(variable.lock_, variable.waiters_), variable_(variable) {
    const Locked locked(variable_.lock_);
    ++variable_.listeners_;
    seen_ = variable_.notifications_;
  }
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;
  ~Listening() {
    const Locked locked(variable_.lock_);
    --variable_.listeners_;
  }

  bool attempt() override {
    const Locked locked(variable_.lock_);
    return notified();
  }
  Awaited awaited() const noexcept override {
    return {.action = "for condition variable", .object = &variable_};
  }
  bool enlist() noexcept override {
    return enlist_unless([this]() SINEW_REQUIRES(variable_.lock_) { return notified(); });
  }
  void result() const noexcept {}

 private:
  [[nodiscard]] bool notified() const noexcept SINEW_REQUIRES(variable_.lock_) {
    return variable_.notifications_ != seen_;
  }

  ConditionVariable& variable_;
  std::uint64_t seen_;
};

ConditionVariable::~ConditionVariable() {
  const auto has_leaving_listeners = [this] {
    const Locked locked(lock_);
    return listeners_ > 0 && waiters_.empty();
  };
  if (!has_leaving_listeners()) return;
  // The waiters have been notified, and need only to run. Unlike a yield, a sleep lets those of
  // lower priority run too.
  const Shield shield;
  while (has_leaving_listeners()) sleep_for(std::chrono::microseconds(1));
}

void ConditionVariable::notify_one() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  ++notifications_;
  waiters_.complete_first(wakeups);
}

void ConditionVariable::notify_all() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  ++notifications_;
  waiters_.complete_all(wakeups);
}

static void require_locked(const ConditionVariable::Guard& guard) {
  if (!guard.owns_lock()) detail::misuse("a ConditionVariable's wait needs its mutex locked");
}

void ConditionVariable::wait(Guard& guard) {
  require_locked(guard);
  const auto relock = [](Guard* unlocked) { unlocked->lock(); };
  std::unique_ptr<Guard, decltype(relock)> unlocked;
  // Destroyed before the mutex is taken again, as its holder may be destroying this variable.
  Listening listening(*this);
  guard.unlock();
  unlocked.reset(&guard);
  sinew::wait(listening);
}

Async<> ConditionVariable::waiting(Guard& guard) {
  require_locked(guard);
  std::exception_ptr interruption;
  try {
    Listening listening(*this);
    guard.unlock();
    co_await listening;
  } catch (...) {
    interruption = std::current_exception();
  }
  Mutex& mutex = *guard.release();
  co_await shielded(mutex.locking());
  guard = Guard(mutex, std::adopt_lock);
  if (interruption) std::rethrow_exception(interruption);
}

}  // namespace sinew
