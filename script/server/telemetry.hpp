// Studio's telemetry port: what the sensors, keys and gamepad read.
#pragma once

#include <sinew/hal/robot.hpp>

namespace sinew::serve {

/// Waits so long for the devices. One that has failed or is slower gives no value, where TRIK's
/// runtime gives its last.
[[nodiscard]] std::string answer_telemetry(hal::Robot& robot, std::string_view request,
                                           Duration timeout);

}  // namespace sinew::serve
