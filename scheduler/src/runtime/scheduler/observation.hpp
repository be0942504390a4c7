// What the monitor remembers about one processor. Only the monitor's thread uses it.
#pragma once

#include <cstdint>
#include <sinew/clock.hpp>

#include "platform/thread_activity.hpp"

namespace sinew::detail {

struct Observation {
  /// The last tick at which it had switched, or was idle.
  TimePoint heard_at;
  /// The last tick at which its ready tasks were getting turns: it had switched, and no other
  /// processor was running a lower priority.
  TimePoint flowing_at;

  /// In a *round*, each task that was ready at its start has a turn. These are the start of the
  /// last whole one, the start of the present one, and the count of switches that will end it.
  TimePoint last_round_began;
  TimePoint round_began;
  std::uint64_t round_end = 0;

  /// While it is stuck: whether its thread computes or is blocked.
  ThreadActivity activity;
};

}  // namespace sinew::detail
