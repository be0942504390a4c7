// `sinew serve` and `sinew send`.

#include "cli/network.hpp"

#include <cstdio>
#include <sinew/blocking.hpp>
#include <sinew/channel.hpp>
#include <sinew/hal/net/allow_list.hpp>
#include <sinew/hal/net/background_task.hpp>
#include <sinew/signals.hpp>
#include <sinew/sleep.hpp>

#include "cli/idle_memory.hpp"
#include "cli/terminal_keys.hpp"

namespace sinew::cli {
namespace {

/// Prints programs' output through stdio's buffer, which a task flushes shortly afterwards. The
/// server's clients get each line only after this observer has had it, so a system call for every
/// line would slow them down.
class BufferedConsole {
 public:
  explicit BufferedConsole(Scheduler& scheduler)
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
  /// Output is gathered for this long, which is too short for a person to notice.
  static constexpr Duration kFlushInterval = std::chrono::milliseconds(10);

  void flush() {
    while (printed_.recv()) {
      blocking([] { std::fflush(stdout); });
      sleep_for(kFlushInterval);
    }
  }

  Channel<bool> printed_{1};
  hal::net::BackgroundTask flusher_;
};

serve::ServerOptions server_options(const ServeCommand& command, const RunEnvironment& environment,
                                    BufferedConsole& output) {
  serve::ServerOptions options = command.server;
  options.runner = {environment.program(), {output.observer()}};
  options.javascript = environment.javascript();
  options.start_screen = true;
  if (environment.board() != nullptr) {
    options.on_idle = release_idle_memory;
    options.scripts_folder =
        command.environment.config.value_or(hal::Trik::kStockFolder) + "/scripts";
    const std::string version = environment.board()->config_version();
    if (!version.empty()) options.config_version = version;
  }
  options.scripts_folder = command.scripts.value_or(options.scripts_folder);
  options.config_version = command.casing.value_or(options.config_version);
  return options;
}

}  // namespace

ExitStatus check_serve(const ServeCommand& command) {
  EnvironmentOptions options = command.environment;
  as_usage_error([&] {
    std::ignore = Address(options.network.listen, 0);
    std::ignore = hal::net::AllowList(options.network.allow);
  });
  if (options.on_board) {
    hal::check_trik_configuration(options.config.value_or(hal::Trik::kStockFolder),
                                  options.javascript.encoding);
  } else {
    options.networked = false;
    const RunEnvironment trial(options);
  }
  return kSuccess;
}

void serve_until_interrupted(const ServeCommand& command) {
  const CancelOnSignal signals;
  std::optional<RunEnvironment> environment;
  std::optional<BufferedConsole> output;
  std::optional<serve::Server> server;
  environment.emplace(command.environment, [&](RunEnvironment& made) {
    as_usage_error([&] {
      server.emplace(made.scheduler(), made.robot(), command.environment.network,
                     server_options(command, made, output.emplace(made.scheduler())));
    });
  });
  std::optional<TerminalKeys> keys;
  if (!command.environment.on_board && TerminalKeys::available()) {
    keys.emplace(environment->scheduler(), environment->robot().keys());
  }
  try {
    while (true) wait_any({});
  } catch (const Cancelled&) {
    environment->robot().halt();
    exit_if_output_is_stuck();
    throw;
  }
}

ExitStatus send_file(serve::SendOptions options) {
  options.output = [print = console(true).output](std::string_view text) { print({}, text); };
  options.log = [](std::string_view line) { print_message(std::string(line)); };
  const CancelOnSignal signals;
  // serve::send() waits for its own output even after it is cancelled. So it runs as a task, which
  // leaves this thread free to act on a signal.
  Scheduler scheduler({.processors = 1});
  const Task<bool> sender = scheduler.spawn([&] { return serve::send(options); });
  try {
    return sender.join() ? kSuccess : kScriptFailed;
  } catch (const Cancelled&) {
    sender.cancel();
    exit_if_output_is_stuck();
    const Shield shield;
    wait(sender.ending());
    throw;
  }
}

}  // namespace sinew::cli
