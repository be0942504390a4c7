#include "platform/fatal.hpp"

#include <cstdio>
#include <cstdlib>
#include <sinew/errors.hpp>

#include "platform/futex.hpp"

namespace sinew::detail {

std::atomic<bool> process_is_dying{false};

void print(std::string_view text) noexcept {
  const ErrnoKeeper keeper;
  // Not write(), which sinew::hook could turn into a switch.
  while (!text.empty()) {
    const long count = syscall(SYS_write, STDERR_FILENO, text.data(), text.size());
    if (count > 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      FutexWord never_woken{0};
      futex_wait(never_woken, 0, steady_now() + std::chrono::milliseconds(1));
    } else if (errno != EINTR) {
      return;
    }
  }
}

void misuse(const char* message) { throw UsageError(message); }

void report(std::string_view message) noexcept {
  // Not fprintf, which takes more than a small stack has when the stream is unbuffered.
  flockfile(stderr);
  std::fputs("sinew: ", stderr);
  std::fwrite(message.data(), 1, message.size(), stderr);
  std::fputc('\n', stderr);
  funlockfile(stderr);
}

void fatal(std::string_view message) noexcept {
  std::fflush(stdout);
  report(message);
  std::abort();
}

void halt_thread() noexcept {
  for (FutexWord never_woken{0};;) futex_wait(never_woken, 0);
}

}  // namespace sinew::detail
