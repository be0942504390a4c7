// A program's life: begin(), then the first end(), then conclude().
//
// end() is the only thing that others do to a program. Under `mutex_` it halts the robot, raises
// `ending_`, from which every thread call does nothing, and cancels the threads, present and
// future. conclude() runs once they are gone, so no halt can come after it resets the robot.
//
// Assistants are the tasks behind timers and signals. They do not keep the program going, and are
// cancelled with the threads.
#include <sinew/cancel.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/scope.hpp>
#include <sinew/script/program.hpp>
#include <sinew/task_local.hpp>

#include "runtime/thread_table.hpp"

namespace sinew::script {
namespace {

/// The program of which the caller is a thread.
const Program*& own_program() {
  static const TaskLocal<const Program*> program;
  return *program;
}

class UntilStopped final : public Operation {
 public:
  bool attempt() override { return false; }
  bool enlist() noexcept override { return true; }
  void withdraw() noexcept override {}
  [[nodiscard]] Awaited awaited() const noexcept override {
    return {.action = "for the script to be stopped", .needs_nobody = true};
  }
  void result() const noexcept {}
};

Outcome outcome_of(const std::exception_ptr& thrown, const std::string& thread) {
  Outcome outcome{Ending::failed};
  outcome.thread = thread;
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    outcome.message = error.what();
    outcome.location = error.location;
    outcome.details = error.details;
  } catch (const Stopped&) {
    return {Ending::stopped};
  } catch (const std::exception& error) {
    outcome.message = error.what();
  } catch (...) {
    outcome.message = "an exception that is no std::exception";
  }
  return outcome;
}

}  // namespace

Program::Program(hal::Robot& robot, ProgramOptions options)
    : robot_(robot),
      options_(std::move(options)),
      roster_(std::make_unique<Roster>(options_.limits)) {}

Program::~Program() = default;

Outcome Program::run(Body main) {
  // host() catches what bodies throw. This is for a thread that could not get a stack.
  const ScopeOptions failing{.on_error = [this](const auto& error) { end(outcome_of(error, {})); }};
  Scope assistants(failing);
  Scope threads(failing);
  if (!begin(threads, assistants)) return {Ending::stopped};
  try {
    // The roster belongs to the threads' processor, so a task there launches the first of them.
    threads.go({.pinned = true}, [&] {
      processor_ = current_processor();
      launch((*roster_)["main"], std::move(main));
    });
    wait(threads.joining());
    end({});
    let_sounds_end();
  } catch (...) {
    end({Ending::stopped});
    conclude();
    throw;
  }
  return conclude();
}

void Program::stop() {
  request_stop();
  if (is_inside()) return throw_if_cancelled();
  const Shield shield;
  running_.wait();
}

bool Program::is_inside() const { return own_program() == this; }

bool Program::begin(Scope& threads, Scope& assistants) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(begun_, true)) throw UsageError("a Program can run only once");
  if (ending_) return false;
  threads_ = &threads;
  assistants_ = &assistants;
  running_.add();
  return true;
}

void Program::launch(Name& name, Body body) {
  roster_->check_room_for_thread();
  const TaskOptions options{.name = *name.text,
                            .stack_size = options_.stack_size,
                            .priority = options_.priority,
                            .processor = processor_};
  auto task = [this, &name, start = ++name.starts, body = std::move(body)] {
    Thread thread(*this, name, start);
    host(thread, body);
  };
  roster_->mark_running(name, threads_->spawn(options, std::move(task)));
}

void Program::host(Thread& thread, const Body& body) {
  own_program() = this;
  try {
    if (thread.alive()) body(thread);
    thread.linger();
  } catch (const Cancelled&) {
    if (thread.alive()) end({Ending::stopped});  // not by a kill, so the scheduler is stopping
  } catch (...) {
    end(outcome_of(std::current_exception(), thread.name()));
  }
}

Task<> Program::assist(std::function<void()> job) {
  roster_->add_assistant();
  const auto leave = [](Roster* roster) { roster->remove_assistant(); };
  const TaskOptions options{.name = "script signal",
                            .priority = std::min(options_.priority + 1, kMaxPriority),
                            .processor = processor_};
  return assistants_->spawn(options, [this, job = std::move(job), leave] {
    const std::unique_ptr<Roster, decltype(leave)> place(roster_.get(), leave);
    own_program() = this;
    job();
  });
}

// A task among the threads that never ends keeps run() waiting.
void Program::enter_event_mode() {
  if (event_mode_.exchange(true)) return;
  threads_->go({.name = "event mode", .processor = processor_}, [] { wait(UntilStopped()); });
}

void Program::end(Outcome outcome) noexcept {
  const std::lock_guard lock(mutex_);
  if (threads_ != nullptr && (!ending_ || outcome.ending == Ending::stopped)) {
    outcome.ending == Ending::finished ? robot_.wind_down() : robot_.halt();
  }
  if (ending_) return;
  outcome_ = std::move(outcome);
  ending_ = true;
  if (threads_ == nullptr) return;
  threads_->cancel();
  assistants_->cancel();
}

// Programs often close with a `say`. A stop ends this wait too, since it silences the speaker.
void Program::let_sounds_end() {
  if (const std::lock_guard lock(mutex_); outcome_.ending != Ending::finished) return;
  if (auto* const speaker = robot_.find<hal::Speaker>()) speaker->finish();
}

void Program::end_if_deadlocked() {
  if (!roster_->deadlocked()) return;
  Outcome outcome{Ending::deadlocked};
  outcome.message = "deadlock: every thread waits for something that can no longer happen";
  outcome.details = roster_->describe_waits();
  end(std::move(outcome));
}

Outcome Program::conclude() {
  const Shield shield;
  threads_->join();
  assistants_->join();
  Outcome outcome;
  {
    const std::lock_guard lock(mutex_);
    threads_ = assistants_ = nullptr;
    outcome = std::move(outcome_);
  }
  roster_->add_testimonies(outcome);
  roster_.reset();
  if (options_.before_reset) options_.before_reset(outcome);
  robot_.reset();
  running_.done();
  return outcome;
}

}  // namespace sinew::script
