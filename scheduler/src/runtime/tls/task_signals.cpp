#include "runtime/tls/task_signals.hpp"

#include <array>
#include <csignal>
#include <utility>

#include "platform/futex.hpp"

namespace sinew::detail {
namespace {

/// The signals that a failed write sends to the calling thread.
constexpr std::array kRaisedByCalls{SIGPIPE, SIGXFSZ};

constexpr std::uint64_t bit_of(int signal) noexcept { return std::uint64_t{1} << (signal - 1); }

/// Returns the mask that the thread had.
std::uint64_t change_mask(int how, std::uint64_t mask) noexcept {
  std::uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
  return before;
}

}  // namespace

void TaskSignals::make_own() noexcept {
  if (!std::exchange(are_own_, true)) other_mask_ = change_mask(SIG_BLOCK, 0);
}

void TaskSignals::leave() noexcept {
  const ErrnoKeeper keeper;
  const Set own = change_mask(SIG_BLOCK, 0);
  are_own_ = own != other_mask_;
  if (!are_own_) return;
  // The thread's mask would let these in, and by default they end the process.
  for (const int signal : kRaisedByCalls) {
    const Set wanted = bit_of(signal) & own & ~other_mask_;
    const std::array<long, 2> no_time{};
    if (wanted != 0 &&
        syscall(SYS_rt_sigtimedwait, &wanted, nullptr, &no_time, sizeof wanted) == signal) {
      pending_ |= wanted;
    }
  }
  change_mask(SIG_SETMASK, std::exchange(other_mask_, own));
}

void TaskSignals::enter() noexcept {
  other_mask_ = change_mask(SIG_SETMASK, other_mask_);
  for (const int signal : kRaisedByCalls) {
    if ((pending_ & bit_of(signal)) != 0) syscall(SYS_tgkill, getpid(), gettid(), signal);
  }
  pending_ = 0;
}

}  // namespace sinew::detail
