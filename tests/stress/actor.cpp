#include "stress/actor.hpp"

#include <cerrno>
#include <sinew/blocking.hpp>
#include <sinew/generator.hpp>
#include <sinew/pin.hpp>
#include <sinew/select.hpp>
#include <sinew/sleep.hpp>

namespace sinew::stress {
namespace {

using namespace std::chrono_literals;

/// Longer than the monitor takes to find a processor stuck.
constexpr Duration kStall = 5ms;

Async<> sleep_and_check(TaskKind kind, Duration length) {
  const TimePoint start = now();
  co_await test::sleep_as(kind, length);
  require(now() - start >= length, "a sleep ended early");
}

/// errno and the exception being handled belong to the task, wherever a plain wait ends.
void keep_state_across_a_wait(int mark, Duration length) {
  try {
    throw mark;
  } catch (const int& thrown) {
    const std::exception_ptr handled = std::current_exception();
    errno = mark;
    sleep_for(length);
    require(errno == mark, "errno changed during a wait");
    require(thrown == mark && std::current_exception() == handled,
            "the exception being handled changed during a wait");
  }
}

Async<> stay_in_place(TaskKind kind, Duration length) {
  const Pin pin;
  const std::optional<std::size_t> before = current_processor();
  co_await test::sleep_as(kind, length);
  require(current_processor() == before, "a pinned task moved");
}

/// A coroutine inside the task waits, and is dropped before its end.
void wait_in_a_generator(Duration length) {
  Generator<Token> tokens([length](auto& yield) {
    const Token unwound;
    sleep_for(length);
    yield(Token(1));
  });
  require(tokens.begin()->id() == 1, "a generator gave the wrong value");
}

void call_a_helper(std::size_t id, Duration length) {
  const Token token = blocking([&] {
    std::this_thread::sleep_for(length);
    return Token(id);
  });
  require(token.id() == id, "blocking() gave another call's result");
}

}  // namespace

Async<> Actor::step() {
  ++operations_;
  Watchdog::feed();
  if (is_restless()) co_await fidget();
}

Async<> Actor::fidget() {
  switch (dice.below(16)) {
    case 0:
    case 1:
      co_return co_await sleep_and_check(kind, moment());
    case 2:
      co_return keep_state_across_a_wait(static_cast<int>(dice.between(1, 1000)), moment());
    case 3:
      co_return co_await stay_in_place(kind, moment());
    case 4:
      co_return call_a_helper(dice.below(1000), moment());
    case 5:
    case 6:
      co_return set_priority(any_priority());
    case 7:
      co_return std::this_thread::sleep_for(dice.one_in(32) ? kStall : moment());
    case 8:
      co_return wait_in_a_generator(moment());
    default:
      co_return co_await test::yield_as(kind);
  }
}

Async<> Actor::repeat_until_done(const Verb& verb, bool may_delegate) {
  bool returned = false;
  const Verb noting = [&](TaskKind runner) -> Async<> {
    co_await verb(runner);
    returned = true;
  };
  while (is_restless()) {
    co_await interrupt(noting, may_delegate);
    if (returned) co_return;
    tally_->interruptions.add();
  }
  co_await verb(kind);
}

Async<> Actor::interrupt(const Verb& verb, bool may_delegate) {
  const Duration limit = moment();
  if (may_delegate && dice.one_in(3)) {
    const Errand errand(*this, verb);
    const Shield shield;
    co_await test::within_as(kind, limit, test::wait_as(kind, errand.task.ending()));
    errand.task.cancel();
    co_await test::wait_as(kind, errand.task.joining());
  } else if (dice.one_in(4)) {
    co_await test::within_as(kind, moment(), test::within_as(kind, limit, verb(kind)));
  } else {
    co_await test::within_as(kind, limit, verb(kind));
  }
}

Async<bool> Actor::gamble(Operation& operation) {
  if (!is_restless()) co_return false;
  Sleeping limit = after(moment());
  std::array<Operation*, 2> both{&operation, &limit};
  const Operation* winner = nullptr;
  if (dice.one_in(4)) {
    winner = try_any(both);
  } else if (kind == TaskKind::stackless) {
    winner = co_await selecting_any(both);
  } else {
    winner = &wait_any(both);
  }
  if (winner != &operation) tally_->interruptions.add();
  co_return winner == &operation;
}

Duration Actor::moment() noexcept {
  return dice.one_in(8) ? 0ns : Duration(64 * dice.magnitude(13));
}

int Actor::any_priority() noexcept {
  return static_cast<int>(dice.one_in(2) ? dice.between(127, 129) : dice.below(256));
}

TaskKind Actor::any_kind() noexcept {
  return dice.below(2) < stage_->stackless_in_two ? TaskKind::stackless : TaskKind::stackful;
}

TaskOptions Actor::any_options() noexcept {
  TaskOptions options;
  if (!is_restless()) return options;
  if (dice.one_in(2)) options.priority = any_priority();
  if (dice.one_in(4)) options.stack_size = dice.between(3, 5) * (std::size_t{64} << 10);
  options.pinned = dice.one_in(3);
  return options;
}

Errand::Errand(Actor& actor, const Actor::Verb& verb)
    : task([&] {
        const TaskKind kind = actor.any_kind();
        Scheduler& scheduler = actor.any_scheduler();
        return test::spawn_as(kind, scheduler, actor.any_options(), [=] { return verb(kind); });
      }()) {}

Errand::~Errand() {
  task.cancel();
  const Shield shield;
  wait(task.ending());
}

}  // namespace sinew::stress
