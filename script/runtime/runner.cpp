// The runner. Each request becomes a *job*, which runs a program or only resets the robot. One
// task, the *worker*, does the jobs in order.
//
// These hold under `mutex_`:
// - The first job is the one that the worker is doing, or will do next. It leaves the queue only
//   once its threads are gone and the robot is reset, so programs cannot overlap.
// - Every job but the last has been stopped. Whoever adds a job stops the one before, and that
//   halts the robot on the caller's own thread, however busy the scheduler is.
// - A halt outside a running program is followed by a job that resets the robot.
// - `commands_` belongs to the last job. It is empty unless that job is a direct program that has
//   not been stopped.
//
// Bodies and functions that the host has passed in are destroyed outside the mutex, because their
// destructors may call the runner.
#include <deque>
#include <sinew/hal/robot.hpp>
#include <sinew/script/program.hpp>
#include <sinew/script/runner.hpp>
#include <sinew/task_local.hpp>

#include "runtime/front_panel.hpp"
#include "runtime/observer_dispatcher.hpp"

namespace sinew::script {

class Runner::JobQueue {
 public:
  JobQueue(Scheduler* scheduler, hal::Robot& robot, RunnerOptions options)
      : robot_(robot),
        dispatcher_(std::move(options.observers)),
        options_(std::move(options.program)) {
    // The priority is above the threads' and their timers', so that busy ones cannot delay a reset.
    const TaskOptions how{.name = "script runner",
                          .priority = std::min(options_.priority + 2, kMaxPriority),
                          .daemon = true};
    const auto start = [&](auto work) {
      return scheduler != nullptr ? scheduler->spawn(how, work) : spawn(how, work);
    };
    task_ = start([this] { work(); });
    if (auto* const keys = robot.find<hal::Keys>()) {
      key_watcher_ = start([this, presses = keys->events().subscribe(hal::Interest::passive)] {
        await_power_key(presses, [this] { request_stop(); });
      });
    }
  }

  void close() noexcept {
    request_stop();
    const Shield shield;
    for (const Task<>& task : {key_watcher_, task_}) {
      if (!task) continue;
      task.cancel();
      wait(task.ending());
    }
  }

  Run run(Mode mode, std::string name, Body main) {
    DroppedBodies dropped;
    const std::lock_guard lock(mutex_);
    stop_last(dropped);
    return add({mode, mode == Mode::normal ? ++last_number_ : 0, std::move(name)}, std::move(main));
  }

  Run run_direct(Body command) {
    DroppedBodies dropped;
    const std::lock_guard lock(mutex_);
    if (commands_.size() >= options_.limits.commands) {
      throw std::length_error("too many direct commands are waiting; the limit is " +
                              std::to_string(options_.limits.commands));
    }
    if (jobs_.empty() || jobs_.back().stopped || jobs_.back().script().mode != Mode::direct) {
      stop_last(dropped);
      if (Run run = add({Mode::direct}, {}); closed_) return run;
    }
    // A direct program that has quit may still be waiting for its last sound to end.
    if (Program& last = *jobs_.back().program; last.is_ending()) last.request_stop();
    commands_.push_back(std::move(command));
    command_added_.try_send(true);
    return jobs_.back().run;
  }

  Run request_stop() {
    DroppedBodies dropped;
    const std::lock_guard lock(mutex_);
    robot_.halt();
    stop_last(dropped);
    // A queued reset can be shared, but not the first job: that one may have begun, and may have
    // released the robot already.
    if (jobs_.size() > 1 && !jobs_.back().program) return jobs_.back().run;
    Run reset;
    if (closed_) {
      robot_.reset();
      reset.record_->outcome.set_value(Ending::stopped);
    } else {
      jobs_.push_back({.run = reset, .stopped = true});
      job_added_.try_send(true);
    }
    return reset;
  }

  /// Whether the caller is a task that the present job waits for.
  bool is_inside() const {
    const std::lock_guard lock(mutex_);
    if (*is_worker_) return true;
    return !jobs_.empty() && jobs_.front().program && jobs_.front().program->is_inside();
  }

  void flush() { dispatcher_.flush(); }

  void define(std::string name, HostFunction function) {
    const std::lock_guard lock(mutex_);
    std::swap(options_.functions[std::move(name)], function);
  }

  std::pair<State, std::optional<Mode>> status() const {
    const std::lock_guard lock(mutex_);
    if (jobs_.empty()) return {State::ready, {}};
    const Job& job = jobs_.front();
    if (job.stopped || job.program->is_ending()) return {State::resetting, {}};
    const bool event_driven = job.script().mode != Mode::direct && job.program->in_event_mode();
    return {job.running ? State::running : State::starting,
            event_driven ? Mode::event_driven : job.script().mode};
  }

 private:
  /// Declare one before locking the mutex, so that the bodies are destroyed after it is unlocked.
  using DroppedBodies = std::deque<Body>;

  struct Job {
    [[nodiscard]] const Script& script() const noexcept { return run.script(); }
    [[nodiscard]] ObserverDispatcher::SharedScript shared_script() const noexcept {
      return {run.record_, &script()};
    }

    Run run;
    std::unique_ptr<Program> program{};  // null for a job that only resets the robot
    Body main{};
    bool stopped = false;
    bool running = false;
  };

  // The caller of stop_last() and add() must hold the mutex.

  void stop_last(DroppedBodies& dropped) {
    if (jobs_.empty() || std::exchange(jobs_.back().stopped, true)) return;
    jobs_.back().program->request_stop();
    dropped.swap(commands_);
    dropped.push_back(std::exchange(jobs_.back().main, {}));
  }

  Run add(Script script, Body&& main) {
    Job job{.run = {}};
    job.run.record_->script = std::move(script);
    if (closed_) {
      job.run.record_->outcome.set_value(Ending::stopped);
      return job.run;
    }
    job.main = std::move(main);
    ProgramOptions options = options_;
    options.output = [this, of = job.shared_script()](std::string_view text) {
      dispatcher_.output(of, text);
    };
    options.notice = [this, of = job.shared_script()](std::string_view line) {
      dispatcher_.notice(of, line);
    };
    job.program = std::make_unique<Program>(robot_, std::move(options));
    job_added_.try_send(true);
    return jobs_.emplace_back(std::move(job)).run;
  }

  void work() {
    *is_worker_ = true;
    try {
      while (job_added_.recv()) run_jobs();
    } catch (const Cancelled&) {
      {
        DroppedBodies dropped;
        const std::lock_guard lock(mutex_);
        closed_ = true;
        stop_last(dropped);
      }
      const Shield shield;
      run_jobs();
    }
  }

  void run_jobs() {
    while (Job* const job = first_job()) {
      Outcome outcome{Ending::stopped};
      if (job->program) {
        dispatcher_.started(job->shared_script());
        front_panel_.prepare();
        outcome = run_program(*job);
        front_panel_.show(outcome);
      } else {
        robot_.reset();
      }
      finish_job(std::move(outcome));
      throw_if_cancelled();
    }
  }

  Job* first_job() {
    const std::lock_guard lock(mutex_);
    return jobs_.empty() ? nullptr : &jobs_.front();
  }

  Outcome run_program(Job& job) {
    try {
      return job.program->run([&](Thread& thread) {
        if (const Body main = begin(job)) main(thread);
        if (job.script().mode == Mode::direct) serve_commands(job, thread);
      });
    } catch (const Cancelled&) {
      return {Ending::stopped};
    } catch (const Stopped&) {
      return {Ending::stopped};
    } catch (const std::exception& error) {
      return {Ending::failed, error.what()};
    }
  }

  Body begin(Job& job) {
    const std::lock_guard lock(mutex_);
    job.running = true;
    return std::exchange(job.main, {});
  }

  void serve_commands(const Job& job, Thread& thread) {
    while (true) {
      if (const Body command = next_command(job)) {
        command(thread);
        dispatcher_.wake();
        thread.wait(Duration::zero());
      } else {
        thread.serve_until([this] { return command_added_.receiving(); });
      }
    }
  }

  Body next_command(const Job& job) {
    const std::lock_guard lock(mutex_);
    if (job.program->is_ending() || commands_.empty()) return {};
    Body command = std::move(commands_.front());
    commands_.pop_front();
    return command;
  }

  // The observers' event is queued before the Run completes, so that a flush() after Run::wait()
  // includes it.
  void finish_job(Outcome outcome) {
    std::unique_lock lock(mutex_);
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    if (jobs_.empty() && !commands_.empty()) add({Mode::direct}, {});
    if (job.program) dispatcher_.ended(job.shared_script(), outcome);
    lock.unlock();
    job.run.record_->outcome.set_value(std::move(outcome));
  }

  hal::Robot& robot_;
  ObserverDispatcher dispatcher_;
  const TaskLocal<bool> is_worker_{};
  Channel<bool> job_added_{1};
  Channel<bool> command_added_{1};
  FrontPanel front_panel_{robot_};
  Task<> task_;
  Task<> key_watcher_;

  mutable std::mutex mutex_;  // guards the fields below
  ProgramOptions options_;
  std::deque<Job> jobs_;
  std::deque<Body> commands_;
  std::uint64_t last_number_ = 0;
  bool closed_ = false;  // the runner or its scheduler is ending
};

Runner::Runner(Scheduler& scheduler, hal::Robot& robot, RunnerOptions options)
    : queue_(std::make_unique<JobQueue>(&scheduler, robot, std::move(options))) {}

Runner::Runner(hal::Robot& robot, RunnerOptions options)
    : queue_(std::make_unique<JobQueue>(nullptr, robot, std::move(options))) {}

// The observers may call the runner until they have been told the last event, so the queue must
// outlive the flush.
Runner::~Runner() {
  queue_->close();
  const Shield shield;
  flush();
}

Run Runner::run(Body main, std::string name) {
  return queue_->run(Mode::normal, std::move(name), std::move(main));
}

Run Runner::run_command(Body main) { return queue_->run(Mode::command, {}, std::move(main)); }
Run Runner::run_direct(Body command) { return queue_->run_direct(std::move(command)); }

void Runner::stop() {
  const Run reset = queue_->request_stop();
  if (queue_->is_inside()) return throw_if_cancelled();
  const Shield shield;
  reset.wait();
}

void Runner::request_stop() { queue_->request_stop(); }
void Runner::flush() { queue_->flush(); }

void Runner::define(std::string name, HostFunction function) {
  queue_->define(std::move(name), std::move(function));
}

State Runner::state() const { return queue_->status().first; }
std::optional<Mode> Runner::mode() const { return queue_->status().second; }

}  // namespace sinew::script
