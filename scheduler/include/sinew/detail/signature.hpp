// Records the call that a task was started with, so that a dump can show `transfer(3, "savings")`.
//
// Optimisers inline the function and the task may change its arguments, so neither can be read from
// its stack. Instead each type of task has a constant Signature, and starting a task copies the
// values into an argument *snapshot* beside its record. A lambda with no arguments copies nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <sinew/coro/standard.hpp>
#include <string_view>
#include <tuple>

namespace sinew::detail {

/// One cache line, so that taking a snapshot adds little to the cost of starting a task.
inline constexpr std::size_t kLargestSnapshot = 64;

enum class ValueKind : std::uint8_t {
  other,  // only its type is shown
  boolean,
  character,
  signed_number,
  unsigned_number,
  real,
  pointer,
  c_string,
  function,  // its address
  erased,    // a std::function: the address of its target, or else of the target's type_info
  text,      // a byte of length, with kTextWasCut, and the start of the text
};
inline constexpr std::uint8_t kTextWasCut = 0x80;

/// Describes the callable or one argument.
struct ValueShape {
  /// The result of type_text(), or null if the value is shown without its type.
  const char* type;
  ValueKind kind;
  std::uint8_t size;  // its bytes in the snapshot
};

/// `parts` describes the callable, and then each argument.
struct Signature {
  const ValueShape* parts;
  std::uint16_t count;
  std::uint16_t snapshot_size;
};

/// Text that contains "T = " followed by the type's name. It needs no RTTI.
template <class T>
constexpr const char* type_text() noexcept {
  return __PRETTY_FUNCTION__;
}

template <class T>
inline constexpr bool kIsErased = false;
template <class Call>
inline constexpr bool kIsErased<std::function<Call>> =
    requires(std::function<Call> f) { f.target_type(); };

template <class T>
constexpr ValueShape shape_of() noexcept {
  using enum ValueKind;
  if constexpr (std::is_enum_v<T>) {
    return {type_text<T>(),
            std::is_signed_v<std::underlying_type_t<T>> ? signed_number : unsigned_number,
            sizeof(T)};
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::uint64_t)) {
    constexpr ValueKind kNumber = std::is_signed_v<T> ? signed_number : unsigned_number;
    return {nullptr,
            std::is_same_v<T, bool>   ? boolean
            : std::is_same_v<T, char> ? character
                                      : kNumber,
            sizeof(T)};
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double> ||
                       std::is_same_v<T, long double>) {
    return {nullptr, real, sizeof(T)};
  } else if constexpr (std::is_member_function_pointer_v<T> ||
                       (std::is_pointer_v<T> && std::is_function_v<std::remove_pointer_t<T>>)) {
    return {type_text<T>(), function, sizeof(void*)};
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return {nullptr, std::is_same_v<T, const char*> ? c_string : pointer, sizeof(void*)};
  } else if constexpr (kIsErased<T>) {
    return {type_text<T>(), erased, 2 * sizeof(void*)};
  } else if constexpr (std::is_convertible_v<const T&, std::string_view> && requires { T::npos; }) {
    return {type_text<T>(), text, 0};
  } else {
    return {type_text<T>(), other, 0};
  }
}

/// Divides up the snapshot. Fixed-size values get their space in order while it lasts, and the
/// strings share the rest equally.
template <std::size_t Count>
constexpr std::array<ValueShape, Count> lay_out(std::array<ValueShape, Count> parts) noexcept {
  std::size_t left = kLargestSnapshot;
  std::size_t texts = 0;
  for (ValueShape& part : parts) {
    if (part.size > left) part = {part.type, ValueKind::other, 0};
    left -= part.size;
    texts += part.kind == ValueKind::text ? 1 : 0;
  }
  for (ValueShape& part : parts) {
    if (part.kind != ValueKind::text) continue;
    part.size = static_cast<std::uint8_t>(left / texts);
    if (part.size == 0) part.kind = ValueKind::other;
  }
  return parts;
}

template <class Result, class... Args>
void copy_target(const std::function<Result(Args...)>& function, std::byte* to) noexcept {
  const auto* const plain = function.template target<Result (*)(Args...)>();
  const std::array<const void*, 2> target{
      plain != nullptr ? reinterpret_cast<const void*>(*plain) : nullptr, &function.target_type()};
  std::memcpy(to, &target, sizeof target);
}

template <class Tuple>
struct Snapshot;

template <class... Parts>
struct Snapshot<std::tuple<Parts...>> {
  static constexpr auto kShapes = lay_out<sizeof...(Parts)>({shape_of<std::decay_t<Parts>>()...});
  static constexpr std::uint16_t offset_of(std::size_t index) noexcept {
    return index == 0 ? 0
                      : static_cast<std::uint16_t>(offset_of(index - 1) + kShapes[index - 1].size);
  }
  static constexpr Signature kSignature{kShapes.data(), sizeof...(Parts),
                                        offset_of(sizeof...(Parts))};

  template <std::size_t Index = 0>
  [[gnu::always_inline]] static void take(const std::tuple<Parts...>& parts,
                                          std::byte* to) noexcept {
    constexpr ValueShape kShape = kShapes[Index];
    if constexpr (kShape.kind == ValueKind::text) {
      const std::string_view text = std::get<Index>(parts);
      const std::size_t length = text.copy(reinterpret_cast<char*>(to + 1), kShape.size - 1U);
      *to = static_cast<std::byte>(length | (length < text.size() ? kTextWasCut : 0U));
    } else if constexpr (kShape.kind == ValueKind::erased) {
      copy_target(std::get<Index>(parts), to);
    } else if constexpr (kShape.size > 0) {
      const std::decay_t<std::tuple_element_t<Index, std::tuple<Parts...>>> value =
          std::get<Index>(parts);
      std::memcpy(to, static_cast<const void*>(&value), kShape.size);
    }
    if constexpr (Index + 1 < sizeof...(Parts)) take<Index + 1>(parts, to + kShape.size);
  }
};

/// The call that a dump shows for a stored callable. Sinew's own wrappers have a member
/// presented(), which gives a tuple of the user's function and arguments.
template <class Fn, class... Args>
[[gnu::always_inline]] inline auto presented(const Fn& fn, const Args&... args) noexcept {
  if constexpr (requires { fn.presented(); }) {
    return fn.presented();
  } else if constexpr (!std::is_same_v<std::unwrap_reference_t<Fn>, Fn>) {
    return detail::presented(fn.get(), args...);
  } else {
    return std::tuple<const Fn&, const Args&...>(fn, args...);
  }
}

}  // namespace sinew::detail
