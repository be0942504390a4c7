// Symbol look-up: finds the function, file and line at an address. With libbacktrace this reads
// symbol tables and debug information; without it, it knows only the exported symbols.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sinew::detail {

struct Frame {
  std::string function;  // a plain_name(), or else a place in a file
  std::string file;      // empty without debug information
  int line = 0;
  /// The compiler split this function off from its caller, as `f.part.0`.
  bool is_split_off = false;

  bool operator==(const Frame&) const = default;
};

/// The mangled name of the symbol at an address. Empty if there is none.
[[nodiscard]] std::string symbol_at(std::uintptr_t address);
/// The functions that were inlined at an address, innermost first, and last the function that
/// contains it.
[[nodiscard]] std::vector<Frame> frames_at(std::uintptr_t address);
/// The C string at an address, if that is in a read-only segment and so cannot have changed.
[[nodiscard]] std::optional<std::string_view> constant_text_at(const char* address) noexcept;

}  // namespace sinew::detail
