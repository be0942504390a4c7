// How Sinew's libraries define their thread_local variables.
//
// The scheduler has to know whether a program has thread-locals of its own. It can see only how
// many bytes of them each executable or shared library has, and those include Sinew's if it is
// linked statically. So each of Sinew's is counted here, and subtracted.
#pragma once

#include <cstddef>
#include <sinew/coro/lasting.hpp>
#include <span>

namespace sinew::coro {

/// Its size and alignment leave no padding between variables, where the program's could hide.
template <class T>
struct alignas(8) ThreadLocal {
  T value{};
};

struct CountedThreadLocal {
  /// Any address in the executable or shared library that defines the variable.
  const void* module;
  std::size_t size;
};

/// For constructors that run while the program or a library is loaded.
void count_thread_local(CountedThreadLocal variable) noexcept;
[[nodiscard]] std::span<const CountedThreadLocal> counted_thread_locals() noexcept;

}  // namespace sinew::coro

/// Counts a thread_local that is defined in this file.
#define SINEW_COUNT_THREAD_LOCAL(name)                                             \
  [[gnu::constructor(::sinew::coro::kLoadFirst)]] static void count_##name() {     \
    static_assert(sizeof(name) % 8 == 0 && alignof(decltype(name)) == 8);          \
    asm volatile("" : : "r"(&(name))); /* so that the linker keeps it */           \
    ::sinew::coro::count_thread_local(                                             \
        {.module = reinterpret_cast<void*>(&count_##name), .size = sizeof(name)}); \
  }                                                                                \
  static_assert(true)

/// Defines `name.value`, a value-initialised thread_local of the given type, and counts it.
#define SINEW_THREAD_LOCAL(name, ...)                                                        \
  [[gnu::tls_model(                                                                          \
      "initial-exec")]] constinit thread_local ::sinew::coro::ThreadLocal<__VA_ARGS__> name; \
  SINEW_COUNT_THREAD_LOCAL(name)
