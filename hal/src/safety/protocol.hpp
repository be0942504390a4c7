// What a Guardian and its process say to each other, over a SOCK_SEQPACKET socket that is the
// process's standard input. The process answers its start and each order with an int: its own id,
// or the negated errno of a failure.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>

namespace sinew::hal::safety {

/// Nothing that `pkill sinew` matches.
inline constexpr const char* kGuardianName = "motor-guardian";
inline constexpr std::size_t kMostOrders = 256;
/// Tells the process that the guarded one is dying, though it is not yet gone.
inline constexpr int kAlarm = SIGUSR1;

/// A write that stops something. Both sides are built together, so it travels as it lies in memory.
struct Order {
  static constexpr int kAttribute = -1;

  std::int64_t value = 0;
  int address = 0;  // on an I2C bus, or kAttribute
  int command = 0;
  std::array<char, 512> path{};

  bool operator==(const Order&) const = default;
};

}  // namespace sinew::hal::safety
