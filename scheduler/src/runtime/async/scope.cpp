// Joining a Scope with `co_await`. These only wait until no child is left. The plain calls then
// need no waiting, and decide what is thrown.
#include <sinew/async.hpp>

#include "runtime/task/scope_access.hpp"

namespace sinew {
namespace {

using detail::ScopeAccess;

Async<> cancel_and_drain(Scope& scope) {
  ScopeAccess::cancel_with_caller(scope);
  const Shield shield;
  co_await ScopeAccess::draining(scope);
}

}  // namespace

Async<> joined(Scope& scope) {
  std::exception_ptr interruption;
  bool was_cancelled = false;
  {
    Scope::Joining operation = scope.joining();
    try {
      co_await ScopeAccess::as_draining(operation);
    } catch (const Cancelled&) {
      was_cancelled = true;
      interruption = std::current_exception();
    } catch (...) {
      interruption = std::current_exception();
    }
  }
  if (interruption) co_await cancel_and_drain(scope);
  if (!interruption || was_cancelled) ScopeAccess::check_children(scope);
  if (interruption) std::rethrow_exception(interruption);
}

Async<> detail::join_after(Scope& scope, Async<> body) {
  std::exception_ptr error;
  try {
    co_await body;
  } catch (...) {
    error = std::current_exception();
  }
  if (!error) co_return co_await joined(scope);
  co_await cancel_and_drain(scope);
  std::rethrow_exception(error);
}

}  // namespace sinew
