// A program's life: begin(), then the first end(), then clean_up().
//
// end() is the only step that other tasks and threads take. Under `mutex_` it halts the robot, sets
// `ending_`, after which the calls of Thread do nothing, and cancels the threads, present and
// future. clean_up() runs once the threads are gone, so no halt can come after it has reset the
// robot.
//
// *Signal tasks* are the tasks of timers and of signals' sources. They do not keep the program
// running, and are cancelled with the threads.
#include <sinew/cancel.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/scope.hpp>
#include <sinew/script/program.hpp>
#include <sinew/task_local.hpp>

#include "runtime/thread_table.hpp"

namespace sinew::script {
namespace {

/// The program that the calling task is a thread or a signal task of, or null.
const Program*& own_program() {
  static const TaskLocal<const Program*> program;
  return *program;
}

/// An operation that never completes, and that is not reported as a deadlock.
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
      table_(std::make_unique<ThreadTable>(options_.limits)) {}

Program::~Program() = default;

Outcome Program::run(Body main) {
  // run_thread() catches what bodies throw. This handles a thread that could not get a stack.
  const ScopeOptions failing{.on_error = [this](const auto& error) { end(outcome_of(error, {})); }};
  Scope signal_tasks(failing);
  Scope threads(failing);
  if (!begin(threads, signal_tasks)) return {Ending::stopped};
  try {
    // Only the threads' processor may use the thread table, so a task there starts the main thread.
    threads.go({.pinned = true}, [&] {
      processor_ = current_processor();
      launch((*table_)["main"], std::move(main));
    });
    wait(threads.joining());
    end({});
    wait_for_sounds();
  } catch (...) {
    end({Ending::stopped});
    clean_up();
    throw;
  }
  return clean_up();
}

void Program::stop() {
  request_stop();
  if (is_inside()) return throw_if_cancelled();
  const Shield shield;
  running_.wait();
}

bool Program::is_inside() const { return own_program() == this; }

bool Program::begin(Scope& threads, Scope& signal_tasks) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(begun_, true)) throw UsageError("a Program can run only once");
  if (ending_) return false;
  threads_ = &threads;
  signal_tasks_ = &signal_tasks;
  running_.add();
  return true;
}

void Program::launch(ThreadSlot& slot, Body body) {
  table_->check_room_for_thread();
  const TaskOptions options{.name = *slot.text,
                            .stack_size = options_.stack_size,
                            .priority = options_.priority,
                            .processor = processor_};
  auto task = [this, &slot, generation = ++slot.generation, body = std::move(body)] {
    Thread thread(*this, slot, generation);
    run_thread(thread, body);
  };
  table_->mark_running(slot, threads_->spawn(options, std::move(task)));
}

void Program::run_thread(Thread& thread, const Body& body) {
  own_program() = this;
  const Thread::InState shown(thread, hal::Timeline::State::running);
  try {
    if (thread.alive()) body(thread);
    thread.linger();
  } catch (const Cancelled&) {
    if (thread.alive()) end({Ending::stopped});  // not by a kill, so the scheduler is stopping
  } catch (...) {
    end(outcome_of(std::current_exception(), thread.name()));
  }
}

Task<> Program::spawn_signal_task(std::function<void()> job) {
  table_->add_signal_task();
  const auto leave = [](ThreadTable* table) { table->remove_signal_task(); };
  const TaskOptions options{.name = "script signal",
                            .priority = std::min(options_.priority + 1, kMaxPriority),
                            .processor = processor_};
  return signal_tasks_->spawn(options, [this, job = std::move(job), leave] {
    const std::unique_ptr<ThreadTable, decltype(leave)> place(table_.get(), leave);
    own_program() = this;
    job();
  });
}

// run() waits for every task in `threads_`, so one that never ends keeps the program running.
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
  signal_tasks_->cancel();
}

// Programs often end with a call of `say`. A stop ends this wait too, since it silences the
// speaker.
void Program::wait_for_sounds() {
  if (const std::lock_guard lock(mutex_); outcome_.ending != Ending::finished) return;
  if (auto* const speaker = robot_.find<hal::Speaker>()) speaker->finish();
}

void Program::end_if_deadlocked() {
  if (!table_->deadlocked()) return;
  Outcome outcome{Ending::deadlocked};
  outcome.message = "deadlock: every thread waits for something that can no longer happen";
  outcome.details = table_->describe_waits();
  end(std::move(outcome));
}

Outcome Program::clean_up() {
  const Shield shield;
  threads_->join();
  signal_tasks_->join();
  Outcome outcome;
  {
    const std::lock_guard lock(mutex_);
    threads_ = signal_tasks_ = nullptr;
    outcome = std::move(outcome_);
  }
  table_->add_activities(outcome);
  table_.reset();
  if (options_.before_reset) options_.before_reset(outcome);
  robot_.reset();
  running_.done();
  return outcome;
}

}  // namespace sinew::script
