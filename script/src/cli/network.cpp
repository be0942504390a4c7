#include "cli/network.hpp"

#include <sinew/signals.hpp>

#include "cli/terminal_keys.hpp"

namespace sinew::cli {
namespace {

serve::ServerOptions server_options(const ServeCommand& command, const Stage& stage) {
  serve::ServerOptions options = command.server;
  options.runner = {stage.program(), {console(true)}};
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
  std::optional<serve::Server> server;
  stage.emplace(command.stage, [&](Stage& made) {
    set_up_network([&] {
      server.emplace(made.scheduler(), made.robot(), command.stage.network,
                     server_options(command, made));
    });
  });
  std::optional<TerminalKeys> keys;
  if (!command.stage.on_board && TerminalKeys::available()) {
    keys.emplace(stage->scheduler(), stage->robot().keys());
  }
  while (true) wait_any({});
}

ExitStatus send_file(serve::SendOptions options) {
  options.output = [print = console(true).output](std::string_view text) { print({}, text); };
  options.log = [](std::string_view line) { tell(std::string(line)); };
  const CancelOnSignal signals;
  return serve::send(options) ? kSuccess : kScriptFailed;
}

}  // namespace sinew::cli
