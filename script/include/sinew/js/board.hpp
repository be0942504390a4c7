// What JavaScript programs reach on the TRIK board besides the devices of its Robot.
#pragma once

#include <sinew/hal/trik.hpp>
#include <sinew/js/javascript.hpp>

namespace sinew::js {

/// For Options::bindings. Without it `brick.i2c`, `brick.smBusI2c` and `brick.eventDevice` give
/// null. The board must outlive the programs.
[[nodiscard]] std::function<void(api::Caller&)> buses_of(hal::Trik& board);

}  // namespace sinew::js
