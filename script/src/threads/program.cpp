// A program's life: begin(), then the first end(), then conclude().
//
// end() is the only thing that others do to a program. Under `mutex_` it halts the robot, raises
// `ending_`, from which every thread call does nothing, and cancels the threads, present and
// future. conclude() runs once they are gone, so no halt can come after it releases the robot.
#include <sinew/cancel.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/scope.hpp>
#include <sinew/script/program.hpp>
#include <sinew/task_local.hpp>

#include "threads/roster.hpp"

namespace sinew::script {
namespace {

/// The program of which the caller is a thread.
const Program*& own_program() {
  static const TaskLocal<const Program*> program;
  return *program;
}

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
  Scope threads({.on_error = [this](const auto& error) { end(outcome_of(error, {})); }});
  if (!begin(threads)) return {Ending::stopped};
  try {
    // The roster belongs to the threads' processor, so a task there launches the first of them.
    threads.go({.pinned = true}, [&] {
      processor_ = current_processor();
      launch((*roster_)["main"], std::move(main));
    });
    wait(threads.joining());
  } catch (...) {
    end({Ending::stopped});
    const Shield shield;
    threads.join();
    conclude();
    throw;
  }
  end({});
  return conclude();
}

void Program::stop() {
  request_stop();
  if (own_program() == this) return throw_if_cancelled();
  const Shield shield;
  running_.wait();
}

bool Program::begin(Scope& threads) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(begun_, true)) throw UsageError("a Program can run only once");
  if (ending_) return false;
  threads_ = &threads;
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
  } catch (const Cancelled&) {
    if (thread.alive()) end({Ending::stopped});  // not by a kill, so the scheduler is stopping
  } catch (...) {
    end(outcome_of(std::current_exception(), thread.name()));
  }
  if (!thread.alive()) return;
  roster_->mark_finished(thread.name_);
  end_if_deadlocked();
}

void Program::end(Outcome outcome) noexcept {
  const std::lock_guard lock(mutex_);
  if (ending_) return;
  if (threads_ != nullptr) robot_.halt();
  outcome_ = std::move(outcome);
  ending_ = true;
  if (threads_ != nullptr) threads_->cancel();
}

void Program::end_if_deadlocked() {
  if (!roster_->deadlocked()) return;
  Outcome outcome{Ending::deadlocked};
  outcome.message = "deadlock: every thread waits for something that can no longer happen";
  outcome.details = roster_->describe_waits();
  end(std::move(outcome));
}

Outcome Program::conclude() {
  Outcome outcome;
  {
    const std::lock_guard lock(mutex_);
    threads_ = nullptr;
    outcome = std::move(outcome_);
  }
  roster_.reset();
  robot_.release();
  running_.done();
  return outcome;
}

}  // namespace sinew::script
