// Replaces the calls by which threads start, wait and read the time, so that these happen on the
// simulated cores, and those which allocate, to learn whose the memory is.

#include <dlfcn.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <new>

#include "caches.hpp"
#include "cores.hpp"
#include "machine.hpp"
#include "measure.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* __libc_memalign(std::size_t alignment, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

/// The C library's function of that name.
#define REAL(name)                                                                         \
  [] {                                                                                     \
    static const auto real = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
    return real;                                                                           \
  }()
#define CALLER __builtin_return_address(0)

namespace bench::machine {
namespace {

using namespace std::chrono_literals;

constexpr Time kClockRead = 20ns;
constexpr Time kSystemCall = 1us;
constexpr Time kMembarrier = 5us;

constinit std::size_t usable_cores = 1;

void* do_nothing(void* /*argument*/) {
  for (;;) pause();
}

long futex(const std::uint32_t* word, long operation, long value, const timespec* timeout) {
  spend(kSystemCall);
  const long command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAKE) return wake(word, static_cast<int>(value));
  check(command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET, "an unknown futex operation");
  Time deadline = Time::max();
  if (timeout != nullptr) {
    deadline = (command == FUTEX_WAIT ? now() : Time()) + std::chrono::seconds(timeout->tv_sec) +
               std::chrono::nanoseconds(timeout->tv_nsec);
  }
  const bool is_expected = *word == static_cast<std::uint32_t>(value);
  if (is_expected && wait(word, deadline)) return 0;
  errno = is_expected ? ETIMEDOUT : EAGAIN;
  return -1;
}

/// In the kernel, all threads share the locks of their address space.
void change_address_space(const void* site) {
  static void* const lock = __libc_memalign(64, 64);
  write_lock(lock, site);
  spend(kSystemCall);
}

void* allocated(void* memory, std::size_t size, const void* site) {
  check(memory != nullptr, "out of memory");
  note_allocation(memory, size, site);
  return memory;
}

}  // namespace

void set_cores(std::size_t count) { usable_cores = count; }
void compute_for(int nanoseconds) { spend(std::chrono::nanoseconds(nanoseconds)); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*routine)(void*),
                   void* argument) noexcept {
  const int error = REAL(pthread_create)(handle, attributes, do_nothing, nullptr);
  if (error == 0) add_core(*handle, routine, argument);
  return error;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  for (write_lock(mutex, CALLER); pthread_mutex_trylock(mutex) != 0; write(mutex, CALLER)) {
    wait(mutex);
  }
  return 0;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  write(mutex, CALLER);
  const int error = REAL(pthread_mutex_unlock)(mutex);
  if (wake(mutex, 1) > 0) spend(kSystemCall);
  return error;
}

int pthread_once(pthread_once_t* once, void (*routine)()) {
  constexpr pthread_once_t kInProgress = 1;  // glibc's
  while ((*once & kInProgress) != 0) spend(kSystemCall);
  return REAL(pthread_once)(once, routine);
}

long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_futex) {
    // NOLINTBEGIN(performance-no-int-to-ptr)
    return futex(reinterpret_cast<std::uint32_t*>(words[0]), words[1], words[2],
                 reinterpret_cast<timespec*>(words[3]));
    // NOLINTEND(performance-no-int-to-ptr)
  }
  if (number == SYS_membarrier) {
    if (static_cast<int>(words[0]) == MEMBARRIER_CMD_PRIVATE_EXPEDITED) note_membarrier();
    spend(kMembarrier);
    return 0;
  }
  return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
  spend(kClockRead);
  *time = {.tv_sec = now() / 1s, .tv_nsec = now() % 1s / 1ns};
  return 0;
}

int sched_yield() noexcept {
  spend(kSystemCall);
  return 0;
}

int sched_getaffinity(pid_t /*process*/, std::size_t size, cpu_set_t* set) noexcept {
  CPU_ZERO_S(size, set);
  for (std::size_t core = 0; core < usable_cores; ++core) CPU_SET_S(core, size, set);
  return 0;
}

void* mmap(void* hint, std::size_t size, int protection, int flags, int fd, off_t offset) noexcept {
  change_address_space(CALLER);
  void* const memory = mmap64(hint, size, protection, flags, fd, offset);
  if (memory != MAP_FAILED && (flags & MAP_STACK) != 0) note_stacks(memory, size);
  return memory;
}

int munmap(void* address, std::size_t size) noexcept {
  change_address_space(CALLER);
  return REAL(munmap)(address, size);
}

int mprotect(void* address, std::size_t size, int protection) noexcept {
  change_address_space(CALLER);
  return REAL(mprotect)(address, size, protection);
}

int madvise(void* address, std::size_t size, int advice) noexcept {
  change_address_space(CALLER);
  return REAL(madvise)(address, size, advice);
}

void* malloc(std::size_t size) noexcept { return allocated(__libc_malloc(size), size, CALLER); }

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocated(__libc_memalign(alignment, size), size, CALLER);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace bench::machine

// NOLINTBEGIN(misc-new-delete-overloads): the standard operator delete calls free()
void* operator new(std::size_t size) {
  return bench::machine::allocated(__libc_malloc(size), size, CALLER);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
  void* const memory = __libc_memalign(static_cast<std::size_t>(alignment), size);
  return bench::machine::allocated(memory, size, CALLER);
}

void* operator new[](std::size_t size) {
  return bench::machine::allocated(__libc_malloc(size), size, CALLER);
}
// NOLINTEND(misc-new-delete-overloads)
