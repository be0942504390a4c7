// Helpers for reading and writing that files, sockets and child processes share.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/descriptor.hpp>

#include "platform/futex.hpp"
#include "platform/signals.hpp"

namespace sinew::detail {

/// As pread(), or as read() if `offset` is -1. Parks the task unless the bytes are in the cache.
std::ptrdiff_t read_from_file(int number, Buffer buffer, std::int64_t offset);

/// blocking(), for a write to a file after begin_send() has allowed it. A file always has room, so
/// a cancellation that came before the write does not stop it.
template <class Write>
auto write_on_pool(Write write) {
  std::optional<Shield> shield;
  if (current_waiter().alert.load(std::memory_order_relaxed)) shield.emplace();
  return blocking(write);
}

/// Reads `source` to its end. Throws EFBIG as soon as there is known to be more than `limit`.
/// `expected` is a hint of the size, and may be 0 or wrong. Errors give `name`.
std::string read_to_end(const Descriptor& source, std::string_view name, std::size_t limit,
                        std::uint64_t expected);

/// For a write of `size` bytes that has no MSG_NOSIGNAL: blocks SIGPIPE around it, and consumes the
/// signal if it is raised. sendfile() can raise it after sending some of its bytes.
template <class Write>
std::ptrdiff_t write_without_sigpipe(std::size_t size, Write write) noexcept {
  const sigset_t broken_pipe = only(SIGPIPE);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const std::ptrdiff_t count = write();
  const ErrnoKeeper keeper;
  if (count < 0 ? errno == EPIPE : std::cmp_less(count, size)) {
    const timespec at_once{};
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return count;
}

}  // namespace sinew::detail
