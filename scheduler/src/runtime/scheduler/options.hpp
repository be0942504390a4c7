// Checks a scheduler's options, and says what they mean for its threads.
#pragma once

#include <sinew/options.hpp>

#include "platform/thread.hpp"

namespace sinew::detail {

/// Fills in the defaults. Throws UsageError, naming the option.
[[nodiscard]] Options resolve(Options options);

[[nodiscard]] ThreadPlan plan_for_processor(const Options& options, std::size_t index);
[[nodiscard]] ThreadPlan plan_for_monitor(const Options& options);
[[nodiscard]] ThreadPlan plan_for_helpers(const Options& options);

}  // namespace sinew::detail
