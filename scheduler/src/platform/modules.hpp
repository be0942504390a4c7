// What the dynamic linker knows of *modules*: the executable and its shared libraries.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sinew::detail {

struct Module {
  [[nodiscard]] bool contains(const void* address) const noexcept {
    return reinterpret_cast<std::uintptr_t>(address) - begin < end - begin;
  }

  /// The addresses at which it is loaded.
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  /// The size of its thread_local variables.
  std::size_t tls_bytes = 0;
};

/// An empty one if the address is in none.
[[nodiscard]] Module module_at(const void* address) noexcept;
/// The size of the thread_local variables of all modules, with their padding.
[[nodiscard]] std::size_t total_tls_bytes() noexcept;
/// Whether any module imports this function of the C library.
[[nodiscard]] bool is_imported(const char* name) noexcept;
/// Whether the module at this address has thread_local variables besides Sinew's.
[[nodiscard]] bool has_own_thread_locals(const void* address) noexcept;

/// Set if this copy of Sinew came with a plug-in, and the host program has another. Each would take
/// the other's tasks for plain threads, and break its locks.
extern bool is_second_runtime;
inline constexpr const char* kSecondRuntimeMessage =
    "this plug-in has its own copy of Sinew, and so has the program that loaded it: link both "
    "with Sinew's shared libraries, or export the program's symbols (see docs/cpp/installing.md)";

}  // namespace sinew::detail
