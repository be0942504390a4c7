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

void sleep_and_check(Duration length) {
  const TimePoint start = now();
  sleep_for(length);
  require(now() - start >= length, "a sleep ended early");
}

/// errno and the exception being handled belong to the task, wherever it wakes.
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

void stay_in_place(Duration length) {
  const Pin pin;
  const std::optional<std::size_t> before = current_processor();
  sleep_for(length);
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

void Actor::step() {
  ++operations_;
  Watchdog::feed();
  if (is_restless()) fidget();
}

void Actor::fidget() {
  switch (dice.below(16)) {
    case 0:
    case 1:
      return sleep_and_check(moment());
    case 2:
      return keep_state_across_a_wait(static_cast<int>(dice.between(1, 1000)), moment());
    case 3:
      return stay_in_place(moment());
    case 4:
      return call_a_helper(dice.below(1000), moment());
    case 5:
    case 6:
      return set_priority(any_priority());
    case 7:
      return std::this_thread::sleep_for(dice.one_in(32) ? kStall : moment());
    case 8:
      return wait_in_a_generator(moment());
    default:
      return yield();
  }
}

void Actor::insist_here(const Verb& verb) { insist(verb, false); }
void Actor::insist(const Verb& verb) { insist(verb, true); }

void Actor::insist(const Verb& verb, bool may_delegate) {
  while (is_restless()) {
    bool returned = false;
    interrupt(
        [&] {
          verb();
          returned = true;
        },
        may_delegate);
    if (returned) return;
    tally_->interruptions.add();
  }
  verb();
}

void Actor::interrupt(const Verb& verb, bool may_delegate) {
  const Duration limit = moment();
  if (may_delegate && dice.one_in(3)) {
    const Errand errand(*this, verb);
    const Shield shield;
    with_timeout(limit, [&] { wait(errand.task.ending()); });
    errand.task.cancel();
    errand.task.join();
  } else if (dice.one_in(4)) {
    with_timeout(moment(), [&] { with_timeout(limit, verb); });
  } else {
    with_timeout(limit, verb);
  }
}

bool Actor::gamble(Operation& operation) {
  if (!is_restless()) return false;
  Sleeping limit = after(moment());
  std::array<Operation*, 2> both{&operation, &limit};
  if ((dice.one_in(4) ? try_any(both) : &wait_any(both)) == &operation) return true;
  tally_->interruptions.add();
  return false;
}

Duration Actor::moment() noexcept {
  return dice.one_in(8) ? 0ns : Duration(64 * dice.magnitude(13));
}

int Actor::any_priority() noexcept {
  return static_cast<int>(dice.one_in(2) ? dice.between(127, 129) : dice.below(256));
}

TaskOptions Actor::any_options() noexcept {
  TaskOptions options;
  if (!is_restless()) return options;
  if (dice.one_in(2)) options.priority = any_priority();
  if (dice.one_in(4)) options.stack_size = dice.between(3, 5) * (std::size_t{64} << 10);
  options.pinned = dice.one_in(3);
  return options;
}

Errand::Errand(Actor& actor, Actor::Verb verb)
    : task(actor.any_scheduler().spawn(actor.any_options(), std::move(verb))) {}

Errand::~Errand() {
  task.cancel();
  const Shield shield;
  wait(task.ending());
}

}  // namespace sinew::stress
