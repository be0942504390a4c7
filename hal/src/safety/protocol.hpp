// The protocol between a Guardian and its process, over a SOCK_SEQPACKET socket that is the
// process's standard input. The Guardian sends StopWrite records. The process answers its own
// start, and each record, with an int: its process id, or the negated errno of a failure.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>

namespace sinew::hal::safety {

/// The process's name, chosen so that `pkill sinew` does not match it.
inline constexpr const char* kGuardianName = "motor-guardian";
/// The process keeps its writes in static memory. The board needs about ten.
inline constexpr std::size_t kMostWrites = 256;
/// Tells the guardian that the guarded process is crashing, though it has not yet exited.
inline constexpr int kDyingSignal = SIGUSR1;

/// A write that stops a motor: an SMBus byte, or a number to a sysfs attribute. Both sides are
/// built together, so the struct is sent as raw bytes.
struct StopWrite {
  static constexpr int kAttribute = -1;

  std::int64_t value = 0;
  int address = 0;  // on an I2C bus, or kAttribute
  int command = 0;
  std::array<char, 512> path{};

  bool operator==(const StopWrite&) const = default;
};

}  // namespace sinew::hal::safety
