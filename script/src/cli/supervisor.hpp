// Watching a run from outside its scheduler. One call of a built-in function can hold the
// processor for hours, and nothing on that processor can then stop the robot.
#pragma once

#include <mutex>
#include <sinew/scheduler.hpp>
#include <sinew/script/program.hpp>

namespace sinew::cli {

/// For a plain thread.
class Supervisor {
 public:
  struct Limits {
    Duration real_time = Duration::max();
    /// The computing that the scheduler may do without a switch. Virtual time stands still in it.
    Duration one_turn = Duration::max();
  };

  enum class Verdict : std::uint8_t { ended, out_of_time, stuck, interrupted };

  /// Lets the supervisor stop a program, for as long as this exists. For the run's task.
  class Ward {
   public:
    Ward(Supervisor& supervisor, script::Program& program);
    Ward(const Ward&) = delete;
    Ward& operator=(const Ward&) = delete;
    ~Ward();

   private:
    Supervisor& supervisor_;
  };

  /// Waits for the end of `run`, a limit or the caller's cancellation.
  [[nodiscard]] static Verdict watch(const Scheduler& scheduler, const Task<>& run, Limits limits);
  /// Stops the motors at once, and then `run`. False if that does not end within a second.
  [[nodiscard]] bool stop(const Task<>& run);

 private:
  std::mutex mutex_;
  script::Program* program_ = nullptr;
};

}  // namespace sinew::cli
