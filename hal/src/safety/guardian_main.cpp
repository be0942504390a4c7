// The guardian's process. It starts with every signal blocked, and its argument is the id of the
// process that it guards. It opens and allocates all that it needs beforehand, since that process
// may well end for lack of memory.
#include <fcntl.h>
#include <linux/i2c-dev.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

extern "C" {
#include <i2c/smbus.h>
}

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "safety/order.hpp"

namespace {

using sinew::hal::safety::Order;

/// A second in all: enough for a bus to recover from a glitch, and short of holding up a restart.
constexpr int kRounds = 100;
constexpr useconds_t kPauseInMicroseconds = 10'000;
/// Too short for a motor to get going.
constexpr int kRepeatInMilliseconds = 20;

struct Duty {
  Order order;
  int file;
  int error;  // of the latest try
};

/// Returns 0 or an errno.
int prepare(Duty& duty) {
  const bool is_attribute = duty.order.address == Order::kAttribute;
  duty.file = open(duty.order.path.data(), is_attribute ? O_WRONLY : O_RDWR);
  if (duty.file < 0) return errno;
  if (is_attribute) return 0;
  if (ioctl(duty.file, I2C_SLAVE, static_cast<unsigned long>(duty.order.address)) == 0) return 0;
  const int error = errno;
  close(duty.file);
  return error;
}

/// Returns 0 or an errno.
int perform(const Duty& duty) {
  const Order& order = duty.order;
  if (order.address != Order::kAttribute) {
    return -i2c_smbus_write_byte_data(duty.file, static_cast<std::uint8_t>(order.command),
                                      static_cast<std::uint8_t>(order.value));
  }
  std::array<char, 24> text{};
  const int size =
      std::snprintf(text.data(), text.size(), "%lld", static_cast<long long>(order.value));
  return pwrite(duty.file, text.data(), static_cast<std::size_t>(size), 0) < 0 ? errno : 0;
}

/// Best efforts, which need privileges: never be the kernel's choice when memory runs out, and run
/// ahead of whatever is busy at the end.
void become_hard_to_lose() {
  setpriority(PRIO_PROCESS, 0, PRIO_MIN);
  sched_param rank{};
  rank.sched_priority = sched_get_priority_max(SCHED_FIFO);
  while (rank.sched_priority > 0 && sched_setscheduler(0, SCHED_FIFO, &rank) != 0) {
    --rank.sched_priority;
  }
  if (std::FILE* const score = std::fopen("/proc/self/oom_score_adj", "w")) {
    std::fputs("-1000", score);
    std::fclose(score);
  }
}

void answer(int error) { send(STDIN_FILENO, &error, sizeof error, MSG_NOSIGNAL); }

bool perform_all(std::span<Duty> duties) {
  for (int round = 0; round < kRounds; ++round) {
    bool done = true;
    for (Duty& duty : duties) {
      if (round == 0 || duty.error != 0) duty.error = perform(duty);
      done = done && duty.error == 0;
    }
    if (done) return true;
    usleep(kPauseInMicroseconds);
  }
  return false;
}

/// Takes orders until the socket closes or the guarded process is gone. The socket alone would not
/// do, as a child that it forked may still hold the other end.
std::span<Duty> await_end(pid_t guarded, std::span<Duty> room) {
  sigset_t death;
  sigemptyset(&death);
  sigaddset(&death, SIGHUP);
  sigaddset(&death, sinew::hal::safety::kAlarm);
  prctl(PR_SET_PDEATHSIG, SIGHUP);  // also sent when only the thread that started this ends
  std::array<pollfd, 2> sources{{{STDIN_FILENO, POLLIN, 0}, {signalfd(-1, &death, 0), POLLIN, 0}}};

  answer(0);
  std::size_t count = 0;
  bool is_dying = false;
  while (getppid() == guarded) {
    // Again and again, since the other threads of a dying process may still send a command.
    if (is_dying) perform_all(room.first(count));
    if (poll(sources.data(), sources.size(), is_dying ? kRepeatInMilliseconds : -1) <= 0) continue;
    signalfd_siginfo signal{};
    if (sources[1].revents != 0 && read(sources[1].fd, &signal, sizeof signal) > 0) {
      const bool is_from_guarded = static_cast<pid_t>(signal.ssi_pid) == guarded;
      is_dying = is_dying || (signal.ssi_signo == sinew::hal::safety::kAlarm && is_from_guarded);
      continue;
    }
    Duty duty{};
    if (recv(STDIN_FILENO, &duty.order, sizeof duty.order, 0) != sizeof duty.order) break;
    const int error = count < room.size() ? prepare(duty) : ENOSPC;
    if (error == 0) room[count++] = duty;
    answer(error);
  }
  return room.first(count);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  prctl(PR_SET_NAME, sinew::hal::safety::kGuardianName);
  become_hard_to_lose();

  static constinit std::array<Duty, sinew::hal::safety::kMostOrders> room{};
  const auto guarded = static_cast<pid_t>(std::strtol(argv[1], nullptr, 10));
  const std::span<Duty> duties = await_end(guarded, room);
  if (perform_all(duties)) return EXIT_SUCCESS;
  for (const Duty& duty : duties) {
    errno = duty.error;
    if (errno == 0) continue;
    std::fprintf(stderr, "sinew: a motor may still be running: %s: %m\n", duty.order.path.data());
  }
  return EXIT_FAILURE;
}
