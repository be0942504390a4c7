// The hook for syscall(), by which libraries make futex calls: for std::future, std::latch, atomic
// waits, static variables, and locks of their own. A task waits in the wait table, and a plain
// thread in the kernel, so each wake-up goes to both. Waking too many is allowed.
#include "platform/futex.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdarg>

#include "hook/next.hpp"
#include "hook/threads/allocator.hpp"
#include "hook/threads/wait_table.hpp"

SINEW_HOOK_ANCHOR(futex);

namespace sinew::hook {
namespace {

constexpr Purpose kForFutex{.action = "for futex", .may_end_in_handler = true};

struct SystemCall {
  [[nodiscard, gnu::always_inline]] long make() const noexcept {
    return SINEW_NEXT(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
                               arguments[4], arguments[5]);
  }

  long number;
  long arguments[6];  // NOLINT(modernize-avoid-c-arrays): indexing must call no instrumented code
};

/// The time that SYS_futex takes, which has two longs even where the C library's is wider.
struct KernelTimespec {
  long tv_sec;
  long tv_nsec;
};

/// Only shared memory can. The kernel logs the first refusal, so this is the second choice.
bool can_be_mapped_twice(std::uintptr_t page) noexcept {
  const auto size = static_cast<std::size_t>(getpagesize());
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* const copy = mremap(reinterpret_cast<void*>(page * size), 0, size, MREMAP_MAYMOVE);
  return copy != MAP_FAILED && munmap(copy, size) == 0;
}

/// The arguments of a futex call, by name.
// NOLINTBEGIN(performance-no-int-to-ptr): a system call's arguments are numbers
class FutexCall : SystemCall {
 public:
  explicit FutexCall(const SystemCall& call) noexcept : SystemCall(call) {}

  long run(const void* caller) const noexcept {
    switch (command()) {
      case FUTEX_WAIT:
      case FUTEX_WAIT_BITSET:
        return may_park_here(caller) ? wait() : make();
      case FUTEX_WAKE:
        return wake(std::max(value(), 1));
      case FUTEX_WAKE_BITSET:
        return wake(static_cast<unsigned>(arguments[5]) == FUTEX_BITSET_MATCH_ANY ? value() : kAll);
      case FUTEX_REQUEUE:
      case FUTEX_CMP_REQUEUE:
        return wake(kAll);
      case FUTEX_WAKE_OP: {
        const long count = wake(kAll);
        wake_even_in_handler(reinterpret_cast<const void*>(arguments[4]), kAll);
        return count;
      }
      default:
        return make();
    }
  }

 private:
  [[nodiscard]] const std::atomic<int>* word() const noexcept {
    return reinterpret_cast<const std::atomic<int>*>(arguments[0]);
  }
  [[nodiscard]] int operation() const noexcept { return static_cast<int>(arguments[1]); }
  [[nodiscard]] int command() const noexcept { return operation() & FUTEX_CMD_MASK; }
  [[nodiscard]] int value() const noexcept { return static_cast<int>(arguments[2]); }
  [[nodiscard]] bool is_timed() const noexcept { return arguments[3] != 0; }

  [[nodiscard]] long wake(int most) const noexcept {
    const long threads = make();
    return threads < 0 ? threads : threads + wake_even_in_handler(word(), most);
  }

  [[nodiscard]] bool may_park_here(const void* caller) const noexcept {
    if (!may_park_for_thread() || word() == nullptr || arguments[0] % 4 != 0) return false;
    // That is how an allocator's spin lock sleeps. The C++ library's waits are of other kinds.
    if (command() == FUTEX_WAIT && is_timed() && may_be_in_malloc(caller)) return false;
    return (operation() & FUTEX_PRIVATE_FLAG) != 0 || !may_be_shared();
  }

  /// Whether another process may have the word, and so wake it through the kernel alone. The flag
  /// does not tell, since the C++ library leaves it out for futures and static variables.
  [[nodiscard]] bool may_be_shared() const noexcept {
    constexpr std::uint64_t kFileOrSharedPage = std::uint64_t{1} << 61;
    const detail::ErrnoKeeper keeper;
    static_cast<void>(word()->load());  // so that its page is present
    const auto page =
        static_cast<std::uintptr_t>(arguments[0]) / static_cast<unsigned>(getpagesize());
    std::uint64_t entry = 0;
    const int map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (map < 0) return can_be_mapped_twice(page);  // as after a change of user
    const bool is_known = pread64(map, &entry, sizeof entry,
                                  static_cast<off64_t>(page * sizeof entry)) == sizeof entry;
    SINEW_NEXT(close)(map);
    return is_known && (entry & kFileOrSharedPage) != 0;
  }

  template <class Timespec>
  [[nodiscard]] std::optional<ClockDeadline> deadline() const noexcept {
    if (!is_timed()) return ClockDeadline();
    const auto* const time = reinterpret_cast<const Timespec*>(arguments[3]);
    if (!is_valid(time)) return std::nullopt;
    if (command() == FUTEX_WAIT) {
      return ClockDeadline(CLOCK_MONOTONIC,
                           later(detail::steady_now(), length_of(*time)).time_since_epoch());
    }
    const bool is_realtime = (operation() & FUTEX_CLOCK_REALTIME) != 0;
    return ClockDeadline::from(is_realtime ? CLOCK_REALTIME : CLOCK_MONOTONIC, time);
  }

  [[nodiscard]] long wait() const noexcept {
    const std::optional<ClockDeadline> until =
        number == SYS_futex ? deadline<KernelTimespec>() : deadline<Timespec64>();
    if (!until) return make();
    Ticket ticket(word(), kForFutex);
    if (word()->load() != value()) return fail_with(EAGAIN);
    return ticket.wait(*until) ? 0 : fail_with(ETIMEDOUT);
  }
};
// NOLINTEND(performance-no-int-to-ptr)

[[gnu::always_inline]] inline bool is_futex(long number) noexcept {
#ifdef SYS_futex_time64
  if (number == SYS_futex_time64) return true;
#endif
  return number == SYS_futex;
}

[[gnu::noinline]] long call_futex(const SystemCall& call, const void* caller) noexcept {
  return FutexCall(call).run(caller);
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

/// Like the C library's, it reads six arguments however many there are. It is not instrumented,
/// because the donor of a TLS block calls it while a task is using its sanitizer's state.
[[gnu::no_sanitize_thread, gnu::no_sanitize_address]] long syscall(long number, ...) noexcept {
  SystemCall call;  // NOLINT(*-member-init)
  call.number = number;
  std::va_list list;
  va_start(list, number);
  for (long& argument : call.arguments) argument = va_arg(list, long);
  va_end(list);
  const bool is_sinews = call.arguments[4] == reinterpret_cast<long>(sinew::detail::kOwnFutexCall);
  if (!is_futex(number) || is_sinews) return call.make();
  return call_futex(call, __builtin_return_address(0));
}
