// The robot that a command runs programs on, and its scheduler.
#pragma once

#include <sinew/hal/simulator.hpp>
#include <sinew/hal/trik.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/serve/network.hpp>

#include "cli/console.hpp"

namespace sinew::cli {

/// As the command line gives them.
struct StageOptions {
  bool on_board = false;
  std::optional<std::string> config;
  /// Also where something else has implied it.
  bool realtime = false;
  std::optional<std::uint64_t> seed;
  std::optional<int> hull;

  /// Whether the mailbox is on a network. Also where something else has implied it.
  bool networked = false;
  serve::NetworkOptions network{
      .log = [](std::string_view line) { tell("sinew: " + std::string(line)); }};
  std::optional<std::uint16_t> mailbox_port;

  // The simulator's alone.
  std::optional<std::string> world;
  std::optional<std::string> input;
  std::optional<std::string> data;
  std::optional<std::string> photos;
  hal::Units units = hal::Units::studio;
  /// The ports of the left and the right one.
  std::optional<std::pair<std::string, std::string>> wheels;

  /// With the limits and the simulator's sandbox.
  script::ProgramOptions program;
  js::Options javascript;
};

/// Calls `listen`, and throws hal::InputError for an address or a port that it cannot use.
void set_up_network(const std::function<void()>& listen);

/// For a plain thread. Runners and tasks that use the robot must end before it does.
class Stage {
 public:
  /// `begin` is called on the task that has made the robot, before any virtual time passes. Throws
  /// hal::InputError for a file or an option that makes no sense.
  explicit Stage(const StageOptions& options, const std::function<void(Stage&)>& begin = {});

  /// It has one processor.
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
  void attach_mail(const StageOptions& options);

  script::ProgramOptions program_;
  js::Options javascript_;
  Scheduler scheduler_;
  std::unique_ptr<hal::Simulator> simulator_;
  std::unique_ptr<hal::Trik> board_;
};

}  // namespace sinew::cli
