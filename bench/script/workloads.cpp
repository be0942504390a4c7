// What the benchmarks of every engine share: building a script's text, and the clocks.
#include "workloads.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

namespace bench {

std::string text_of(const Script& script, Count count) {
  std::string text;
  const Count lines = std::ranges::count(script.filler, '\n');
  for (Count copy = 0; lines > 0 && copy < count / lines; ++copy) {
    for (const char letter : script.filler) {
      text += letter == '#' ? std::to_string(copy) : std::string(1, letter);
    }
  }
  text.append(script.common).append(script.text);
  return "var COUNT = " + std::to_string(count) +
         ", BEGAN = " + std::to_string(clock_microseconds()) + ';' + text;
}

double clock_microseconds() {
  static const Clock::time_point origin = Clock::now();
  return microseconds_since(origin);
}

double computing_microseconds() { return 1e6 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// After posix_spawn(), the child's peak would begin at this process's memory.
Launch launch(std::vector<std::string> command, Count count) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::vector<double> times;
  std::vector<double> peaks;
  for (Count i = 0; i < count; ++i) {
    const auto start = Clock::now();
    const pid_t child = fork();
    if (child == 0) _exit(execv(arguments[0], arguments.data()));
    int status = -1;
    rusage usage{};
    check(wait4(child, &status, 0, &usage) == child && status == 0, "the empty program failed");
    times.push_back(milliseconds_since(start));
    peaks.push_back(static_cast<double>(usage.ru_maxrss) / 1024);
  }
  return {percentile(times, 50), percentile(peaks, 50)};
}

}  // namespace bench
