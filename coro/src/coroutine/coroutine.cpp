#include <sinew/coro/thread_local.hpp>
#include <sinew/coroutine.hpp>
#include <stdexcept>

namespace sinew {
namespace {

/// Carries a new coroutine's state to its entry function, which reads it before anything else.
SINEW_THREAD_LOCAL(starting, void*);

// Out of line, like every use of a thread_local near a switch, so that its address is not cached.
[[gnu::noinline]] void* exchange_starting(void* state) noexcept {
  return std::exchange(starting.value, state);
}

}  // namespace

void Coroutine::entry(coro::Transfer transfer) noexcept {
  coro::enter(transfer);
  State& state = *static_cast<State*>(exchange_starting(nullptr));
  try {
    Suspend suspend(state);
    state.run(suspend);
  } catch (...) {
    state.error = std::current_exception();
  }
  state.phase = Phase::done;
  coro::leave(coro::ThreadState::current(), state.resumer);
}

bool Coroutine::resume_with_care(State* state) {
  if (state == nullptr || state->phase == Phase::done) {
    throw std::logic_error("cannot resume a coroutine that has ended");
  }
  if (state->phase == Phase::running) {
    throw std::logic_error("cannot resume a coroutine that is running");
  }
  state->stack.raise_guard();
  if (state->phase == Phase::fresh) {
    coro::prepare(state->own, state->stack, entry);
    exchange_starting(state);
  }
  state->phase = Phase::running;
  coro::switch_context(state->resumer, state->own);
  if (state->phase == Phase::done) return conclude(*state);
  state->stack.lower_guard_if_needed();
  state->phase = state->stack.has_guard() ? Phase::suspended : Phase::suspended_unguarded;
  return true;
}

bool Coroutine::conclude(State& state) {
  state.stack = {};
  if (state.error) std::rethrow_exception(std::exchange(state.error, nullptr));
  return false;
}

// Any other exception that leaves the body now has nowhere to go, and terminates the program as it
// would in a destructor.
void Coroutine::UnwindAndDelete::operator()(State* state) const noexcept {
  const std::unique_ptr<State> owner(state);
  if (state->phase == Phase::fresh || state->phase == Phase::done) return;
  state->unwinding = true;
  try {
    resume_with_care(state);
  } catch (const Unwind&) {  // NOLINT(bugprone-empty-catch): the expected way out
  }
}

}  // namespace sinew
