// Is preloaded by `./dev board count`, to stand in for the controller's clock and its I2C bus. Each
// stand-in makes one system call, as the real function does there.
//
// The emulator's log slows a program a thousandfold, which would change what the scheduler does. So
// the steady clock advances only by CLOCK_STEP nanoseconds at each reading.
#include <dlfcn.h>
#include <linux/futex.h>
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <ctime>

namespace {

constexpr long kSecond = 1'000'000'000;

/// Far ahead of the real one, so that the C library's timed waits do not end either.
[[gnu::tls_model("initial-exec")]] thread_local timespec steady_time{kSecond, 0};
// NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread as yet
const long clock_step = std::atol(std::getenv("CLOCK_STEP"));
const auto real_syscall = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));

/// The host's programs, which `sinew` starts, could not load this library.
// NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread as yet
[[gnu::constructor]] void hide_from_children() { unsetenv("LD_PRELOAD"); }

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(real_syscall(SYS_clock_gettime, clock, time));
  if (clock != CLOCK_MONOTONIC) return result;
  steady_time.tv_nsec += clock_step;
  if (steady_time.tv_nsec >= kSecond) steady_time = {steady_time.tv_sec + 1, 0};
  *time = steady_time;
  return result;
}

/// A deadline of that clock means nothing to the kernel. A lock's backoff gets a short sleep in its
/// place. Longer sleeps get no timeout, so the monitor never ticks.
extern "C" long syscall(long number, long a, long b, long c, const timespec* deadline, long e,
                        long f) noexcept {
  if (number != SYS_futex || b != FUTEX_WAIT_BITSET_PRIVATE || deadline == nullptr) {
    return real_syscall(number, a, b, c, deadline, e, f);
  }
  constexpr timespec kBackoff{0, 5'000'000};
  constexpr long kLongestBackoff = 50'000;
  const bool is_backoff = deadline->tv_sec == steady_time.tv_sec &&
                          deadline->tv_nsec - steady_time.tv_nsec < kLongestBackoff;
  return real_syscall(number, a, FUTEX_WAIT_PRIVATE, c, is_backoff ? &kBackoff : nullptr);
}

/// Every I2C read gives the same value, after long enough for the other threads to go to sleep.
extern "C" int ioctl(int descriptor, unsigned long request, void* argument) noexcept {
  constexpr timespec kTransferTime{0, 10'000'000};
  constexpr int kReading = 512;
  if (request == I2C_SLAVE) return 0;
  if (request != I2C_SMBUS) {
    return static_cast<int>(real_syscall(SYS_ioctl, descriptor, request, argument));
  }
  static_cast<i2c_smbus_ioctl_data*>(argument)->data->word = kReading;
  return static_cast<int>(real_syscall(SYS_nanosleep, &kTransferTime, nullptr));
}
