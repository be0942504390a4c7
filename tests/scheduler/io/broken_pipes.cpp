// A taskmain that writes, as a library would, where nobody reads. For process_test.cpp.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <sinew/main.hpp>
#include <string_view>

namespace {

/// Says that it is ready, waits for its input to end, and then writes to a peer that has gone.
int write_to_lost_peer() {
  std::cout << "ready" << std::endl;  // NOLINT(performance-avoid-endl)
  std::cin.get();
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  close(ends[1]);
  return write(ends[0], "x", 1) < 0 ? errno : 0;
}

/// Starts a program without Sinew's help.
int start(char** command) {
  pid_t child = 0;
  return posix_spawnp(&child, command[0], nullptr, nullptr, command, environ) == 0 &&
                 waitpid(child, nullptr, 0) == child
             ? 0
             : 1;
}

}  // namespace

int taskmain(int /*argc*/, char** argv) {
  const std::string_view what = argv[1];
  if (what == "peer") return write_to_lost_peer();
  if (what == "start") return start(argv + 2);
  for (int line = 0; line < 1'000'000; ++line) {
    what == "printf" ? static_cast<void>(std::printf("%d\n", line))
                     : static_cast<void>(std::cout << line << '\n');
  }
  return 0;
}
