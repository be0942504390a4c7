// driver FOLDER ENDING: starts two motors and a servo, says so, and goes on as it is told. Most
// endings wait for Enter.
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <sinew/hal/trik.hpp>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>

using namespace std::chrono_literals;

namespace {

void announce() {
  std::puts("running");
  std::fflush(stdout);
}

}  // namespace

sinew::Options taskoptions() {
  // It runs after Sinew's own, and stands for a dump or a core file that takes for ever.
  std::signal(SIGFPE, [](int) {
    for (;;) pause();
  });
  return {.processors = 1};
}

int taskmain(int /*argc*/, char** argv) {
  const std::string_view ending = argv[2];
  sinew::hal::Trik board(argv[1]);
  sinew::hal::Robot& robot = board.robot();
  robot.motor("M1").set_power(60);
  robot.motor("M4").set_power(70);
  robot.servo("S1").set_position(0);
  if (ending == "fork") {
    // The child keeps every descriptor but the two that the test waits on.
    const pid_t child = fork();
    if (child == 0) {
      dup2(STDIN_FILENO, STDOUT_FILENO);
      dup2(STDIN_FILENO, STDERR_FILENO);
      alarm(300);  // if the test fails to end it
      for (;;) pause();
    }
    std::printf("%d ", child);
  }
  if (ending == "fork" || ending == "idle") {
    announce();
    sinew::sleep_for(1h);
  }
  if (ending == "resume") {
    static std::atomic<bool> is_resumed = false;
    std::signal(SIGCONT, [](int) { is_resumed = true; });
    announce();
    while (!is_resumed) sinew::sleep_for(1ms);
    for (;; sinew::sleep_for(1ms)) {
      robot.motor("M1").set_power(60);
      robot.servo("S1").set_position(0);
    }
  }
  auto enter = robot.keys().pressing(sinew::hal::Key::enter);
  announce();
  sinew::wait(enter);

  if (ending == "throw") throw std::runtime_error("lost the line");
  if (ending == "exit") std::exit(3);  // NOLINT(concurrency-mt-unsafe): that is the test
  if (ending == "fault") {
    std::signal(SIGSEGV, SIG_DFL);  // a sanitizer would turn it into an exit
    std::raise(SIGSEGV);
  }
  if (ending == "linger") std::raise(SIGFPE);
  if (ending == "hang") {
    const sinew::hal::Watchdog watchdog = robot.watchdog(20ms);
    for (;;) pause();
  }
  return 0;
}
