// Requests become jobs in a queue, and one task, the conductor, works through them.
//
// Under `mutex_`:
// - The first job is the conductor's present or next one. It leaves the queue only once its threads
//   are gone and the robot is reset, so programs cannot overlap.
// - Every job but the last has been stopped. Whoever adds a job stops the one before, and that
//   halts the robot on the caller's own thread, however busy the scheduler is.
// - A halt outside a running program is followed by a job that resets the robot.
// - `commands_` belongs to the last job, and is empty unless that is direct and not stopped.
//
// What a host has passed in is destroyed outside the mutex, as its destructor may call the runner.
#include <deque>
#include <sinew/hal/robot.hpp>
#include <sinew/script/program.hpp>
#include <sinew/script/runner.hpp>
#include <sinew/task_local.hpp>

#include "runtime/front_panel.hpp"
#include "runtime/observer_dispatcher.hpp"

namespace sinew::script {

class Runner::Conductor {
 public:
  Conductor(Scheduler* scheduler, hal::Robot& robot, RunnerOptions options)
      : robot_(robot), herald_(std::move(options.observers)), options_(std::move(options.program)) {
    // Above the threads and their timers, so that no number of busy ones delays a reset.
    const TaskOptions how{.name = "script runner",
                          .priority = std::min(options_.priority + 2, kMaxPriority),
                          .daemon = true};
    const auto start = [&](auto work) {
      return scheduler != nullptr ? scheduler->spawn(how, work) : spawn(how, work);
    };
    task_ = start([this] { conduct(); });
    if (auto* const keys = robot.find<hal::Keys>()) {
      key_watcher_ = start([this, presses = keys->events().subscribe(hal::Interest::passive)] {
        await_power_key(presses, [this] { request_stop(); });
      });
    }
  }

  Conductor(const Conductor&) = delete;
  Conductor& operator=(const Conductor&) = delete;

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
    Leftovers leftovers;
    const std::lock_guard lock(mutex_);
    stop_last(leftovers);
    return add({mode, mode == Mode::normal ? ++numbers_ : 0, std::move(name)}, std::move(main));
  }

  Run run_direct(Body command) {
    Leftovers leftovers;
    const std::lock_guard lock(mutex_);
    if (commands_.size() >= options_.limits.commands) {
      throw std::length_error("too many direct commands are waiting; the limit is " +
                              std::to_string(options_.limits.commands));
    }
    if (jobs_.empty() || jobs_.back().stopped || jobs_.back().script().mode != Mode::direct) {
      stop_last(leftovers);
      if (Run run = add({Mode::direct}, {}); closed_) return run;
    }
    // One that has quit may be waiting for its last sound.
    if (Program& last = *jobs_.back().program; last.is_ending()) last.request_stop();
    commands_.push_back(std::move(command));
    command_added_.try_send(true);
    return jobs_.back().run;
  }

  Run request_stop() {
    Leftovers leftovers;
    const std::lock_guard lock(mutex_);
    robot_.halt();
    stop_last(leftovers);
    // A reset that has begun may have released the robot already.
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
    if (*is_conductor_) return true;
    return !jobs_.empty() && jobs_.front().program && jobs_.front().program->is_inside();
  }

  void flush() { herald_.flush(); }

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
  using Leftovers = std::deque<Body>;

  struct Job {
    [[nodiscard]] const Script& script() const noexcept { return run.script(); }
    [[nodiscard]] Herald::Subject subject() const noexcept { return {run.record_, &script()}; }

    Run run;
    std::unique_ptr<Program> program{};  // null for a bare reset
    Body main{};
    bool stopped = false;
    bool running = false;
  };

  // These two need the mutex.

  void stop_last(Leftovers& leftovers) {
    if (jobs_.empty() || std::exchange(jobs_.back().stopped, true)) return;
    jobs_.back().program->request_stop();
    leftovers.swap(commands_);
    leftovers.push_back(std::exchange(jobs_.back().main, {}));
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
    options.output = [this, of = job.subject()](std::string_view text) {
      herald_.output(of, text);
    };
    options.notice = [this, of = job.subject()](std::string_view line) {
      herald_.notice(of, line);
    };
    job.program = std::make_unique<Program>(robot_, std::move(options));
    job_added_.try_send(true);
    return jobs_.emplace_back(std::move(job)).run;
  }

  void conduct() {
    *is_conductor_ = true;
    try {
      while (job_added_.recv()) perform_all();
    } catch (const Cancelled&) {
      {
        Leftovers leftovers;
        const std::lock_guard lock(mutex_);
        closed_ = true;
        stop_last(leftovers);
      }
      const Shield shield;
      perform_all();
    }
  }

  void perform_all() {
    while (Job* const job = first_job()) {
      Outcome outcome{Ending::stopped};
      if (job->program) {
        herald_.started(job->subject());
        panel_.prepare();
        outcome = perform(*job);
        panel_.show(outcome);
      } else {
        robot_.reset();
      }
      conclude(std::move(outcome));
      throw_if_cancelled();
    }
  }

  Job* first_job() {
    const std::lock_guard lock(mutex_);
    return jobs_.empty() ? nullptr : &jobs_.front();
  }

  Outcome perform(Job& job) {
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
        herald_.hurry();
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

  // Observers hear of the end before anyone can learn of it, so a flush() then covers it.
  void conclude(Outcome outcome) {
    std::unique_lock lock(mutex_);
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    if (jobs_.empty() && !commands_.empty()) add({Mode::direct}, {});
    if (job.program) herald_.ended(job.subject(), outcome);
    lock.unlock();
    job.run.record_->outcome.set_value(std::move(outcome));
  }

  hal::Robot& robot_;
  Herald herald_;
  const TaskLocal<bool> is_conductor_{};
  Channel<bool> job_added_{1};
  Channel<bool> command_added_{1};
  Panel panel_{robot_};
  Task<> task_;
  Task<> key_watcher_;

  mutable std::mutex mutex_;  // guards the rest
  ProgramOptions options_;
  std::deque<Job> jobs_;
  std::deque<Body> commands_;
  std::uint64_t numbers_ = 0;
  bool closed_ = false;  // the runner or its scheduler is ending
};

Runner::Runner(Scheduler& scheduler, hal::Robot& robot, RunnerOptions options)
    : conductor_(std::make_unique<Conductor>(&scheduler, robot, std::move(options))) {}

Runner::Runner(hal::Robot& robot, RunnerOptions options)
    : conductor_(std::make_unique<Conductor>(nullptr, robot, std::move(options))) {}

// The observers may call the runner until they have heard the last.
Runner::~Runner() {
  conductor_->close();
  const Shield shield;
  flush();
}

Run Runner::run(Body main, std::string name) {
  return conductor_->run(Mode::normal, std::move(name), std::move(main));
}

Run Runner::run_command(Body main) { return conductor_->run(Mode::command, {}, std::move(main)); }
Run Runner::run_direct(Body command) { return conductor_->run_direct(std::move(command)); }

void Runner::stop() {
  const Run reset = conductor_->request_stop();
  if (conductor_->is_inside()) return throw_if_cancelled();
  const Shield shield;
  reset.wait();
}

void Runner::request_stop() { conductor_->request_stop(); }
void Runner::flush() { conductor_->flush(); }

void Runner::define(std::string name, HostFunction function) {
  conductor_->define(std::move(name), std::move(function));
}

State Runner::state() const { return conductor_->status().first; }
std::optional<Mode> Runner::mode() const { return conductor_->status().second; }

}  // namespace sinew::script
