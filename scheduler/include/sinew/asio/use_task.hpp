// A completion token that turns any of Asio's asynchronous calls into a wait of the calling task.
#pragma once

#include <boost/asio/async_result.hpp>
#include <sinew/detail/asio_call.hpp>

namespace sinew::asio {

/// The type of `use_task`. With it, a call parks the task and returns the handler's arguments:
/// nothing, one value or a std::tuple. A leading error code is thrown as a system_error instead,
/// and a leading exception_ptr is rethrown; `boost::asio::redirect_error` stores the code.
///
/// If the task is cancelled or times out, the call is cancelled too: by Boost 1.77's per-operation
/// cancellation, or as cancel_with() says. Either way the task waits for the call's handler, since
/// the call may be using the task's buffers. It then throws Cancelled, unless the call has
/// succeeded after all: that result is returned, and the next wait throws.
class UseTask {
 public:
  /// The call is started, continued and cancelled on a strand of `executor`. By default that is the
  /// executor which the call names, as those of Asio's own I/O objects do, and otherwise
  /// sinew::asio::executor(). Give the object's executor if other handlers use the object
  /// meanwhile.
  [[nodiscard]] UseTask on(boost::asio::any_io_executor executor) const {
    UseTask token = *this;
    token.executor_ = std::move(executor);
    return token;
  }

  /// For a call without per-operation cancellation: `cancel`, such as `[&] { timer.cancel(); }`, is
  /// called on that strand instead, if the call is still under way. It must not throw.
  [[nodiscard]] UseTask cancel_with(std::function<void()> cancel) const {
    UseTask token = *this;
    token.cancel_ = std::move(cancel);
    return token;
  }

 private:
  friend sinew::detail::AsioCall;

  std::optional<boost::asio::any_io_executor> executor_;
  std::function<void()> cancel_;
};

inline const UseTask use_task{};

}  // namespace sinew::asio

template <class Return, class... Values>
class boost::asio::async_result<sinew::asio::UseTask, Return(Values...)> {
  using Call = sinew::detail::AsioCallGiving<std::decay_t<Values>...>;

 public:
  using return_type = decltype(std::declval<Call&>().result());

  template <class Initiation, class... Arguments>
  static return_type initiate(Initiation initiation, const sinew::asio::UseTask& token,
                              Arguments&&... arguments) {
    const auto call = std::make_shared<Call>(token, initiation);
    call->run([&] {
      std::invoke(std::move(initiation), typename Call::Handler(call),
                  std::forward<Arguments>(arguments)...);
    });
    return call->result();
  }
};
