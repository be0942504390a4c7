// The *thread pointer*: the register through which code finds its thread_local variables, and the C
// library its record of the thread, which pthread_self() returns.
#pragma once

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#include <asm/prctl.h>
#endif

namespace sinew::detail {

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__) || defined(__arm__))
inline constexpr bool kCanSetThreadPointer = true;
#else
inline constexpr bool kCanSetThreadPointer = false;
#endif

/// Whether set_thread_pointer() needs no system call on x86-64, as from Linux 5.9 on.
extern bool can_write_fs_base;

/// Out of line, since compilers assume that the pointer never changes.
[[nodiscard]] void* thread_pointer() noexcept;

/// The caller must not use the address of any thread_local that it had before.
[[gnu::always_inline]] inline void set_thread_pointer([[maybe_unused]] void* pointer) noexcept {
#if defined(__x86_64__)
  if (can_write_fs_base) [[likely]] {
    asm volatile("wrfsbase %0" : : "r"(pointer) : "memory");
  } else {
    long result = SYS_arch_prctl;
    asm volatile("syscall"
                 : "+a"(result)
                 : "D"(ARCH_SET_FS), "S"(pointer)
                 : "rcx", "r11", "memory");
  }
#elif defined(__aarch64__)
  asm volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
#elif defined(__arm__)
  syscall(__ARM_NR_set_tls, pointer);
#endif
}

}  // namespace sinew::detail
