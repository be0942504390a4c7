// A *hook* is a function of sinew::hook with the name of one in the C library, which it replaces.
// This file finds the *next* definition: the one that the hook replaces, and passes calls on to.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

/// The definition that would be called if there were no hook.
#define SINEW_NEXT(name) (::sinew::hook::next<#name>(&::name))

/// Defines a symbol for the linker's --undefined option, which forces a file of hooks to be linked.
/// Otherwise the linker would drop it if all calls of its functions were in shared libraries.
#define SINEW_HOOK_ANCHOR(file) extern "C" const char sinew_hook_##file = 0

/// From 2.34 on, a 32-bit glibc has a second symbol for each call that takes a time.
#define SINEW_HOOK_TIME64 (__TIMESIZE == 32 && __GLIBC_PREREQ(2, 34))

namespace sinew::hook {

struct Timespec64 {
  std::int64_t tv_sec;
  std::int32_t tv_nsec;
  std::int32_t padding;
};

struct Timeval64 {
  std::int64_t tv_sec;
  std::int64_t tv_usec;
};

/// A string literal as a template argument.
template <std::size_t Size>
struct Symbol {
  // NOLINTNEXTLINE(google-explicit-constructor,modernize-avoid-c-arrays)
  constexpr Symbol(const char (&literal)[Size]) noexcept {
    std::copy_n(literal, Size, name.data());
  }
  std::array<char, Size> name{};
};

/// Null if there is none, as in a program that is linked with -static.
void* find_next(const char* name) noexcept;
[[noreturn, gnu::cold]] void report_missing(const char* name) noexcept;

template <Symbol Name>
class Next {
 public:
  [[gnu::always_inline]] static void* address() noexcept {
    static_cast<void>(&found_at_start);
    void* const known = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    return known != nullptr ? known : find();
  }

 private:
  [[gnu::noinline]] static void* find() noexcept {
    void* const found = find_next(Name.name.data());
    __atomic_store_n(&cached, found, __ATOMIC_RELAXED);
    return found;
  }

  /// Not a std::atomic, whose functions a sanitizer instruments: some hooks run before it is ready.
  static inline constinit void* cached = nullptr;
  /// Looks the symbol up at load time, since dlsym() is not safe in a signal handler. A static
  /// constructor that runs earlier looks it up on first use.
  static inline void* const found_at_start = find();
};

template <Symbol Name, class Function>
[[gnu::always_inline]] inline Function* next(Function* /*hook*/) noexcept {
  void* const address = Next<Name>::address();
  if (address == nullptr) report_missing(Name.name.data());
  return reinterpret_cast<Function*>(address);
}

}  // namespace sinew::hook
