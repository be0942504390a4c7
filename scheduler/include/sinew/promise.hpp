// A value that is set once and awaited by any number of tasks.
#pragma once

#include <atomic>
#include <exception>
#include <optional>
#include <sinew/wait_group.hpp>
#include <variant>

namespace sinew {

namespace detail {
/// The error as other tasks are to get it: a Cancelled, which means that its own task was
/// cancelled, becomes a TaskCancelled.
std::exception_ptr for_other_tasks(std::exception_ptr error) noexcept;
}  // namespace detail

/// Promise and future in one object, which allocates nothing. Like a channel it is shared by
/// reference or by std::shared_ptr, and it may be destroyed as soon as a get() has returned.
template <class T = void>
class Promise {
  using Value = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

 public:
  /// Makes the value from `args`. Throws UsageError if a value or an error has been set before. If
  /// making the value throws, that becomes the promise's error.
  template <class... Args>
    requires std::constructible_from<Value, Args...>
  void set_value(Args&&... args) {
    claim();
    try {
      value_.emplace(std::forward<Args>(args)...);
    } catch (...) {
      error_ = detail::for_other_tasks(std::current_exception());
    }
    unset_.done();
  }

  /// If the error is the setter's own Cancelled, get() throws TaskCancelled.
  void set_error(std::exception_ptr error) {
    if (!error) detail::misuse("a Promise's error must not be null");
    claim();
    error_ = detail::for_other_tasks(std::move(error));
    unset_.done();
  }

  class [[nodiscard]] Getting final : public WaitGroup::Waiting {
   public:
    explicit Getting(Promise& promise) noexcept : Waiting(promise.unset_), promise_(&promise) {}

    std::add_lvalue_reference_t<T> result() const {
      if (promise_->error_) std::rethrow_exception(promise_->error_);
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): set, since there is no error
      if constexpr (!std::is_void_v<T>) return *promise_->value_;
    }
    Awaited awaited() const noexcept override {
      return {.action = "for promise", .object = promise_};
    }

   private:
    Promise* promise_;
  };

  /// Waits, and then refers to the value or rethrows the error.
  std::add_lvalue_reference_t<T> get() { return wait(getting()); }
  Getting getting() noexcept { return Getting(*this); }

  [[nodiscard]] bool ready() { return getting().attempt(); }

 private:
  void claim() {
    if (claimed_.exchange(true)) detail::misuse("a Promise can be set only once");
  }

  /// Falls to 0 when the value or the error has been stored.
  WaitGroup unset_{1};
  /// Someone has begun to set it.
  std::atomic<bool> claimed_{false};
  std::optional<Value> value_;
  std::exception_ptr error_;
};

}  // namespace sinew
