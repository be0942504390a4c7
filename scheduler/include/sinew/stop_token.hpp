// Between Sinew's cancellation and the standard library's, in both directions.
#pragma once

#include <memory>
#include <sinew/scope.hpp>
#include <stop_token>

namespace sinew {

/// Cancels a task, or the children of a scope, when a stop is requested, or at once if one has
/// been. That ends when this is destroyed, which must be before the scope is.
class [[nodiscard]] CancelOnStop {
 public:
  template <class T>
  CancelOnStop(const std::stop_token& token, Task<T> task)
      : callback_(token, [task = std::move(task)] { task.cancel(); }) {}
  CancelOnStop(const std::stop_token& token, Scope& scope)
      : callback_(token, [&scope] { scope.cancel(); }) {}

 private:
  std::stop_callback<std::function<void()>> callback_;
};

/// Has a token on which a stop is requested when its maker is cancelled, or when the deadline of a
/// timed block that it was made in passes, whatever the maker is doing then. The token's callbacks
/// run on a task of their own. One that is made under a Shield follows only the deadlines inside
/// that. Its maker must destroy it, and later cancellations are then not passed on.
class [[nodiscard]] StopOnCancel {
 public:
  StopOnCancel();
  StopOnCancel(const StopOnCancel&) = delete;
  StopOnCancel& operator=(const StopOnCancel&) = delete;
  ~StopOnCancel();

  [[nodiscard]] std::stop_token token() const noexcept;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace sinew
