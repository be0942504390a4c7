// Helpers for reading and writing that files, sockets and child processes share.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/descriptor.hpp>
#include <sinew/select.hpp>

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

/// wait() without the result(), for a caller that catches the operation's error. A handler around
/// the whole wait could also catch the error of a Scope's child, and mistake that for the
/// operation's.
inline void await_completion(Operation& operation) {
  Operation* only = &operation;
  wait_any({&only, 1});
}

}  // namespace sinew::detail
