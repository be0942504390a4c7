// The part of Linux that the scheduler sleeps and wakes with. This file is not instrumented, so its
// calls order no memory: the scheduler has to do that for itself.
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <cstdarg>

#include "model.hpp"

namespace model {
namespace {

constexpr Time kSecond = 1000 * kMillisecond;

/// An epoll set, an eventfd or a timerfd. Numbers are not used again.
struct File {
  bool open = false;
  File* set = nullptr;
  Time event_due = kNever;
};

constexpr int kFirstNumber = 1000;
constinit std::array<File, 16> files{};
constinit std::size_t file_count = 0;

int open_file() noexcept {
  assume(file_count < files.size(), "the check opens too many descriptors");
  files[file_count].open = true;
  return kFirstNumber + static_cast<int>(file_count++);
}

File& file(int number) noexcept {
  const auto index = static_cast<std::size_t>(number - kFirstNumber);
  require(index < file_count && files[index].open, "use of a closed descriptor");
  return files[index];
}

int raise_event(int number, Time due) noexcept {
  step();
  file(number).event_due = due;
  if (const File* const set = file(number).set) unblock(set);
  return 0;
}

Time time_of(const timespec& time) noexcept { return time.tv_sec * kSecond + time.tv_nsec; }

void futex(std::va_list arguments) noexcept {
  const auto* const word = va_arg(arguments, const std::uint32_t*);
  const int operation = va_arg(arguments, int);
  const std::uint32_t expected = va_arg(arguments, std::uint32_t);
  step();
  if (operation == FUTEX_WAKE_PRIVATE) return unblock(word);
  assume(operation == FUTEX_WAIT_BITSET_PRIVATE, "a futex operation is not modelled");
  const auto* const deadline = va_arg(arguments, const timespec*);
  if (*word == expected) block(word, deadline != nullptr ? time_of(*deadline) : kNever);
}

}  // namespace

extern "C" {

long syscall(long number, ...) noexcept {
  std::va_list arguments;
  va_start(arguments, number);
  if (number == SYS_futex) {
    futex(arguments);
  } else {
    assume(number == SYS_membarrier, "a system call is not modelled");
    if (va_arg(arguments, int) == MEMBARRIER_CMD_PRIVATE_EXPEDITED) heavy_fence();
  }
  va_end(arguments);
  return 0;
}

int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
  const Time present = now();
  *time = {.tv_sec = present / kSecond, .tv_nsec = present % kSecond};
  return 0;
}

/// The scheduler spins only where there are several cores, so both cases are tried.
int sched_getaffinity(pid_t /*process*/, std::size_t size, cpu_set_t* set) noexcept {
  static unsigned cores = 0;
  if (cores == 0) cores = 1 + choose(2);
  CPU_ZERO_S(size, set);
  for (unsigned scheduler = 0; scheduler < cores; ++scheduler) CPU_SET_S(scheduler, size, set);
  return 0;
}

int sched_yield() noexcept {
  block(&files, now() + kMicrosecond);
  return 0;
}

int prctl(int /*option*/, ...) noexcept { return 0; }

int epoll_create1(int /*flags*/) noexcept { return open_file(); }
int eventfd(unsigned /*count*/, int /*flags*/) noexcept { return open_file(); }
int timerfd_create(clockid_t /*clock*/, int /*flags*/) noexcept { return open_file(); }

int close(int number) {
  step();
  file(number) = {};
  return 0;
}

int eventfd_write(int number, eventfd_t /*value*/) { return raise_event(number, 0); }

int timerfd_settime(int number, int /*flags*/, const itimerspec* setting,
                    itimerspec* /*old*/) noexcept {
  const Time due = time_of(setting->it_value);
  return raise_event(number, due != 0 ? due : kNever);
}

int epoll_ctl(int set, int action, int number, epoll_event* /*event*/) noexcept {
  file(number).set = action != EPOLL_CTL_DEL ? &file(set) : nullptr;
  return 0;
}

/// Edge-triggered: an event goes to one caller, once.
int epoll_wait(int set, epoll_event* events, int room, int milliseconds) {
  step();
  const Time limit = milliseconds < 0 ? kNever : now() + milliseconds * kMillisecond;
  while (true) {
    const Time present = now();
    Time wake_at = limit;
    int count = 0;
    for (std::size_t index = 0; index < file_count && count < room; ++index) {
      File& each = files[index];
      if (each.set != &file(set)) continue;
      if (each.event_due <= present) {
        each.event_due = kNever;
        events[count++] = {.events = EPOLLIN, .data{.fd = kFirstNumber + static_cast<int>(index)}};
      }
      if (each.event_due < wake_at) wake_at = each.event_due;
    }
    if (count > 0 || present >= limit) return count;
    block(&file(set), wake_at);
  }
}

}  // extern "C"
}  // namespace model
