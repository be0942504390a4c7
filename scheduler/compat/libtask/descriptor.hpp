// Waiting and transfers on a descriptor that the program owns, shared by libtask's I/O calls.
#pragma once

namespace sinew::libtask {

/// fdwait(). Gives false, with EBADF in errno, if the descriptor is or gets closed.
bool await_ready(int fd, int direction) noexcept;

/// Repeats `some` until it has moved `size` bytes, or moves none.
int move_all(int (*some)(int, void*, int), int fd, void* buffer, int size) noexcept;

}  // namespace sinew::libtask
