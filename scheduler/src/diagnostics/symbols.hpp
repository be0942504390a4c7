// What is at an address of the program. With libbacktrace this reads symbol tables and debug
// information; without it, it knows only the symbols that are exported.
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
  bool is_split_off = false;  // the compiler made it of a part of its caller

  bool operator==(const Frame&) const = default;
};

/// As the linker has it. Empty if there is none.
[[nodiscard]] std::string symbol_at(std::uintptr_t address);
/// The function at an address, after those that were inlined into it there.
[[nodiscard]] std::vector<Frame> frames_at(std::uintptr_t address);
/// The text at an address, if that is in a part of the program that cannot have changed.
[[nodiscard]] std::optional<std::string_view> constant_text_at(const char* address) noexcept;

}  // namespace sinew::detail
