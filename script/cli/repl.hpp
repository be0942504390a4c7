// `sinew repl`.
#pragma once

#include "cli/console.hpp"
#include "cli/run_environment.hpp"

namespace sinew::cli {

/// Runs the lines of standard input as direct commands. For status_of().
ExitStatus repl(const StageOptions& options);

}  // namespace sinew::cli
