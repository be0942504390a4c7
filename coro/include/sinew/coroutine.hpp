// A coroutine that its owner resumes by hand. It needs no scheduler, and works inside a task too.
#pragma once

#include <concepts>
#include <exception>
#include <memory>
#include <sinew/coro/context.hpp>
#include <type_traits>

namespace sinew {

/// Runs `body(suspend)` on a stack of its own, from the first resume() on. Calling `suspend()`, at
/// any depth, returns to the resumer.
///
/// errno and exceptions in flight belong to the coroutine. Any thread may resume it, one at a time.
/// Destroying a suspended coroutine unwinds its stack: that suspend() and every later one throw
/// Coroutine::Unwind.
class Coroutine {
  struct State;

 public:
  /// No std::exception, so that ordinary handlers let it pass.
  struct Unwind {};

  class Suspend {
   public:
    /// Call only from inside the coroutine.
    [[gnu::always_inline]] void operator()() const {
      if (!state_->unwinding) [[likely]] {
        coro::switch_context(state_->own, state_->resumer);
      }
      if (state_->unwinding && std::uncaught_exceptions() == 0) [[unlikely]] {
        throw Unwind{};
      }
    }

   private:
    friend Coroutine;
    explicit Suspend(State& state) noexcept : state_(&state) {}
    State* state_;
  };

  /// Throws what coro::Stack's constructor throws.
  template <std::invocable<Suspend&> Body>
  explicit Coroutine(Body body, std::size_t stack_size = coro::kDefaultStackSize)
      : state_(std::make_unique<StateWith<Body>>(std::move(body), stack_size).release()) {}

  /// Runs the body until it suspends or ends, and returns whether it can be resumed again.
  /// Rethrows what escapes the body. Throws std::logic_error if it is running or has ended.
  [[gnu::always_inline]] bool resume() {
    if (!state_ || state_->phase != Phase::suspended) [[unlikely]] {
      return resume_with_care(state_.get());
    }
    State& state = *state_;
    state.phase = Phase::running;
    coro::switch_context(state.resumer, state.own);
    if (state.phase == Phase::done) [[unlikely]] {
      return conclude(state);
    }
    state.phase = Phase::suspended;
    return true;
  }

  [[nodiscard]] bool done() const noexcept { return !state_ || state_->phase == Phase::done; }

 private:
  enum class Phase : unsigned char { fresh, suspended, suspended_unguarded, running, done };

  struct State {
    explicit State(std::size_t stack_size) : stack(stack_size) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    virtual ~State() = default;
    virtual void run(Suspend& suspend) = 0;

    coro::Context own;
    coro::Context resumer;
    coro::Stack stack;
    std::exception_ptr error;
    Phase phase = Phase::fresh;
    bool unwinding = false;
  };

  template <class Body>
  struct StateWith final : State {
    StateWith(Body&& callable, std::size_t size) : State(size), body(std::move(callable)) {}
    void run(Suspend& suspend) override { body(suspend); }
    Body body;
  };

  struct UnwindAndDelete {
    void operator()(State* state) const noexcept;
  };

  static void entry(coro::Transfer transfer) noexcept;
  static bool resume_with_care(State* state);
  static bool conclude(State& state);

  std::unique_ptr<State, UnwindAndDelete> state_;
};

}  // namespace sinew
