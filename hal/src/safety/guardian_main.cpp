// The guardian's process: motor-guardian ID FOLDER. It starts with every signal blocked. ID is the
// process that it guards, and FOLDER, under /proc, is that of a thread there which only waits.
//
// The kernel tells none but a parent that a process is suspended, so this looks at that thread. A
// heartbeat would do too, but a busy machine could starve it and so stop a healthy robot.
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <cstdlib>
#include <cstring>

#include "safety/stop_writes.hpp"

namespace sinew::hal::safety {
namespace {

/// A robot at full speed goes about a centimetre in it.
constexpr int kLookInMilliseconds = 50;
/// Too short for a motor to get going.
constexpr int kRepeatInMilliseconds = 20;
/// A command that was already in the kernel may land after the first stop of a suspension. The
/// stops do not go on for all of it, since another program may be started meanwhile.
constexpr int kStopsPerSuspension = 4;

/// Tells what the guarded program is doing, by one of its threads.
class Lookout {
 public:
  enum class Sight : std::uint8_t { running, newly_suspended, still_suspended, gone };

  /// Sets errno if it gives false.
  bool watch(const char* thread) {
    const int folder = open(thread, O_PATH);
    if (folder < 0) return false;
    status_ = openat(folder, "status", O_RDONLY);
    close(folder);
    return status_ >= 0;
  }

  Sight look() {
    const ssize_t size = pread(status_, text_.data(), text_.size() - 1, 0);
    if (size < 0) return errno == ESRCH ? Sight::gone : Sight::running;
    text_[static_cast<std::size_t>(size)] = '\0';
    const char state = *field("\nState:\t");
    if (state == 'Z' || state == 'X') return Sight::gone;
    if (state != 'T' && state != 't') return Sight::running;
    // The count shows a debugger's step, which begins and ends between two looks.
    const long switches = std::strtol(field("\nvoluntary_ctxt_switches:"), nullptr, 10);
    if (switches == switches_) return Sight::still_suspended;
    switches_ = switches;
    return Sight::newly_suspended;
  }

 private:
  /// What follows `label`; empty if that is absent.
  const char* field(const char* label) const {
    const char* const found = std::strstr(text_.data(), label);
    return found != nullptr ? found + std::strlen(label) : "";
  }

  int status_ = -1;
  long switches_ = -1;  // at the latest suspension
  std::array<char, 16'384> text_{};
};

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

void answer(int error) {
  const int reply = error != 0 ? -error : getpid();
  send(STDIN_FILENO, &reply, sizeof reply, MSG_NOSIGNAL);
}

/// Gives false once the socket has closed.
bool take_order(Duties& duties) {
  Order order;
  if (recv(STDIN_FILENO, &order, sizeof order, 0) != sizeof order) return false;
  answer(duties.add(order));
  return true;
}

/// Returns when the socket closes or the guarded process is gone. The socket alone would not do, as
/// a child that it forked may still hold the other end.
void guard(pid_t guarded, Lookout& lookout, Duties& duties) {
  sigset_t warnings;
  sigemptyset(&warnings);
  sigaddset(&warnings, kAlarm);
  sigaddset(&warnings, SIGTERM);
  std::array<pollfd, 2> sources{
      {{STDIN_FILENO, POLLIN, 0}, {signalfd(-1, &warnings, 0), POLLIN, 0}}};

  // The other threads of a dying process may still send a command, so its stops never end.
  bool is_dying = false;
  int stops_due = 0;
  for (Lookout::Sight sight{}; (sight = lookout.look()) != Lookout::Sight::gone;) {
    if (sight == Lookout::Sight::running) stops_due = 0;
    if (sight == Lookout::Sight::newly_suspended) stops_due = kStopsPerSuspension;
    if ((is_dying || stops_due > 0) && duties.perform() && stops_due > 0) --stops_due;

    const int pause = is_dying ? kRepeatInMilliseconds : kLookInMilliseconds;
    if (poll(sources.data(), sources.size(), pause) <= 0) continue;
    signalfd_siginfo signal{};
    if (sources[1].revents == 0 || read(sources[1].fd, &signal, sizeof signal) <= 0) {
      if (!take_order(duties)) return;
    } else if (signal.ssi_signo == SIGTERM) {
      duties.perform();  // whoever ends a service or the system may go on to kill both at once
    } else if (static_cast<pid_t>(signal.ssi_pid) == guarded) {
      is_dying = true;
    }
  }
}

}  // namespace
}  // namespace sinew::hal::safety

int main(int argc, char** argv) {
  using namespace sinew::hal::safety;
  if (argc != 3) return EXIT_FAILURE;
  prctl(PR_SET_NAME, kGuardianName);
  static constinit Duties duties;
  Lookout lookout;

  // As an orphan it is in no tree of processes that is killed with the program.
  const pid_t child = lookout.watch(argv[2]) ? fork() : -1;
  if (child < 0) answer(errno);
  if (child != 0) _exit(child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);

  become_hard_to_lose();
  answer(0);
  guard(static_cast<pid_t>(std::strtol(argv[1], nullptr, 10)), lookout, duties);
  if (duties.perform()) return EXIT_SUCCESS;
  duties.report_failures();
  return EXIT_FAILURE;
}
