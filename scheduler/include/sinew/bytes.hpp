// What reads and writes take. Both only refer to memory, as a std::span does.
#pragma once

#include <cstddef>
#include <sinew/coro/standard.hpp>
#include <span>
#include <string_view>
#include <type_traits>

namespace sinew {

namespace detail {
template <class Range>
concept ByteRange = requires(Range& range) {
  requires sizeof(*std::data(range)) == 1;
  std::size(range);
};
template <class Range>
concept CharArray =
    std::is_array_v<std::remove_reference_t<Range>> &&
    std::is_same_v<std::remove_cv_t<std::remove_extent_t<std::remove_reference_t<Range>>>, char>;
}  // namespace detail

// NOLINTBEGIN(google-explicit-constructor, bugprone-forwarding-reference-overload): parameters

/// Bytes to write: a string, a literal without its terminator, or any array, vector or span of
/// one-byte values.
class Bytes : public std::span<const std::byte> {
 public:
  Bytes() noexcept = default;
  Bytes(const void* start, std::size_t count) noexcept
      : span(static_cast<const std::byte*>(start), count) {}
  template <detail::ByteRange Range>
    requires(!detail::CharArray<Range>)
  Bytes(Range&& range) noexcept : Bytes(std::data(range), std::size(range)) {}
  template <class Pointer>
    requires std::is_convertible_v<Pointer, const char*> && std::is_pointer_v<Pointer>
  Bytes(const Pointer& text) noexcept : Bytes(std::string_view(text)) {}
  /// A literal, with any NULs inside it.
  template <std::size_t Size>
  Bytes(const char (&text)[Size]) noexcept  // NOLINT(modernize-avoid-c-arrays)
      : Bytes(text, text[Size - 1] == '\0' ? Size - 1 : Size) {}
  /// A buffer may or may not be full, or terminated. Give its length too.
  template <std::size_t Size>
  Bytes(char (&)[Size]) = delete;  // NOLINT(modernize-avoid-c-arrays)
};

/// Room to read into: any array, vector, string or span of one-byte values.
class Buffer : public std::span<std::byte> {
 public:
  Buffer() noexcept = default;
  Buffer(void* start, std::size_t count) noexcept : span(static_cast<std::byte*>(start), count) {}
  template <detail::ByteRange Range>
    requires std::is_convertible_v<decltype(std::data(std::declval<Range&>())), void*>
  Buffer(Range&& range) noexcept : Buffer(std::data(range), std::size(range)) {}
};

// NOLINTEND(google-explicit-constructor, bugprone-forwarding-reference-overload)

}  // namespace sinew
