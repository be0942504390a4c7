// Awaiting between Sinew's coroutines and those of other libraries, which are *foreign* here. It is
// part of async.hpp.
#pragma once

#include <sinew/async.hpp>
#include <sinew/wait_group.hpp>

namespace sinew::detail {

/// What a foreign awaiter is given in place of an Async's own handle, which only the driver may
/// resume. Resuming this one, on any thread, ends a wait instead.
class Relay {
 public:
  struct promise_type {
    // NOLINTNEXTLINE(misc-new-delete-overloads): a frame is always deleted with its size
    static void* operator new(std::size_t bytes) { return PromiseBase::operator new(bytes); }
    static void operator delete(void* frame, std::size_t bytes) noexcept {
      PromiseBase::operator delete(frame, bytes);
    }

    /// Signals only once the relay is suspended, since the waiter then destroys it.
    struct Signal : std::suspend_always {
      void await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
        self.promise().pending->done();
      }
    };

    // NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls them so
    Relay get_return_object() noexcept { return Relay(Handle::from_promise(*this)); }
    [[nodiscard]] std::suspend_always initial_suspend() const noexcept { return {}; }
    [[nodiscard]] Signal final_suspend() const noexcept { return {}; }
    void return_void() const noexcept {}
    void unhandled_exception() const noexcept {}
    // NOLINTEND(readability-convert-member-functions-to-static)

    WaitGroup* pending = nullptr;
  };
  using Handle = std::coroutine_handle<promise_type>;

  static Relay make() { co_return; }
  Relay(Relay&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  ~Relay() {
    if (frame_) frame_.destroy();
  }

  /// Resuming the result calls `pending.done()`.
  [[nodiscard]] Handle handle_for(WaitGroup& pending) const noexcept {
    frame_.promise().pending = &pending;
    return frame_;
  }

 private:
  explicit Relay(Handle frame) noexcept : frame_(frame) {}

  Handle frame_;
};

/// The awaiter that `co_await` would use for a foreign awaitable.
template <class Foreign>
decltype(auto) awaiter_of(Foreign&& foreign) {
  if constexpr (requires { std::forward<Foreign>(foreign).operator co_await(); }) {
    return std::forward<Foreign>(foreign).operator co_await();
  } else if constexpr (requires { operator co_await(std::forward<Foreign>(foreign)); }) {
    return operator co_await(std::forward<Foreign>(foreign));
  } else {
    static_assert(
        requires { foreign.await_ready(); },
        "co_await needs an operation such as channel.receiving(), a Task or an Async");
    return static_cast<std::remove_reference_t<Foreign>&>(foreign);
  }
}

/// An Async's wait for a foreign awaitable. Nothing can withdraw that, so it is shielded.
template <class Foreign>
class ForeignAwaiting {
 public:
  explicit ForeignAwaiting(Foreign&& foreign) : foreign_(std::addressof(foreign)) {}
  /// Only before it is awaited.
  ForeignAwaiting(ForeignAwaiting&& other) noexcept : foreign_(other.foreign_) {}

  bool await_ready() {
    begin_wait();
    return held_.emplace(std::forward<Foreign>(*foreign_)).awaiter.await_ready();
  }

  bool await_suspend(std::coroutine_handle<> /*caller*/) {
    Held& held = *held_;  // NOLINT(bugprone-unchecked-optional-access): await_ready() made it
    const Relay::Handle relay = held.relay.emplace(Relay::make()).handle_for(held.pending);
    using Answer = decltype(held.awaiter.await_suspend(relay));
    if constexpr (std::is_void_v<Answer>) {
      held.awaiter.await_suspend(relay);
    } else if constexpr (std::is_same_v<Answer, bool>) {
      if (!held.awaiter.await_suspend(relay)) return false;
    } else {
      held.awaiter.await_suspend(relay).resume();
    }
    if (held.resumption.attempt()) return false;
    held.shield.emplace();
    request(Request::wait, static_cast<Operation*>(&held.resumption));
    return true;
  }

  decltype(auto) await_resume() {
    Held& held = *held_;  // NOLINT(bugprone-unchecked-optional-access)
    held.shield.reset();
    return held.awaiter.await_resume();
  }

 private:
  struct Resumption final : WaitGroup::Waiting {
    using Waiting::Waiting;
    Awaited awaited() const noexcept override {
      return {.action = "for another library's awaitable"};
    }
  };

  struct Held {
    explicit Held(Foreign&& foreign) : awaiter(awaiter_of(std::forward<Foreign>(foreign))) {}

    decltype(awaiter_of(std::declval<Foreign>())) awaiter;
    WaitGroup pending{1};
    Resumption resumption{pending};
    std::optional<Relay> relay;
    std::optional<Shield> shield;
  };

  std::remove_reference_t<Foreign>* foreign_;
  std::optional<Held> held_;
};

/// A foreign coroutine's wait for something of Sinew's.
template <class Work>
class ForeignAwaiter {
 public:
  explicit ForeignAwaiter(Work&& work) : async_(as_async<Work>(std::forward<Work>(work))) {}

  /// A task that holds a Mutex makes the wait itself, since no other could release that.
  bool await_ready() {
    const TaskRecord* const task = as_task(this_waiter());
    if (task == nullptr || task->held == nullptr) return false;
    run_to_end(*AsyncAccess::unstarted(async_));
    return true;
  }
  void await_suspend(std::coroutine_handle<> foreign) { go(await_for, this, foreign); }
  AwaitResult<Work> await_resume() { return AsyncAccess::result(async_); }

 private:
  /// The foreign coroutine goes straight to await_resume(), and takes any error from there.
  static Async<> await_for(ForeignAwaiter* self, std::coroutine_handle<> foreign) {
    co_await Ending{AsyncAccess::unstarted(self->async_)};
    foreign.resume();
  }

  Async<AwaitResult<Work>> async_;
};

}  // namespace sinew::detail
