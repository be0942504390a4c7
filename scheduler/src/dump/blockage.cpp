#include "dump/blockage.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sinew/dump.hpp>

#include "core/core.hpp"
#include "dump/dump.hpp"
#include "os/owned_number.hpp"
#include "program/report.hpp"

namespace sinew::detail {
namespace {

/// Two seconds in all: far longer than a lock is held by any thread that is not running.
constexpr Duration kLookPeriod = std::chrono::milliseconds(250);
constexpr int kLooksToBeSure = 8;

enum class Doing : std::uint8_t { running, waiting_for_a_thread, something_else };

/// The kernel gives "running", or else the number of a system call and its arguments.
Doing doing(pid_t thread) noexcept {
  std::array<char, 48> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/syscall", thread);
  // Not with stdio, whose list of files the stuck task may have locked.
  const OwnedNumber file(open(path.data(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  if (read(file.get(), text.data(), text.size() - 1) <= 0) return Doing::something_else;
  long call = 0;
  unsigned long timeout = 0;
  // NOLINTNEXTLINE(cert-err34-c): the kernel writes numbers that fit
  const int fields = std::sscanf(text.data(), "%ld %*x %*x %*x %lx", &call, &timeout);
  if (fields == 0) return Doing::running;
  return fields == 2 && call == SYS_futex && timeout == 0 ? Doing::waiting_for_a_thread
                                                          : Doing::something_else;
}

bool another_thread_runs() noexcept {
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  if (!threads) return true;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own
  while (const dirent* const entry = readdir(threads.get())) {
    const auto thread = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (thread != gettid() && doing(thread) == Doing::running) return true;
  }
  return false;
}

/// The sum of the stuck processors' switches, if tasks are ready on any of them.
std::optional<std::uint64_t> hold_up(const Core& core) noexcept {
  std::uint64_t switches = 0;
  std::uint64_t ready = 0;
  for (const Processor& processor : core.processors()) {
    if (!processor.stuck) continue;
    switches += processor.switches();
    ready += processor.statistics().ready;
  }
  return ready > 0 ? std::optional(switches) : std::nullopt;
}

bool awaits_no_running_thread(const Core& core) noexcept {
  for (const Processor& processor : core.processors()) {
    if (processor.stuck && doing(processor.thread_id) != Doing::waiting_for_a_thread) return false;
  }
  return !another_thread_runs();
}

void report_blockage(const Core& core) noexcept {
  print(
      "sinew: tasks are ready, but for two seconds their processors have been blocked on a lock or "
      "wait that belongs to threads, such as a std::mutex. If a task holds it, that may never end: "
      "use sinew::Mutex, or blocking().\n");
  try {
    std::string names;
    for (Processor& processor : core.processors()) {
      if (!processor.stuck) continue;
      processor.visit_current(
          [&](const TaskRecord& task) { names += "  " + label(task) + " is blocked\n"; });
    }
    print(names);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the dump says so
  }
  dump();
}

}  // namespace

void BlockageWatch::tick(const Core& core, TimePoint time) noexcept {
  if (time < next_look_) return;
  next_look_ = time + kLookPeriod;
  const std::optional<std::uint64_t> before = std::exchange(switches_, hold_up(core));
  looks_ = switches_ && switches_ == before && awaits_no_running_thread(core) ? looks_ + 1 : 0;
  if (looks_ < kLooksToBeSure) return;
  next_look_ = TimePoint::max();
  report_blockage(core);
}

}  // namespace sinew::detail
