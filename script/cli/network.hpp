// `sinew serve --check`.
#pragma once

#include "cli/commands.hpp"

namespace sinew::cli {

/// Checks the addresses, and the board's configuration or the world, without opening a port or a
/// device. Throws hal::InputError for what would keep the server from starting.
ExitStatus check_serve(const ServeCommand& command);

}  // namespace sinew::cli
