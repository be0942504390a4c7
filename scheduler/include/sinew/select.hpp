// Waiting for the first of several operations.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <sinew/detail/optional_result.hpp>
#include <sinew/operation.hpp>
#include <vector>

namespace sinew {

/// Completes one of the operations if any is ready, each ready one being as likely as another, and
/// abandons the rest. Returns it, or null if at some instant none was ready. Reorders `operations`.
Operation* try_any(std::span<Operation*> operations);

namespace detail {

/// Attempts the operations in a random order, and returns the first that completes, or null.
Operation* attempt_any(std::span<Operation*> operations);

/// attempt_in_wait() for several operations.
[[gnu::always_inline]] inline Operation* attempt_any_in_wait(Waiter& self,
                                                             std::span<Operation*> operations) {
  Operation* const winner = attempt_any(operations);
  if (winner != nullptr) check_for_false_end(self, *winner);
  return winner;
}

/// Abandons every operation but the winner, however the wait ends.
struct Losers {
  std::span<Operation*> operations;
  Operation* winner = nullptr;
  ~Losers() {
    for (Operation* const operation : operations) {
      if (operation != winner) operation->abandon();
    }
  }
};

}  // namespace detail

/// Waits until exactly one of the operations has completed, and returns it; the others consume
/// nothing. With none, it waits until it is cancelled. Reorders `operations`.
[[gnu::always_inline]] inline Operation& wait_any(std::span<Operation*> operations) {
  detail::Losers losers{operations};
  detail::Waiter& self = detail::begin_wait();
  while ((losers.winner = detail::attempt_any_in_wait(self, operations)) == nullptr) {
    detail::Waiting::park_on_all(self, losers.operations);
    if ((losers.winner = detail::Waiting::end(self, operations)) != nullptr) break;
  }
  return *losers.winner;
}

namespace detail {

template <class Handler, class Op>
concept TakesResultOf = std::is_invocable_v<Handler&, decltype(std::declval<Op&>().result())>;

}  // namespace detail

/// An operation and what to do if it wins. See on().
template <class Op, class Handler>
struct [[nodiscard]] Case {
  Op operation;
  Handler handler;

  /// By value, since the handler may return a reference to the result, which ends here.
  auto run() {
    if constexpr (detail::TakesResultOf<Handler, Op>) {
      return handler(operation.result());
    } else if constexpr (std::is_invocable_v<Handler&>) {
      static_cast<void>(operation.result());
      return handler();
    }
  }
};

/// A case for select(). The handler takes the operation's result, or nothing.
template <Awaitable Op, class Handler>
Case<Op, Handler> on(Op&& operation, Handler handler) {
  constexpr bool kHandlerFits = detail::TakesResultOf<Handler, Op> || std::is_invocable_v<Handler&>;
  static_assert(kHandlerFits,
                "a select handler must take its operation's result, or nothing: the result of "
                "Channel<T>::receiving() is std::optional<T>");
  return {std::forward<Op>(operation), std::move(handler)};
}

namespace detail {

/// Never defined. It lets the compiler go on after a static_assert without reporting more.
struct MistakenCase {
  Operation& operation;
  void run();
};

}  // namespace detail

template <class NoOperation, class Handler>
  requires(!Awaitable<NoOperation>)
detail::MistakenCase on(NoOperation&& /*operation*/, Handler /*handler*/) {
  constexpr bool kIsOperation = Awaitable<NoOperation>;  // or the concept would be explained too
  static_assert(kIsOperation,
                "on() takes an operation, the -ing form of a call: channel.receiving(), and not "
                "channel or channel.recv()");
  __builtin_unreachable();
}

namespace detail {

template <class... Results>
concept HaveCommonType = requires { typename std::common_type_t<Results...>; };

/// The common type of the handlers' results. Without one it is void, and run_winner() says why.
template <class... Results>
using CommonResult =
    typename std::conditional_t<HaveCommonType<Results...>, std::common_type<Results...>,
                                std::type_identity<void>>::type;

template <class... Cases>
using SelectResult = CommonResult<decltype(std::declval<Cases&>().run())...>;

template <class Result, class First, class... Rest>
[[gnu::always_inline]] inline Result run_winner(const Operation& winner, First& first,
                                                Rest&... rest) {
  constexpr bool kResultsAgree =
      HaveCommonType<Result, decltype(first.run()), decltype(rest.run())...>;
  static_assert(kResultsAgree, "the handlers of a select must all return the same type, or none");
  if constexpr (kResultsAgree) {
    if constexpr (sizeof...(Rest) > 0) {
      if (&winner != &first.operation) return run_winner<Result>(winner, rest...);
    }
    return first.run();
  }
}

}  // namespace detail

/// Waits for the first of the cases' operations, and returns what its handler returns. The choice
/// among ready ones is fair, and the others consume nothing.
template <class... Cases>
[[gnu::always_inline]] inline detail::SelectResult<Cases...> select(Cases&&... cases) {
  std::array<Operation*, sizeof...(Cases)> operations{&cases.operation...};
  return detail::run_winner<detail::SelectResult<Cases...>>(wait_any(operations), cases...);
}

/// select() without the wait. Gives the handler's result as a std::optional, or as a bool if it has
/// none.
template <class... Cases>
detail::OptionalResult<detail::SelectResult<Cases...>> try_select(Cases&&... cases) {
  std::array<Operation*, sizeof...(Cases)> operations{&cases.operation...};
  const Operation* const winner = try_any(operations);
  if (winner == nullptr) return {};
  return detail::call_for_optional(
      [&] { return detail::run_winner<detail::SelectResult<Cases...>>(*winner, cases...); });
}

template <class T>
class Async;

/// A select whose cases are added at run time. Waiting uses them up; a Selector that is filled
/// again reuses its memory. For one task at a time.
class Selector {
 public:
  Selector() = default;
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  ~Selector() { clear(); }

  /// The handler may not use this Selector.
  template <Awaitable Op, class Handler>
  Selector& on(Op&& operation, Handler handler) {
    static_assert(
        !requires { std::remove_cvref_t<Op>::kMayBorrowTemporary; },
        "a Selector outlives temporaries: write sending(std::ref(value))");
    using Stored = Entry<Case<Op, Handler>>;
    static_assert(alignof(Stored) <= alignof(std::max_align_t));
    auto* const entry = new (reserve(sizeof(Stored)))
        Stored(sinew::on(std::forward<Op>(operation), std::move(handler)));
    add(*entry, entry->value.operation);
    return *this;
  }

  /// Waits for one case and runs its handler. Returns its position, counted from 0.
  std::size_t wait();
  /// The same for `co_await`, with <sinew/async.hpp>.
  Async<std::size_t> waiting();
  /// The same without the wait: nothing if no case is ready.
  std::optional<std::size_t> try_now();

  [[nodiscard]] bool empty() const noexcept { return operations_.empty(); }
  void clear() noexcept;

 private:
  struct AnyCase {
    virtual ~AnyCase() = default;
    virtual void run() = 0;
  };

  template <class C>
  struct Entry final : AnyCase {
    explicit Entry(C&& added) : value(std::move(added)) {}
    void run() override { value.run(); }
    C value;
  };

  /// One case. Its memory is kept for the next case in the same position.
  struct Slot {
    std::vector<std::max_align_t> memory;
    AnyCase* entry = nullptr;
    Operation* operation = nullptr;
  };

  void* reserve(std::size_t bytes);
  void add(AnyCase& entry, Operation& operation) noexcept;
  template <class Choose>
  std::optional<std::size_t> run(Choose choose);

  std::vector<Slot> slots_;
  std::vector<Operation*> operations_;
};

}  // namespace sinew
