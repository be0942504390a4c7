// Detects hardware shadow stacks. jump.S has no ELF note that declares support for them, so no
// program that links it has one either, and the C library leaves them off. They can still be forced
// on, or be on already when Sinew is loaded by dlopen().
#include <sinew/errno.h>
#include <sys/prctl.h>

#include <sinew/coro/shadow_stack.hpp>
#include <system_error>

#ifdef __x86_64__
extern "C" int arch_prctl(int request, unsigned long* features);  // glibc has no header for it
#endif

namespace sinew::coro {

void refuse_shadow_stack() {
  const int error_before = errno;
  unsigned long features = 0;  // as a kernel that knows of none leaves it
#ifdef __x86_64__
  constexpr int kGetStatus = 0x5005;  // ARCH_SHSTK_STATUS, from Linux 6.6
  arch_prctl(kGetStatus, &features);
#else
  constexpr int kGetStatus = 74;  // PR_GET_SHADOW_STACK_STATUS, from Linux 6.13
  prctl(kGetStatus, &features, 0UL, 0UL, 0UL);
#endif
  errno = error_before;
  constexpr unsigned long kEnabled = 1;
  if ((features & kEnabled) == 0) return;
  throw std::system_error(std::make_error_code(std::errc::not_supported),
                          "cannot switch stacks while a hardware shadow stack is active (see "
                          "GLIBC_TUNABLES)");
}

}  // namespace sinew::coro
