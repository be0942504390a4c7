// The calls of Thread: starting, killing and joining threads, messages, output, and signals.
// thread_table.hpp says why they need no lock.
#include <charconv>
#include <sinew/cancel.hpp>
#include <sinew/script/program.hpp>
#include <sinew/select.hpp>
#include <sinew/sleep.hpp>

#include "runtime/handlers.hpp"
#include "runtime/thread_table.hpp"

namespace sinew::script {
namespace {

using Shown = hal::Timeline::State;

std::string number_text(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

/// Only its language could look into any other kind of message.
std::string preview_of(const Message& message) {
  if (const auto* const number = std::any_cast<double>(&message)) return number_text(*number);
  const auto* const text = std::any_cast<std::string>(&message);
  return text != nullptr ? '"' + *text + '"' : "(data)";
}

}  // namespace

Thread::Thread(Program& program, ThreadSlot& slot, std::uint64_t generation) noexcept
    : program_(program),
      slot_(slot),
      generation_(generation),
      timeline_(program.options_.timeline) {}

Thread::~Thread() = default;

const std::string& Thread::name() const noexcept { return *slot_.text; }
hal::Robot& Thread::robot() const noexcept { return program_.robot_; }
const ProgramOptions& Thread::options() const noexcept { return program_.options_; }
ThreadTable& Thread::table() const noexcept { return *program_.table_; }

bool Thread::holds_name() const noexcept {
  return slot_.generation == generation_ && slot_.state == ThreadSlot::State::running;
}

bool Thread::alive() const noexcept {
  return (holds_name() || (lingers_ && slot_.lingering.contains(generation_))) &&
         !program_.ending_.load(std::memory_order_acquire);
}

bool Thread::may_act() const {
  if (alive()) return true;
  // A stop from another processor sets `ending_` before it cancels the threads, and holds the mutex
  // in between. Taking the mutex waits for that cancellation to arrive.
  {
    const std::lock_guard cancelled(program_.mutex_);
  }
  throw_if_cancelled();
  return false;
}

// A killed thread may still be unwinding when the next of its name has started. And the timeline
// ends with what each thread was doing when the program was stopped.
void Thread::show_state() const {
  if (slot_.generation != generation_ || program_.ending_) return;
  timeline_->set_state(name(), state_.first, state_.second);
}

void Thread::start(std::string_view name, Body body, const Location& call) {
  if (!may_act()) return;
  ThreadSlot& target = table()[name];
  if (target.state == ThreadSlot::State::running) {
    fail(Error("cannot start thread \"" + *target.text + "\": a thread of that name is running",
               call));
  } else if (target.state == ThreadSlot::State::killed_before_start) {
    table().mark_finished(target);
  } else {
    program_.launch(target, std::move(body));
  }
}

void Thread::kill(std::string_view name) {
  if (!may_act()) return;
  ThreadSlot& target = table()[name];
  table().kill_lingering(target);
  if (target.state == ThreadSlot::State::unused) {
    target.state = ThreadSlot::State::killed_before_start;
  } else if (target.state == ThreadSlot::State::running) {
    target.task.cancel();
    table().mark_finished(target);
  }
  if (&target == &slot_) {
    program_.end_if_deadlocked();
    throw_if_cancelled();
  }
}

void Thread::send(std::string_view name, Message message) {
  if (!may_act()) return;
  if (timeline_ != nullptr) timeline_->add_message(this->name(), name, preview_of(message));
  table().deliver(table()[name], std::move(message));
}

template <class Op>
auto Thread::wait_for_others(Op operation, const ThreadSlot* target) {
  struct Unblock {
    Thread& thread;
    ~Unblock() {
      if (thread.holds_name()) thread.table().mark_unblocked(thread.slot_);
    }
  };

  throw_if_cancelled();
  if (operation.attempt()) return operation.result();
  const Unblock unblock{*this};
  const InState shown = target != nullptr ? InState(*this, Shown::joining, *target->text)
                                          : InState(*this, Shown::receiving);
  if (may_act() && !lingers_ && !current_deadline()) {
    table().mark_blocked(slot_, target);
    program_.end_if_deadlocked();
  }
  return sinew::wait(operation);
}

Thread::Joining::Joining(Thread& joiner, ThreadSlot& target) noexcept
    : QueuedOperation(joiner.table().lock, target.joiners), joiner_(&joiner), target_(&target) {}

// Under a Shield a killed thread gets no Cancelled. Its join then completes at once, so that it
// does not wait for threads that outlive it.
bool Thread::Joining::attempt() {
  return !joiner_->may_act() || target_->state == ThreadSlot::State::finished;
}

bool Thread::Joining::enlist() noexcept {
  return enlist_unless([] { return false; });
}

Awaited Thread::Joining::awaited() const noexcept {
  return {.action = "for the end of script thread", .name = *target_->text};
}

void Thread::Joining::result() const { static_cast<void>(joiner_->may_act()); }

Thread::Joining Thread::joining(std::string_view name) { return {*this, table()[name]}; }

void Thread::join(std::string_view name) {
  ThreadSlot& target = table()[name];
  wait_for_others(Joining(*this, target), &target);
}

bool Thread::join(std::string_view name, AnyDuration timeout) {
  Joining operation = joining(name);
  const InState shown(*this, Shown::joining, name);
  return operation.attempt() ||
         select(on(operation, [] { return true; }), on(after(timeout), [] { return false; }));
}

Thread::Receiving::Receiving(Thread& receiver) noexcept
    : QueuedOperation(receiver.table().lock, receiver.slot_.receivers), receiver_(&receiver) {}

bool Thread::Receiving::attempt() {
  if (!receiver_->may_act()) return true;
  if (receiver_->slot_.mailbox.empty()) return false;
  receiver_->table().take_message(receiver_->slot_, message_);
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
  const InState shown(*this, Shown::receiving);
  return select(on(receiving(), [](Message message) { return std::optional(std::move(message)); }),
                on(after(timeout), [this] { return try_receive(); }));
}

std::optional<Message> Thread::try_receive() {
  Receiving operation = receiving();
  if (!may_act() || !operation.attempt()) return std::nullopt;
  return operation.result();
}

void Thread::print(std::string_view text) {
  if (!may_act()) return;
  if (timeline_ != nullptr) timeline_->add_output(name(), text);
  if (program_.options_.output) program_.options_.output(text);
}

void Thread::notice(const std::string& line) {
  if (may_act() && options().notice && table().add_notice(line)) options().notice(line);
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

bool Thread::should_report_activity() const {
  const std::lock_guard lock(program_.mutex_);
  const Ending ending = program_.outcome_.ending;
  return (ending == Ending::failed || ending == Ending::deadlocked) && !has_reported_activity_ &&
         (holds_name() || slot_.lingering.contains(generation_));
}

void Thread::report_activity(std::string doing, std::vector<std::string> place) {
  if (!should_report_activity()) return;
  has_reported_activity_ = true;
  table().activities.emplace(name(), Activity{std::move(doing), std::move(place)});
}

void Thread::enter_event_mode() {
  if (may_act()) program_.enter_event_mode();
}

void Thread::linger() {
  if (!alive() || lingers_) return;
  if (program_.in_event_mode() && has_handlers()) {
    table().mark_lingering(slot_);
    lingers_ = true;
    const InState shown(*this, Shown::listening);
    while (has_handlers()) {
      sinew::wait(signalled());
      run_handlers();
    }
    table().end_lingering(slot_, generation_);
  } else {
    table().mark_finished(slot_);
  }
  program_.end_if_deadlocked();
}

Handlers& Thread::handlers() {
  if (!handlers_) handlers_ = std::make_unique<Handlers>(program_);
  return *handlers_;
}

std::uint64_t Thread::connect(std::shared_ptr<Signal> signal, Handler handler) {
  return may_act() ? handlers().connect(std::move(signal), std::move(handler)) : 0;
}

bool Thread::disconnect(std::uint64_t connection) noexcept {
  return handlers_ && handlers_->disconnect(connection);
}

bool Thread::has_handlers() const noexcept { return handlers_ && handlers_->connected(); }

std::shared_ptr<Timer> Thread::timer(AnyDuration interval) {
  return std::make_shared<Timer>(program_, interval.value());
}

Thread::Signalled::Signalled(Handlers& handlers) noexcept
    : QueuedOperation(handlers.lock, handlers.waiters), handlers_(&handlers) {}

bool Thread::Signalled::attempt() { return handlers_->due(); }

bool Thread::Signalled::enlist() noexcept {
  return enlist_unless([] { return false; });
}

Thread::Signalled Thread::signalled() { return Signalled(handlers()); }

void Thread::run_handlers() {
  if (!handlers_ || !handlers_->due() || !may_act()) return;
  const InState shown(*this, Shown::running, "a handler");
  handlers_->run();
}

void Thread::wait(AnyDuration length) {
  const std::chrono::duration<double, std::milli> milliseconds = length.value();
  const std::string detail = timeline_ != nullptr ? number_text(milliseconds.count()) + " ms" : "";
  const InState shown(*this, Shown::sleeping, detail);
  if (!has_handlers()) return sleep_for(length);
  const TimePoint deadline = later(now(), length);
  if (length.value() == Duration::zero()) yield();
  do {
    select(on(at(deadline), [] {}), on(signalled(), [] {}));
    run_handlers();
  } while (now() < deadline);
}

}  // namespace sinew::script
