// Where a server listens, and who may connect to it. See sinew/hal/network.hpp.
#pragma once

#include <sinew/hal/network.hpp>

namespace sinew::serve {
using hal::NetworkOptions;
}  // namespace sinew::serve
