// libtask's formats, whose verbs task.h lists. All but `r` are safe in a signal handler.
#pragma once

#include <cstdarg>
#include <span>

namespace sinew::libtask {

/// Stores what fits of the text, and a terminator, for which there must be room. Returns the length
/// of the whole text. `arguments` can be used again.
std::size_t format_into(std::span<char> buffer, const char* format, va_list arguments) noexcept;

}  // namespace sinew::libtask
