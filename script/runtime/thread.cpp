// The thread calls. thread_table.hpp says why they need no lock.
#include <sinew/cancel.hpp>
#include <sinew/script/program.hpp>
#include <sinew/select.hpp>
#include <sinew/sleep.hpp>

#include "runtime/handlers.hpp"
#include "runtime/thread_table.hpp"

namespace sinew::script {

Thread::Thread(Program& program, Name& name, std::uint64_t start) noexcept
    : program_(program), name_(name), start_(start) {}

Thread::~Thread() = default;

const std::string& Thread::name() const noexcept { return *name_.text; }
hal::Robot& Thread::robot() const noexcept { return program_.robot_; }
const ProgramOptions& Thread::options() const noexcept { return program_.options_; }
Roster& Thread::roster() const noexcept { return *program_.roster_; }

bool Thread::holds_name() const noexcept {
  return name_.starts == start_ && name_.state == Name::State::running;
}

bool Thread::alive() const noexcept {
  return (holds_name() || (lingers_ && name_.lingerers.contains(start_))) &&
         !program_.ending_.load(std::memory_order_acquire);
}

bool Thread::may_act() const {
  if (alive()) return true;
  // A stop from another processor raises the flag before it cancels, and holds this in between.
  {
    const std::lock_guard cancelled(program_.mutex_);
  }
  throw_if_cancelled();
  return false;
}

void Thread::start(std::string_view name, Body body, const Location& call) {
  if (!may_act()) return;
  Name& target = roster()[name];
  if (target.state == Name::State::running) {
    fail(Error("cannot start thread \"" + *target.text + "\": a thread of that name is running",
               call));
  } else if (target.state == Name::State::doomed) {
    roster().mark_finished(target);
  } else {
    program_.launch(target, std::move(body));
  }
}

void Thread::kill(std::string_view name) {
  if (!may_act()) return;
  Name& target = roster()[name];
  roster().kill_lingerers(target);
  if (target.state == Name::State::unused) {
    target.state = Name::State::doomed;
  } else if (target.state == Name::State::running) {
    target.task.cancel();
    roster().mark_finished(target);
  }
  if (&target == &name_) {
    program_.end_if_deadlocked();
    throw_if_cancelled();
  }
}

void Thread::send(std::string_view name, Message message) {
  if (may_act()) roster().deliver(roster()[name], std::move(message));
}

template <class Op>
auto Thread::wait_for_others(Op operation, const Name* target) {
  struct Unstick {
    Thread& thread;
    ~Unstick() {
      if (thread.holds_name()) thread.roster().mark_unstuck(thread.name_);
    }
  };

  throw_if_cancelled();
  if (operation.attempt()) return operation.result();
  const Unstick unstick{*this};
  if (may_act() && !lingers_ && !current_deadline()) {
    roster().mark_stuck(name_, target);
    program_.end_if_deadlocked();
  }
  return sinew::wait(operation);
}

Thread::Joining::Joining(Thread& joiner, Name& target) noexcept
    : QueuedOperation(joiner.roster().lock, target.joiners), joiner_(&joiner), target_(&target) {}

// A dead thread that cannot be told so, under a Shield, must not wait for those who outlive it.
bool Thread::Joining::attempt() {
  return !joiner_->may_act() || target_->state == Name::State::finished;
}

bool Thread::Joining::enlist() noexcept {
  return enlist_unless([] { return false; });
}

Awaited Thread::Joining::awaited() const noexcept {
  return {.action = "for the end of script thread", .name = *target_->text};
}

void Thread::Joining::result() const { static_cast<void>(joiner_->may_act()); }

Thread::Joining Thread::joining(std::string_view name) { return {*this, roster()[name]}; }

void Thread::join(std::string_view name) {
  Name& target = roster()[name];
  wait_for_others(Joining(*this, target), &target);
}

bool Thread::join(std::string_view name, AnyDuration timeout) {
  Joining operation = joining(name);
  return operation.attempt() ||
         select(on(operation, [] { return true; }), on(after(timeout), [] { return false; }));
}

Thread::Receiving::Receiving(Thread& receiver) noexcept
    : QueuedOperation(receiver.roster().lock, receiver.name_.receivers), receiver_(&receiver) {}

bool Thread::Receiving::attempt() {
  if (!receiver_->may_act()) return true;
  if (receiver_->name_.mailbox.empty()) return false;
  receiver_->roster().collect(receiver_->name_, message_);
  return true;
}

bool Thread::Receiving::enlist() noexcept {
  return enlist_unless([] { return false; });
}

Awaited Thread::Receiving::awaited() const noexcept {
  return {.action = "for a message to script thread", .name = receiver_->name()};
}

Message Thread::receive() { return wait_for_others(receiving(), nullptr); }

std::optional<Message> Thread::receive(AnyDuration timeout) {
  if (std::optional<Message> message = try_receive()) return message;
  return select(on(receiving(), [](Message message) { return std::optional(std::move(message)); }),
                on(after(timeout), [this] { return try_receive(); }));
}

std::optional<Message> Thread::try_receive() {
  Receiving operation = receiving();
  if (!may_act() || !operation.attempt()) return std::nullopt;
  return operation.result();
}

void Thread::print(std::string_view text) {
  if (may_act() && program_.options_.output) program_.options_.output(text);
}

void Thread::notice(const std::string& line) {
  if (may_act() && options().notice && roster().add_notice(line)) options().notice(line);
}

void Thread::quit() {
  if (may_act()) program_.end({});
  throw_if_cancelled();
}

void Thread::fail(const Error& error) {
  if (may_act())
    program_.end({Ending::failed, error.what(), name(), error.location, error.details});
  throw_if_cancelled();
}

bool Thread::should_testify() const {
  const std::lock_guard lock(program_.mutex_);
  const Ending ending = program_.outcome_.ending;
  return (ending == Ending::failed || ending == Ending::deadlocked) && !has_testified_ &&
         (holds_name() || name_.lingerers.contains(start_));
}

void Thread::testify(std::string doing, std::vector<std::string> place) {
  if (!should_testify()) return;
  has_testified_ = true;
  roster().testimonies.emplace(name(), Testimony{std::move(doing), std::move(place)});
}

void Thread::enter_event_mode() {
  if (may_act()) program_.enter_event_mode();
}

void Thread::linger() {
  if (!alive() || lingers_) return;
  if (program_.in_event_mode() && has_handlers()) {
    roster().mark_lingering(name_);
    lingers_ = true;
    while (has_handlers()) {
      sinew::wait(signalled());
      run_handlers();
    }
    roster().end_lingering(name_, start_);
  } else {
    roster().mark_finished(name_);
  }
  program_.end_if_deadlocked();
}

}  // namespace sinew::script
