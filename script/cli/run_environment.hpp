// The run environment: the robot that a command runs programs on, simulated or real, with its
// scheduler and the options for its programs.
#pragma once

#include <sinew/hal/simulator.hpp>
#include <sinew/hal/trik.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/serve/network.hpp>

#include "cli/console.hpp"

namespace sinew::cli {

/// The options that `run`, `repl` and `serve` have in common.
struct EnvironmentOptions {
  bool on_board = false;
  std::optional<std::string> config;
  /// Set by --realtime, and by any command or option that implies it.
  bool realtime = false;
  std::optional<std::uint64_t> seed;
  std::optional<int> hull;

  /// Whether the mailbox is on a network. The board, `serve` and --allow-network each imply it.
  bool networked = false;
  serve::NetworkOptions network{
      .log = [](std::string_view line) { print_message("sinew: " + std::string(line)); }};
  std::optional<std::uint16_t> mailbox_port;

  // These apply to the simulator only.
  std::optional<std::string> world;
  std::optional<std::string> input;
  std::optional<std::string> data;
  std::optional<std::string> photos;
  /// For a world that has none of its own.
  std::vector<hal::PhotoFile> spare_photos;
  /// Otherwise the simulator's world is without its grading rules.
  bool keeps_rules = false;
  hal::Units units = hal::Units::studio;
  /// The motor ports of the left and the right wheel.
  std::optional<std::pair<std::string, std::string>> wheels;

  /// These hold the limits and the simulator's sandbox.
  script::ProgramOptions program;
  js::Options javascript;
};

/// Calls `step`, which uses an address, a port or a file that the user has named. If that cannot be
/// used, it throws hal::InputError, which exits as bad usage.
void as_usage_error(const std::function<void()>& step);

/// Create it outside any task. Runners and tasks that use the robot must end before it is
/// destroyed.
class RunEnvironment {
 public:
  /// `begin` is called on the task that has made the robot, before any virtual time passes. Throws
  /// hal::InputError for a file or an option that makes no sense.
  explicit RunEnvironment(const EnvironmentOptions& options,
                          const std::function<void(RunEnvironment&)>& begin = {});

  /// The scheduler has one processor.
  [[nodiscard]] Scheduler& scheduler() noexcept { return scheduler_; }
  [[nodiscard]] hal::Robot& robot() noexcept {
    return board_ ? board_->robot() : simulator_->robot();
  }
  /// One of these two is null.
  [[nodiscard]] hal::Simulator* simulator() const noexcept { return simulator_.get(); }
  [[nodiscard]] hal::Trik* board() const noexcept { return board_.get(); }

  /// For script::RunnerOptions::program. On the board the sandbox is open.
  [[nodiscard]] const script::ProgramOptions& program() const noexcept { return program_; }
  /// For js::main_thread() and js::direct_command().
  [[nodiscard]] const js::Options& javascript() const noexcept { return javascript_; }

 private:
  void attach_mail(const EnvironmentOptions& options);

  script::ProgramOptions program_;
  js::Options javascript_;
  Scheduler scheduler_;
  std::unique_ptr<hal::Simulator> simulator_;
  std::unique_ptr<hal::Trik> board_;
};

}  // namespace sinew::cli
