// The commands `serve` and `send`.
#pragma once

#include <sinew/serve/send.hpp>
#include <sinew/serve/server.hpp>

#include "cli/console.hpp"
#include "cli/run_environment.hpp"

namespace sinew::cli {

struct ServeCommand {
  StageOptions stage;
  /// Its ports. The rest comes from the stage and from the two below.
  serve::ServerOptions server{};
  std::optional<std::string> scripts;
  std::optional<std::string> casing;
};

/// Ends only by throwing: Cancelled, or hal::InputError if it cannot start.
[[noreturn]] void serve_until_interrupted(const ServeCommand& command);

[[nodiscard]] ExitStatus send_file(serve::SendOptions options);

}  // namespace sinew::cli
