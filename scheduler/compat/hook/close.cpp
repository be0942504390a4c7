// Hooks for the calls that close a descriptor. On any thread, they wake the tasks that are waiting
// for it. This file is part of sinew::libtask too, whose programs may be linked with -static; there
// is then no next definition, so the system call is made directly.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <sinew/readiness.hpp>

#include "hook/next.hpp"

SINEW_HOOK_ANCHOR(close);

namespace {

template <sinew::hook::Symbol Name, class... Arguments>
int pass_on(long system_call, Arguments... arguments) {
  void* const next = sinew::hook::Next<Name>::address();
  if (next == nullptr) return static_cast<int>(syscall(system_call, arguments...));
  return reinterpret_cast<int (*)(Arguments...)>(next)(arguments...);
}

bool is_open(int fd) noexcept { return fcntl(fd, F_GETFD) >= 0; }

}  // namespace

int close(int fd) {
  sinew::forget_descriptor(fd);
  return pass_on<"close">(SYS_close, fd);
}

int dup3(int from, int to, int flags) noexcept {
  if (from != to && (flags & ~O_CLOEXEC) == 0 && is_open(from)) sinew::forget_descriptor(to);
  return pass_on<"dup3">(SYS_dup3, from, to, flags);
}

int dup2(int from, int to) noexcept {
  if (from != to) return dup3(from, to, 0);
  return is_open(from) ? to : -1;
}
