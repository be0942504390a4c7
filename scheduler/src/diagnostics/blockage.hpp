// Finding that tasks can never run, because their processors wait for one of them.
//
// A task that waits while it holds a lock of its thread's, such as a std::mutex, leaves the next
// taker to block a processor. With none left for the holder, that lasts for good. It cannot be told
// from outside who holds such a lock, so this goes by the signs, and only reports:
//
//   - tasks are ready on a stuck processor, and the monitor has found them no other;
//   - every thread of the process but the monitor sleeps on a futex with no timeout. One that
//     computes, sleeps for a time or awaits I/O may yet release the others;
//   - no timer will wake a task for which a processor is free.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/clock.hpp>

namespace sinew::detail {

class Core;

/// For a scheduler's monitor.
class BlockageWatch {
 public:
  /// Reports, once, if the signs have been there at each look for long.
  void tick(const Core& core, TimePoint time) noexcept;

 private:
  TimePoint next_look_;
  std::optional<std::uint64_t> switches_;  // of the stuck processors, if tasks were ready on them
  int looks_ = 0;                          // in a row that found the same
};

}  // namespace sinew::detail
