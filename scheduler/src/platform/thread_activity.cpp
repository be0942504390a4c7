#include "platform/thread_activity.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <utility>

#include "platform/unique_fd.hpp"

namespace sinew::detail {
namespace {

using ProcText = std::array<char, 128>;

/// The start of one of the thread's files, or no text. Not read with stdio, whose list of files a
/// stuck task may have locked.
ProcText read_about(pid_t thread, const char* name) noexcept {
  std::array<char, 48> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/%s", thread, name);
  const UniqueFd file(open(path.data(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) return {};
  ProcText text{};
  return read(file.get(), text.data(), text.size() - 1) > 0 ? text : ProcText{};
}

/// Whether it runs or waits for a core. The state follows the thread's name, which is in brackets.
std::optional<bool> is_runnable(pid_t thread) noexcept {
  const ProcText text = read_about(thread, "stat");
  const char* const name_end = std::strrchr(text.data(), ')');
  if (name_end == nullptr) return std::nullopt;
  return std::strncmp(name_end, ") R", 3) == 0;
}

std::optional<Duration> processor_time_of(pid_t thread) noexcept {
  // What pthread_getcpuclockid() gives, but that needs a handle which is sure to be valid.
  constexpr unsigned kOfOneThread = 6;
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | kOfOneThread);
  timespec time{};
  if (thread == 0 || clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void ThreadActivity::update(pid_t thread, TimePoint time) noexcept {
  const Duration elapsed = time - std::exchange(looked_at_, time);
  const std::optional<Duration> before = std::exchange(processor_time_, processor_time_of(thread));
  if (!processor_time_) {
    is_blocked_ = false;  // the thread is only starting
  } else if (!before) {
    is_blocked_ = !is_runnable(thread).value_or(true);
  } else if (const Duration used = *processor_time_ - *before; !is_blocked_ || used != Duration{}) {
    is_blocked_ = 2 * used < elapsed && !is_runnable(thread).value_or(false);
  }
}

bool waits_for_another_thread(pid_t thread) noexcept {
  // The kernel gives "running", or else the number of a system call and its arguments.
  const ProcText text = read_about(thread, "syscall");
  long call = 0;
  unsigned long timeout = 0;
  // NOLINTNEXTLINE(cert-err34-c): the kernel writes numbers that fit
  const int fields = std::sscanf(text.data(), "%ld %*x %*x %*x %lx", &call, &timeout);
  return fields == 2 && call == SYS_futex && timeout == 0;
}

}  // namespace sinew::detail
