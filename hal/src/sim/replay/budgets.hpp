// How a replay's bytes are shared out. With these, an hour's run has six poses a second.
#pragma once

#include <sinew/hal/replay.hpp>

namespace sinew::hal::sim::budget {

inline constexpr std::size_t kPoses = 1'400'000;
inline constexpr std::size_t kGround = 600'000;
/// There must be room for two screens of noise, of 310 kB each.
inline constexpr std::size_t kScreens = 800'000;
inline constexpr std::size_t kLabels = 400'000;
inline constexpr std::size_t kLights = 50'000;
inline constexpr std::size_t kThreadStates = 700'000;
inline constexpr std::size_t kMessages = 300'000;
inline constexpr std::size_t kOutput = 300'000;
inline constexpr std::size_t kEvents = 200'000;
/// The player itself, and the texts and lists that are cut to a fixed length.
inline constexpr std::size_t kRest = 200'000;

static_assert(kPoses + kGround + kScreens + kLabels + kLights + kThreadStates + kMessages +
                  kOutput + kEvents + kRest <=
              Replay::kMostBytes);

}  // namespace sinew::hal::sim::budget
