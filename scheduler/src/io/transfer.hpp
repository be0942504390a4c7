// Reads that several kinds of source share.
#pragma once

#include <cstdint>
#include <sinew/descriptor.hpp>

namespace sinew::detail {

/// As pread(), or as read() if `offset` is -1. Parks the task unless the bytes are in the cache.
std::ptrdiff_t read_from_file(int number, Buffer buffer, std::int64_t offset);

/// Throws EFBIG as soon as there is known to be more than `limit`. `expected` may be 0, or wrong.
std::string read_to_end(const Descriptor& source, std::size_t limit, std::uint64_t expected);

}  // namespace sinew::detail
