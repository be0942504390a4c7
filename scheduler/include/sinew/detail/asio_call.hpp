// One asynchronous call of Asio's, and the task that waits for it: see asio/use_task.hpp.
//
// The call's start, its intermediate handlers, its cancellation and its final handler all run on
// one strand, as Asio requires. The start and the final handler each hold a *ticket*, which they
// give back when they have run, or are destroyed without running. The task returns only when both
// are back, so the call may refer to the task's stack. A cancellation can still be queued on the
// strand then, which is why the state is shared.
#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/system/system_error.hpp>
#include <boost/version.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <sinew/asio/executor.hpp>
#include <sinew/cancel.hpp>
#include <sinew/wait_group.hpp>
#include <tuple>

#if BOOST_VERSION >= 107700
#include <boost/asio/cancellation_signal.hpp>
#endif

namespace sinew::detail {

class AsioCall : public std::enable_shared_from_this<AsioCall> {
 public:
  /// Type-erased, because Beast cannot keep a work guard of a strand<any_io_executor>.
  using Strand = boost::asio::any_io_executor;

  template <class Token, class Initiation>
  AsioCall(const Token& token, const Initiation& initiation)
      : strand_(boost::asio::strand<boost::asio::any_io_executor>(
            token.executor_ ? *token.executor_ : executor_of(initiation))),
        cancel_(token.cancel_) {}

  /// Has `start` called on the strand, and waits for the end of the call that it starts.
  void run(const std::function<void()>& start) {
    throw_if_cancelled();
    boost::asio::post(strand_, [ticket = Ticket(shared_from_this()), &start] {
      try {
        start();
      } catch (...) {
        ticket->start_error_ = std::current_exception();
      }
    });
    try {
      wait(Ending(tickets_));
    } catch (const Cancelled&) {
      cancel_and_await();
      if (!has_succeeded()) throw;
    } catch (...) {  // the error of a Scope's child, which interrupts only this one wait
      cancel_and_await();
      throw;
    }
    if (start_error_) std::rethrow_exception(start_error_);
  }

 protected:
  /// What the final handler's arguments say of the call.
  enum class Outcome : std::uint8_t { none, failure, success, untold };

  class Ticket {
   public:
    explicit Ticket(std::shared_ptr<AsioCall> call) : call_(std::move(call)) {
      call_->tickets_.add();
    }
    Ticket(Ticket&&) noexcept = default;
    ~Ticket() {
      if (call_) call_->tickets_.done();
    }
    AsioCall* operator->() const noexcept { return call_.get(); }

   private:
    std::shared_ptr<AsioCall> call_;
  };

  /// The base of the final handler. It tells Asio about the strand and the cancellation signal.
  class HandlerBase {
   public:
    explicit HandlerBase(std::shared_ptr<AsioCall> call)
        : call_(call.get()), ticket_(std::move(call)) {}

    using executor_type = Strand;
    [[nodiscard]] Strand get_executor() const noexcept { return call_->strand_; }
#if BOOST_VERSION >= 107700
    using cancellation_slot_type = boost::asio::cancellation_slot;
    [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept {
      return call_->signal_.slot();
    }
#endif

   protected:
    /// Asio may ask a handler that it has moved from for its executor.
    AsioCall* call_;
    Ticket ticket_;
  };

  Outcome outcome_ = Outcome::none;

 private:
  struct Ending final : WaitGroup::Waiting {
    using Waiting::Waiting;
    Awaited awaited() const noexcept override { return {.action = "for an Asio call"}; }
  };

  template <class Initiation>
  static boost::asio::any_io_executor executor_of(const Initiation& initiation) {
    if constexpr (requires { boost::asio::any_io_executor(initiation.get_executor()); }) {
      return initiation.get_executor();
    } else {
      return asio::executor();
    }
  }

  /// A call that cannot tell of a failure may have been cut short, if it was asked to be.
  [[nodiscard]] bool has_succeeded() const noexcept {
    return outcome_ == Outcome::success || (outcome_ == Outcome::untold && !was_cancelled_);
  }

  void cancel_and_await() noexcept {
    const Shield shield;
    try {
      boost::asio::post(strand_, [call = shared_from_this()] { call->cancel_now(); });
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the call runs to its end
    }
    wait(Ending(tickets_));
  }

  void cancel_now() {
    // While the handler's ticket is out, the task and all that `cancel_` refers to are still there.
    if (Ending(tickets_).attempt() || outcome_ != Outcome::none) return;
    if (cancel_) {
      was_cancelled_ = true;
      return cancel_();
    }
#if BOOST_VERSION >= 107700
    was_cancelled_ = signal_.slot().has_handler();
#pragma push_macro("emit")  // Qt's
#undef emit
    signal_.emit(boost::asio::cancellation_type::terminal);
#pragma pop_macro("emit")
#endif
  }

  const Strand strand_;
  const std::function<void()> cancel_;
#if BOOST_VERSION >= 107700
  boost::asio::cancellation_signal signal_;
#endif
  WaitGroup tickets_;
  std::exception_ptr start_error_;
  bool was_cancelled_ = false;
};

inline void throw_if_set(const boost::system::error_code& error) {
  if (error) throw boost::system::system_error(error);
}
inline void throw_if_set(const std::error_code& error) {
  if (error) throw std::system_error(error);
}
inline void throw_if_set(const std::exception_ptr& error) {
  if (error) std::rethrow_exception(error);
}

template <class T>
concept AsioError = std::same_as<T, boost::system::error_code> ||
                    std::same_as<T, std::error_code> || std::same_as<T, std::exception_ptr>;

/// A call whose final handler takes `Values`.
template <class... Values>
class AsioCallGiving final : public AsioCall {
 public:
  using AsioCall::AsioCall;

  class Handler : public HandlerBase {
   public:
    using HandlerBase::HandlerBase;

    void operator()(Values... values) {
      const Ticket given_back(std::move(ticket_));
      auto& call = static_cast<AsioCallGiving&>(*call_);
      call.outcome_ = outcome_of(values...);
      call.values_.emplace(std::move(values)...);
    }
  };

  auto result() {
    if (!values_) {
      throw boost::system::system_error(boost::asio::error::operation_aborted,
                                        "the call's handler was destroyed without being called");
    }
    return std::apply([](Values&... values) { return unpack(values...); }, *values_);
  }

 private:
  static Outcome outcome_of(const auto&... /*values*/) noexcept { return Outcome::untold; }
  static Outcome outcome_of(const AsioError auto& error, const auto&... /*values*/) noexcept {
    return error ? Outcome::failure : Outcome::success;
  }

  static auto pack(auto&... values) {
    if constexpr (sizeof...(values) == 1) {
      return (std::move(values), ...);
    } else if constexpr (sizeof...(values) > 1) {
      return std::make_tuple(std::move(values)...);
    }
  }
  static auto unpack(auto&... values) { return pack(values...); }
  static auto unpack(AsioError auto& error, auto&... values) {
    throw_if_set(error);
    return pack(values...);
  }

  std::optional<std::tuple<Values...>> values_;
};

}  // namespace sinew::detail
