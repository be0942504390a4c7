// The inline code behind async.hpp: what the compiler calls for an Async and for its `co_await`.
//
// No coroutine resumes another, and none waits by itself. It leaves a *request* in ThisThread and
// suspends, which returns to the *driver* in src/runtime/async/driver.hpp. So the stack does not
// grow however deep the chain of coroutines is, and the driver can give the stack up. An exception
// travels to the next coroutine through ThisThread too. No user's code runs in between.
#pragma once

#include <coroutine>
#include <memory>
#include <optional>
#include <sinew/cancel.hpp>
#include <sinew/detail/frame.hpp>
#include <sinew/select.hpp>
#include <sinew/task.hpp>
#include <tuple>

namespace sinew {
class Scope;
}

namespace sinew::detail {

[[gnu::always_inline]] inline void request(Request kind, void* subject) noexcept {
  ThisThread& thread = this_thread();
  thread.request = kind;
  thread.request_subject = subject;
}

/// Passes the exception being handled to whoever next calls rethrow_passed_error().
void pass_error_on() noexcept;
[[noreturn, gnu::cold]] void throw_passed_error();
[[gnu::always_inline]] inline void rethrow_passed_error() {
  if (SINEW_RARELY(this_thread().passed_error != nullptr)) throw_passed_error();
}

/// Drives a coroutine on the caller's stack. Any error is left for rethrow_passed_error().
void run_to_end(FrameHeader& frame);
/// For a frame that has more in front of its header than that can record.
[[noreturn, gnu::cold]] void report_mislaid_frame() noexcept;

struct PromiseBase;
template <class T>
struct PromiseOf;

struct AsyncAccess {
  template <class T>
  static Async<T> make(void* header) noexcept {
    return Async<T>(static_cast<FrameHeader*>(header));
  }
  template <class T>
  static FrameHeader* unstarted(Async<T>& async) {
    if (async.frame_ == nullptr || async.frame_->has_ended()) {
      misuse("an Async can be awaited only once");
    }
    return async.frame_;
  }
  template <class T>
  static FrameHeader* release(Async<T>&& async) {
    unstarted(async);
    return std::exchange(async.frame_, nullptr);
  }
  /// For just after it has ended.
  template <class T>
  static T result(Async<T>& async) {
    rethrow_passed_error();
    return std::coroutine_handle<PromiseOf<T>>::from_address(async.frame_).promise().take();
  }
};

/// Awaits the end of a coroutine, and leaves its result or error for AsyncAccess::result().
struct Ending {
  [[nodiscard]] bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> /*caller*/) const noexcept {
    request(Request::call, callee);
  }
  void await_resume() const noexcept {}

  FrameHeader* callee;
};

template <class T>
struct AsyncAwaiter {
  [[nodiscard]] bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> caller) const {
    Ending{AsyncAccess::unstarted(*async)}.await_suspend(caller);
  }
  T await_resume() const { return AsyncAccess::result(*async); }

  Async<T>* async;
};

/// wait(), in the three steps of a `co_await`. It is one pointer, since it lies in the frame.
template <class Op>
class OperationAwaiter {
 public:
  explicit OperationAwaiter(Op& operation) noexcept : operation_(&operation) {}

  [[gnu::always_inline]] bool await_ready() {
    Abandoner<Op> loser{operation_};
    Waiter& self = Op::kSends ? begin_send() : begin_wait();
    const bool is_complete = attempt_in_wait(self, *operation_);
    loser.operation = nullptr;
    return is_complete;
  }
  [[gnu::always_inline]] void await_suspend(std::coroutine_handle<> /*caller*/) const noexcept {
    request(Request::wait, static_cast<Operation*>(operation_));
  }
  [[gnu::always_inline]] decltype(auto) await_resume() const {
    rethrow_passed_error();  // the driver has then abandoned the operation
    return operation_->result();
  }

 private:
  Op* operation_;
};

template <class T>
struct JoinAwaiter : OperationAwaiter<typename Task<T>::Joining> {
  explicit JoinAwaiter(const Task<T>& task)
      : OperationAwaiter<typename Task<T>::Joining>(joining), joining(task.joining()) {}
  explicit JoinAwaiter(Task<T>&& task)
      : OperationAwaiter<typename Task<T>::Joining>(joining), joining(std::move(task).joining()) {}
  JoinAwaiter(JoinAwaiter&& other) noexcept
      : OperationAwaiter<typename Task<T>::Joining>(joining), joining(other.joining) {}

  typename Task<T>::Joining joining;
};

struct Yielding {
  [[nodiscard]] bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> /*caller*/) const noexcept {
    request(Request::yield, nullptr);
  }
  void await_resume() const { check_alert(*this_waiter()); }
};

/// wait_any(), in the three steps of a `co_await`.
class SelectingAny {
 public:
  explicit SelectingAny(std::span<Operation*> operations) noexcept : operations_(operations) {}

  bool await_ready() {
    Losers losers{operations_};
    Waiter& self = begin_wait();
    self.winner = attempt_any_in_wait(self, operations_);
    losers.operations = {};
    return self.winner != nullptr;
  }
  void await_suspend(std::coroutine_handle<> /*caller*/) noexcept {
    request(Request::wait_for_any, &operations_);
  }
  Operation* await_resume() const {
    Losers losers{operations_};
    rethrow_passed_error();
    return losers.winner = this_waiter()->winner;
  }

 protected:
  std::span<Operation*> operations_;
};

template <class... Cases>
class Selecting : SelectingAny {
 public:
  explicit Selecting(Cases&&... cases) : SelectingAny({}), cases_(std::forward<Cases>(cases)...) {}

  bool await_ready() {  // it may have been moved until now
    std::apply([this](auto&... cases) { pointers_ = {&cases.operation...}; }, cases_);
    operations_ = pointers_;
    return SelectingAny::await_ready();
  }
  using SelectingAny::await_suspend;
  SelectResult<Cases...> await_resume() {
    const Operation& winner = *SelectingAny::await_resume();
    return std::apply(
        [&](auto&... cases) { return run_winner<SelectResult<Cases...>>(winner, cases...); },
        cases_);
  }

 private:
  std::tuple<Cases...> cases_;
  std::array<Operation*, sizeof...(Cases)> pointers_{};
};

/// Refers to an awaiter, which GCC would otherwise copy.
template <class Awaiter>
struct AwaiterReference {
  bool await_ready() { return awaiter->await_ready(); }
  void await_suspend(std::coroutine_handle<> caller) { awaiter->await_suspend(caller); }
  decltype(auto) await_resume() { return awaiter->await_resume(); }

  Awaiter* awaiter;
};

template <class T>
inline constexpr bool kIsTask = false;
template <class T>
inline constexpr bool kIsTask<Task<T>> = true;

template <class T>
concept OwnAwaitable =
    Awaitable<T> || kIsTask<std::remove_cvref_t<T>> || kIsAsync<std::remove_cvref_t<T>>;

template <class T>
concept OwnAwaiter =
    std::same_as<T, Ending> || std::same_as<T, Yielding> || std::is_base_of_v<SelectingAny, T>;

template <class Foreign>
class ForeignAwaiting;

struct PromiseBase {
  // NOLINTNEXTLINE(misc-new-delete-overloads): a frame is always deleted with its size
  [[gnu::always_inline]] static void* operator new(std::size_t bytes) {
    return allocate_block(tight_size_class_for(bytes), bytes);
  }
  [[gnu::always_inline]] static void operator delete(void* frame, std::size_t bytes) noexcept {
    free_block(frame, tight_size_class_for(bytes));
  }

  // NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls them so
#if defined(__clang__) || __GNUC__ >= 13
  [[nodiscard]] std::suspend_always initial_suspend() const noexcept { return {}; }
#else
  /// Records how far the header is from the start of the frame, which only an awaiter is told. It
  /// finds the promise through ThisThread, since a pointer in it would enlarge the frame.
  struct Measuring : std::suspend_always {
    [[gnu::always_inline]] void await_suspend(std::coroutine_handle<> start) const noexcept {
      auto& promise = *static_cast<PromiseBase*>(this_thread().request_subject);
      const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(&promise) -
                                      reinterpret_cast<std::uintptr_t>(start.address());
      promise.link = (distance - offsetof(FrameHeader, link)) / sizeof(void*);
      if (SINEW_RARELY(promise.link > FrameHeader::kOffsetBits)) report_mislaid_frame();
    }
  };
  [[nodiscard]] Measuring initial_suspend() noexcept {
    this_thread().request_subject = this;
    return {};
  }
#endif
  [[nodiscard]] std::suspend_always final_suspend() const noexcept {
    this_thread().request = Request::finish;
    return {};
  }
  void unhandled_exception() const noexcept { pass_error_on(); }

  template <class Work>
  [[gnu::always_inline]] auto await_transform(Work&& work) const {
    using Plain = std::remove_cvref_t<Work>;
    if constexpr (Awaitable<Work>) {
      return OperationAwaiter<Plain>(work);
    } else if constexpr (kIsAsync<Plain>) {
      return AsyncAwaiter<Unwrapped<Plain>>{&work};
    } else if constexpr (kIsTask<Plain>) {
      return JoinAwaiter(std::forward<Work>(work));
    } else if constexpr (OwnAwaiter<Plain>) {
      return AwaiterReference<std::remove_reference_t<Work>>{&work};
    } else {
      return ForeignAwaiting<Work>(std::forward<Work>(work));
    }
  }
  // NOLINTEND(readability-convert-member-functions-to-static)

  /// FrameHeader::link.
  std::uintptr_t link = 0;
};

template <class T>
struct PromiseOf : PromiseBase {
  Async<T> get_return_object() noexcept {
    return AsyncAccess::make<T>(std::coroutine_handle<PromiseOf>::from_promise(*this).address());
  }
  template <class Value = T>
    requires std::convertible_to<Value, T>
  void return_value(Value&& given) {
    if constexpr (kIsInline) {
      value.emplace(std::forward<Value>(given));
    } else {
      value = std::make_unique<T>(std::forward<Value>(given));
    }
  }
  T take() { return std::move(*value); }  // NOLINT(bugprone-unchecked-optional-access)

  /// A value with a stricter alignment would move the promise within its frame.
  static constexpr bool kIsInline = alignof(T) <= 2 * sizeof(void*);
  std::conditional_t<kIsInline, std::optional<T>, std::unique_ptr<T>> value;
};

template <>
struct PromiseOf<void> : PromiseBase {
  template <class Void = void>  // so that Async<void> need not be complete yet
  Async<Void> get_return_object() noexcept {
    return AsyncAccess::make<Void>(std::coroutine_handle<PromiseOf>::from_promise(*this).address());
  }
  void return_void() const noexcept {}
  void take() const noexcept {}
};

/// How a stackless task starts its outermost coroutine, and takes that one's result. `Result` is
/// void where nobody can ask for it.
template <class Result, class T>
struct StacklessCall {
  static void* start(Async<T>&& async) { return AsyncAccess::release(std::move(async)); }
  static void finish([[maybe_unused]] TaskRecord& task, void* frame) {
    Async<T> async = AsyncAccess::make<T>(frame);
    if constexpr (std::is_void_v<Result>) {
      rethrow_passed_error();
    } else {
      new (static_cast<TaskWithResult<Result>&>(task).storage) Result(AsyncAccess::result(async));
    }
  }
};

/// What awaiting a Work gives, as a value.
template <class Work>
using AwaitResult = std::decay_t<
    decltype(std::declval<PromiseBase&>().await_transform(std::declval<Work>()).await_resume())>;

/// `Work` is a reference for an lvalue, which is then not copied.
template <class Work>
Async<AwaitResult<Work>> as_async(Work work) {
  co_return co_await std::forward<Work>(work);
}

/// The rest of within(). `deadline_from(start)` gives the deadline.
template <class DeadlineFrom, class T>
Async<OptionalResult<T>> await_until(DeadlineFrom deadline_from, Async<T> work) {
  const TimePoint start = now();
  const TimePoint deadline = deadline_from(start);
  Deadline block(deadline, deadline <= start);
  co_await Ending{AsyncAccess::unstarted(work)};
  co_return call_under(block, [&] { return AsyncAccess::result(work); });
}

/// The rest of scoped().
Async<void> join_after(Scope& scope, Async<void> body);

template <class Work>
class ForeignAwaiter;

}  // namespace sinew::detail
