// Studio's telemetry port, through which it polls the sensors, keys and gamepad.
#pragma once

#include <sinew/hal/robot.hpp>

namespace sinew::serve {

/// Returns the reply to one request, after waiting up to `timeout` for the devices. A device that
/// has failed or is slower gives no value, where TRIK's runtime repeats its last.
[[nodiscard]] std::string answer_telemetry(hal::Robot& robot, std::string_view request,
                                           Duration timeout);

}  // namespace sinew::serve
