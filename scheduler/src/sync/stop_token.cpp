// StopOnCancel. A cancellation happens under locks, where a token's callbacks cannot run. So it
// only ends the wait of a stackless task, the *watcher*, which then requests the stop.
#include <sinew/async.hpp>
#include <sinew/stop_token.hpp>

#include "runtime/wait/followers.hpp"

namespace sinew {

struct StopOnCancel::State {
  /// Completes when release() has been called.
  class Releasing final : public QueuedOperation {
   public:
    explicit Releasing(State& state) noexcept
        : QueuedOperation(state.lock, state.watchers), state_(state) {}
    bool attempt() override { return state_.is_released; }
    bool enlist() noexcept override {
      return enlist_unless([this] { return attempt(); });
    }
    void result() const noexcept {}
    Awaited awaited() const noexcept override { return {.action = "to pass a cancellation on"}; }

   private:
    State& state_;
  };

  static void release(void* context, Wakeups& wakeups) noexcept {
    State& state = *static_cast<State*>(context);
    const Locked locked(state.lock);
    state.is_released = true;
    state.watchers.complete_all(wakeups);
  }

  static Async<> watch(std::shared_ptr<State> state, std::optional<TimePoint> deadline,
                       bool is_shielded) {
    std::optional<Shield> shield;
    if (is_shielded) shield.emplace();
    try {
      Releasing releasing(*state);
      co_await within(deadline.value_or(TimePoint::max()), releasing);
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): a shutdown, which is passed on
    }
    if (!state->is_over) state->source.request_stop();
  }

  std::stop_source source;
  Lock lock;
  WaitQueue watchers SINEW_GUARDED_BY(lock);
  std::atomic<bool> is_released{false};
  /// The StopOnCancel has been destroyed.
  std::atomic<bool> is_over{false};
  std::optional<detail::CancellationFollower> follower;
};

namespace {

bool is_shielded(const detail::Waiter& self) noexcept {
  const detail::CancelFrame* frame = self.frames;
  while (frame != nullptr && !frame->shield) frame = frame->outer;
  return frame != nullptr;
}

}  // namespace

StopOnCancel::StopOnCancel() : state_(std::make_shared<State>()) {
  detail::Waiter& self = detail::current_waiter();
  const bool shielded = is_shielded(self);
  if (!shielded) state_->follower.emplace(self, State::release, state_.get());
  // A cancellation that takes this lock later finds the follower, and an earlier one is seen here.
  {
    const Locked locked(self.lock);
  }
  try {
    if (cancelled()) {
      state_->source.request_stop();
    } else {
      go({.name = "stop token", .priority = kMaxPriority, .daemon = true}, State::watch, state_,
         current_deadline(), shielded);
    }
  } catch (const Stopped&) {
    if (!shielded) state_->source.request_stop();
  }
}

StopOnCancel::~StopOnCancel() {
  state_->follower.reset();
  state_->is_over = true;
  if (cancelled()) state_->source.request_stop();  // the watcher may not have run yet
  Wakeups wakeups;
  State::release(state_.get(), wakeups);
}

std::stop_token StopOnCancel::token() const noexcept { return state_->source.get_token(); }

}  // namespace sinew
