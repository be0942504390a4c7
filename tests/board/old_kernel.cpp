// `old_kernel PROGRAM [ARGUMENT...]` runs a program on 32-bit ARM. For it and all its descendants,
// every system call that Linux 4.14 lacks fails with ENOSYS, as it would there.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>

namespace {

constexpr unsigned kLastCall = 397;  // statx
// ARM has a second range of calls of its own.
constexpr unsigned kFirstArmCall = 0xF0001;
constexpr unsigned kLastArmCall = 0xF0005;  // set_tls

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  // A jump's two numbers are the instructions to skip if its test holds, and if not.
  std::array<sock_filter, 6> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, kLastCall, 0, 3),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, kFirstArmCall, 0, 1),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, kLastArmCall, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    std::perror("cannot install the filter");
    return 1;
  }
  constexpr long kClockGettime64 = 403;
  if (syscall(kClockGettime64, 0, nullptr) == 0 || errno != ENOSYS) {
    std::fputs("the filter lets a newer call through\n", stderr);
    return 1;
  }
  execv(argv[1], argv + 1);
  std::perror(argv[1]);
  return 1;
}
