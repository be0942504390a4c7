// Hooked reads and writes of pipes, terminals and other descriptors that are not sockets.
#pragma once

#include "hook/blocking_call.hpp"
#include "hook/buffers.hpp"

namespace sinew::hook {

ssize_t use_other_than_socket(BlockingCall& call, const Buffers& buffers) noexcept;

}  // namespace sinew::hook
