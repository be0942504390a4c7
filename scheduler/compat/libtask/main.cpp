// libtask's main(). It is alone in its object file, so that the linker takes it only for a program
// that has none of its own.
#include <csignal>

#include "libtask/program.hpp"

// Not in task.h, but programs declare or define them.
extern "C" {
[[gnu::weak]] int mainstacksize = 0;
[[gnu::weak]] int taskdebuglevel = 0;
}

int main(int argc, char** argv) {
  struct sigaction action{};
  action.sa_handler = sinew::libtask::list_tasks;
  action.sa_flags = SA_RESTART;
  sigaction(SIGQUIT, &action, nullptr);

  struct Arguments {
    int count;
    char** values;
  } arguments{argc, argv};
  const auto first = [](void* given) {
    taskname("taskmain");
    taskmain(static_cast<Arguments*>(given)->count, static_cast<Arguments*>(given)->values);
  };
  constexpr unsigned kMainStack = 256 << 10;
  sinew::libtask::run_program(
      first, &arguments, mainstacksize > 0 ? static_cast<unsigned>(mainstacksize) : kMainStack);
}
