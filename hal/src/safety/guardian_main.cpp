// The guardian's process, run as `motor-guardian ID FOLDER`, with every signal blocked. It stops
// the motors when the guarded process exits, crashes or is suspended. ID is that process, and
// FOLDER, under /proc, belongs to one of its threads which only waits.
//
// The kernel tells only a parent that a process is suspended, so this polls the state of that
// thread. A heartbeat would work too, but a busy machine could starve it and so stop a healthy
// robot.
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

/// How often the guarded process is checked. A robot at full speed goes about a centimetre in this
/// time.
constexpr int kCheckInMilliseconds = 50;
/// How often the stops are repeated while the guarded process is dying: too short for a motor to
/// get going.
constexpr int kRepeatInMilliseconds = 20;
/// The stops are repeated this many times, since a command that was already in the kernel may land
/// after the first. They do not go on for the whole suspension, since another program may be
/// started meanwhile.
constexpr int kStopsPerSuspension = 4;

/// Reports the state of the guarded program, from the /proc status of one of its threads.
class ProcessMonitor {
 public:
  enum class State : std::uint8_t { running, newly_suspended, still_suspended, gone };

  /// Opens the thread's status file. Returns false, with errno set, if it cannot.
  bool watch(const char* thread) {
    const int folder = open(thread, O_PATH);
    if (folder < 0) return false;
    status_ = openat(folder, "status", O_RDONLY);
    close(folder);
    return status_ >= 0;
  }

  State check() {
    const ssize_t size = pread(status_, text_.data(), text_.size() - 1, 0);
    if (size < 0) return errno == ESRCH ? State::gone : State::running;
    text_[static_cast<std::size_t>(size)] = '\0';
    const char letter = *field("\nState:\t");
    if (letter == 'Z' || letter == 'X') return State::gone;
    if (letter != 'T' && letter != 't') return State::running;
    // The count of context switches reveals a debugger's step, which begins and ends between two
    // checks.
    const long switches = std::strtol(field("\nvoluntary_ctxt_switches:"), nullptr, 10);
    if (switches == switches_) return State::still_suspended;
    switches_ = switches;
    return State::newly_suspended;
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

/// Asks to run ahead of whatever is busy when the stop is due, and never to be killed for lack of
/// memory. Both need privileges, so failures are ignored.
void raise_priority() {
  setpriority(PRIO_PROCESS, 0, PRIO_MIN);
  sched_param parameters{};
  parameters.sched_priority = sched_get_priority_max(SCHED_FIFO);
  while (parameters.sched_priority > 0 && sched_setscheduler(0, SCHED_FIFO, &parameters) != 0) {
    --parameters.sched_priority;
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

/// Receives and answers one request. Returns false once the socket has closed.
bool receive_request(StopWrites& writes) {
  StopWrite request;
  if (recv(STDIN_FILENO, &request, sizeof request, 0) != sizeof request) return false;
  answer(writes.add(request));
  return true;
}

/// Returns when the socket closes or the guarded process is gone. Watching the socket alone would
/// not do, since a child that the program has forked may still hold the other end.
void guard(pid_t guarded, ProcessMonitor& monitor, StopWrites& writes) {
  sigset_t warnings;
  sigemptyset(&warnings);
  sigaddset(&warnings, kDyingSignal);
  sigaddset(&warnings, SIGTERM);
  std::array<pollfd, 2> sources{
      {{STDIN_FILENO, POLLIN, 0}, {signalfd(-1, &warnings, 0), POLLIN, 0}}};

  // The other threads of a dying process may still send a command, so the stops repeat until it is
  // gone.
  bool is_dying = false;
  int stops_due = 0;
  for (ProcessMonitor::State state{}; (state = monitor.check()) != ProcessMonitor::State::gone;) {
    if (state == ProcessMonitor::State::running) stops_due = 0;
    if (state == ProcessMonitor::State::newly_suspended) stops_due = kStopsPerSuspension;
    if ((is_dying || stops_due > 0) && writes.perform() && stops_due > 0) --stops_due;

    const int pause = is_dying ? kRepeatInMilliseconds : kCheckInMilliseconds;
    if (poll(sources.data(), sources.size(), pause) <= 0) continue;
    signalfd_siginfo signal{};
    if (sources[1].revents == 0 || read(sources[1].fd, &signal, sizeof signal) <= 0) {
      if (!receive_request(writes)) return;
    } else if (signal.ssi_signo == SIGTERM) {
      writes.perform();  // whoever ends a service or the system may go on to kill both at once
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
  static constinit StopWrites writes;
  ProcessMonitor monitor;

  // The guardian is an orphan, so killing the program's process tree does not kill it.
  const pid_t child = monitor.watch(argv[2]) ? fork() : -1;
  if (child < 0) answer(errno);
  if (child != 0) _exit(child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);

  raise_priority();
  answer(0);
  guard(static_cast<pid_t>(std::strtol(argv[1], nullptr, 10)), monitor, writes);
  if (writes.perform()) return EXIT_SUCCESS;
  writes.report_failures();
  return EXIT_FAILURE;
}
