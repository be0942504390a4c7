// The functions that code compiled with -fsanitize=thread calls for each access to memory. Since
// only one thread runs at a time, the atomic ones can be plain code.

#include <chrono>
#include <cstdint>
#include <functional>
#include <utility>

#include "caches.hpp"
#include "cores.hpp"

namespace bench::machine {
namespace {

template <class T>
T exchange(T* word, T value, const void* site, const void* outer_site) {
  // Spin locks are flags that are set by an exchange. Which lock it is shows one call further out.
  if (sizeof(T) == 1 && value == 1) {
    write_lock(word, outer_site);
  } else {
    write(word, site);
  }
  return std::exchange(*word, value);
}

template <class T, class Operator>
T modify(T* word, T operand, Operator apply, const void* site) {
  write(word, site);
  return std::exchange(*word, static_cast<T>(apply(*word, operand)));
}

template <class T>
bool compare_exchange(T* word, T* expected, T value, const void* site) {
  write(word, site);
  if (*word != *expected) {
    *expected = *word;
    return false;
  }
  *word = value;
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
#define CALLER __builtin_return_address(0)

#define PLAIN(bytes)                                                         \
  [[gnu::flatten]] void __tsan_read##bytes(void* address) { read(address); } \
  [[gnu::flatten]] void __tsan_write##bytes(void* address) { write(address, CALLER); }

#define FETCH(bits, T, name, Operator)                       \
  T __tsan_atomic##bits##_fetch_##name(T* word, T operand) { \
    return modify(word, operand, Operator(), CALLER);        \
  }

#define COMPARE_EXCHANGE(bits, T, strength)                                               \
  bool __tsan_atomic##bits##_compare_exchange_##strength(T* word, T* expected, T value) { \
    return compare_exchange(word, expected, value, CALLER);                               \
  }

// The callers also pass memory orders, which do not matter here.
#define ATOMIC(bits, T)                                                 \
  [[gnu::flatten]] T __tsan_atomic##bits##_load(const T* word) {        \
    read(word);                                                         \
    return *word;                                                       \
  }                                                                     \
  [[gnu::flatten]] void __tsan_atomic##bits##_store(T* word, T value) { \
    write(word, CALLER);                                                \
    *word = value;                                                      \
  }                                                                     \
  T __tsan_atomic##bits##_exchange(T* word, T value) {                  \
    return exchange(word, value, CALLER, __builtin_return_address(1));  \
  }                                                                     \
  FETCH(bits, T, add, std::plus)                                        \
  FETCH(bits, T, sub, std::minus)                                       \
  FETCH(bits, T, and, std::bit_and)                                     \
  FETCH(bits, T, or, std::bit_or)                                       \
  FETCH(bits, T, xor, std::bit_xor)                                     \
  COMPARE_EXCHANGE(bits, T, strong)                                     \
  COMPARE_EXCHANGE(bits, T, weak)

#pragma GCC diagnostic ignored "-Wframe-address"  // instrumented code has frame pointers
#pragma GCC visibility push(default)
extern "C" {

PLAIN(1)
PLAIN(2)
PLAIN(4)
PLAIN(8)
PLAIN(16)
ATOMIC(8, std::uint8_t)
ATOMIC(16, std::uint16_t)
ATOMIC(32, std::uint32_t)
ATOMIC(64, std::uint64_t)

void __tsan_read_range(char* address, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += 16) read(address + offset);
}
void __tsan_write_range(char* address, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += 16) write(address + offset, CALLER);
}
void __tsan_vptr_update(void* address) { write(address, CALLER); }
void __tsan_atomic_thread_fence() {}
void __tsan_atomic_signal_fence() {}
void __tsan_init() {}

void bench_pause() { spend(std::chrono::nanoseconds(20)); }
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)

}  // namespace bench::machine
