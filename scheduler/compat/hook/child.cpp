// Hooks for the calls that wait for a child process. The result always comes from the kernel, by
// the same call with WNOHANG. Between such calls the task parks on the child's pidfd or, where no
// descriptor can report the change, polls.
//
// A child that has ended is collected even in a cancelled task, or it would stay a zombie.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <sinew/coro/features.hpp>

#include "hook/next.hpp"
#include "hook/parking.hpp"
#include "platform/unique_fd.hpp"

SINEW_HOOK_ANCHOR(child);

namespace sinew::hook {
namespace {

/// P_PIDFD, which glibc names only from 2.36 on.
constexpr int kByDescriptor = 3;

bool may_wait(int options) noexcept {
  // With __WNOTHREAD the call is about the children of one thread.
  return (options & (WNOHANG | __WNOTHREAD)) == 0 && may_park();
}

/// A descriptor that is readable once the process has ended, or -1.
int open_process(pid_t id) noexcept {
  if (id <= 0 || !coro::feature_enabled("pidfd")) return -1;
  return static_cast<int>(syscall(SYS_pidfd_open, id, 0));
}

/// Repeats `check()` while it gives 0. `id` is the child that is awaited, if it is only one.
template <class Check>
pid_t await_child(pid_t id, int options, Check check) noexcept {
  const int error_before = errno;
  pid_t found = check();
  if (found != 0) return found;
  int outcome = 0;
  {
    const bool awaits_only_end = (options & (WSTOPPED | WCONTINUED)) == 0;
    const detail::UniqueFd process(awaits_only_end ? open_process(id) : -1);
    PollingInterval interval;
    // A pidfd stays readable while a debugger delays the child's report.
    for (bool polls = process.get() < 0; outcome == 0 && (found = check()) == 0; polls = true) {
      outcome =
          polls ? pause_for(interval.next()) : await_descriptor(process.get(), POLLIN, kNever);
    }
    if (found < 0) outcome = errno;
  }
  if (outcome != 0) return fail_with(outcome);
  errno = error_before;
  return found;
}

template <class Real, class Usage>
pid_t hooked_wait4(Real real, pid_t id, int* status, int options, Usage* usage) noexcept {
  if (!may_wait(options)) return real(id, status, options, usage);
  return await_child(id, options, [=] { return real(id, status, options | WNOHANG, usage); });
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

pid_t waitpid(pid_t id, int* status, int options) {
  if (!may_wait(options)) return SINEW_NEXT(waitpid)(id, status, options);
  return await_child(id, options,
                     [=] { return SINEW_NEXT(waitpid)(id, status, options | WNOHANG); });
}

pid_t wait(int* status) { return waitpid(-1, status, 0); }

pid_t wait4(pid_t id, int* status, int options, rusage* usage) noexcept {
  return hooked_wait4(SINEW_NEXT(wait4), id, status, options, usage);
}

pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait4(-1, status, options, usage);
}

int waitid(idtype_t kind, id_t id, siginfo_t* details, int options) {
  if (!may_wait(options) || (static_cast<int>(kind) == kByDescriptor &&
                             (fcntl(static_cast<int>(id), F_GETFL) & O_NONBLOCK) != 0)) {
    return SINEW_NEXT(waitid)(kind, id, details, options);
  }
  siginfo_t unwanted{};
  if (details == nullptr) details = &unwanted;
  const pid_t found = await_child(kind == P_PID ? static_cast<pid_t>(id) : 0, options, [=] {
    return SINEW_NEXT(waitid)(kind, id, details, options | WNOHANG) == 0 ? details->si_pid : -1;
  });
  return found < 0 ? -1 : 0;
}

// These two wait inside the C library, where no hook reaches, for a child that only it knows.

int system(const char* command) {
  if (!may_park()) return SINEW_NEXT(system)(command);
  if (const int error = refuse_if_interrupted()) return fail_with(error);
  int status = -1;
  call_on_new_thread([&] { status = SINEW_NEXT(system)(command); });
  return status;
}

int pclose(FILE* stream) {
  if (!may_park()) return SINEW_NEXT(pclose)(stream);
  int status = -1;
  call_on_new_thread([&] { status = SINEW_NEXT(pclose)(stream); });
  return status;
}

#if SINEW_HOOK_TIME64
extern "C" {

pid_t __wait4_time64(pid_t id, int* status, int options, void* usage) noexcept {
  return hooked_wait4(SINEW_NEXT(__wait4_time64), id, status, options, usage);
}

pid_t __wait3_time64(int* status, int options, void* usage) noexcept {
  return __wait4_time64(-1, status, options, usage);
}
}
#endif
