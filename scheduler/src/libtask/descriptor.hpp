// Waiting for a descriptor that the program owns.
#pragma once

namespace sinew::libtask {

/// fdwait(). Gives false, with EBADF in errno, if the descriptor is or gets closed.
bool await_ready(int fd, int direction) noexcept;

}  // namespace sinew::libtask
