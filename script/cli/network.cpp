#include "cli/network.hpp"

#include <cstdio>
#include <sinew/blocking.hpp>
#include <sinew/channel.hpp>
#include <sinew/signals.hpp>
#include <sinew/sleep.hpp>

#include <sinew/hal/net/background_task.hpp>
#include "cli/terminal_keys.hpp"

namespace sinew::cli {
namespace {

/// Shows what programs print. Clients get each line only after this has had it, so it saves them a
/// system call for every one.
class Echo {
 public:
  explicit Echo(Scheduler& scheduler)
      : flusher_(scheduler, {.name = "echo"}, [this] { flush(); }) {}

  script::Observer observer() {
    script::Observer observer = console(false);
    observer.output = [this, print = observer.output](const script::Script& of,
                                                      std::string_view text) {
      print(of, text);
      printed_.try_send(true);
    };
    return observer;
  }

 private:
  /// Too short to be seen.
  static constexpr Duration kGather = std::chrono::milliseconds(10);

  void flush() {
    while (printed_.recv()) {
      blocking([] { std::fflush(stdout); });
      sleep_for(kGather);
    }
  }

  Channel<bool> printed_{1};
  hal::net::BackgroundTask flusher_;
};

serve::ServerOptions server_options(const ServeCommand& command, const Stage& stage, Echo& echo) {
  serve::ServerOptions options = command.server;
  options.runner = {stage.program(), {echo.observer()}};
  options.javascript = stage.javascript();
  if (stage.board() != nullptr) {
    options.scripts_folder = command.stage.config.value_or(hal::Trik::kStockFolder) + "/scripts";
    const std::string version = stage.board()->config_version();
    if (!version.empty()) options.config_version = version;
  }
  options.scripts_folder = command.scripts.value_or(options.scripts_folder);
  options.config_version = command.casing.value_or(options.config_version);
  return options;
}

}  // namespace

void serve_until_interrupted(const ServeCommand& command) {
  const CancelOnSignal signals;
  std::optional<Stage> stage;
  std::optional<Echo> echo;
  std::optional<serve::Server> server;
  stage.emplace(command.stage, [&](Stage& made) {
    set_up_network([&] {
      server.emplace(made.scheduler(), made.robot(), command.stage.network,
                     server_options(command, made, echo.emplace(made.scheduler())));
    });
  });
  std::optional<TerminalKeys> keys;
  if (!command.stage.on_board && TerminalKeys::available()) {
    keys.emplace(stage->scheduler(), stage->robot().keys());
  }
  try {
    while (true) wait_any({});
  } catch (const Cancelled&) {
    stage->robot().halt();
    exit_if_output_is_stuck();
    throw;
  }
}

ExitStatus send_file(serve::SendOptions options) {
  options.output = [print = console(true).output](std::string_view text) { print({}, text); };
  options.log = [](std::string_view line) { tell(std::string(line)); };
  const CancelOnSignal signals;
  return serve::send(options) ? kSuccess : kScriptFailed;
}

}  // namespace sinew::cli
