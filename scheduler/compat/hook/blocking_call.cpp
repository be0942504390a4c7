#include "hook/blocking_call.hpp"

#include <fcntl.h>

#include <array>

#include "hook/next.hpp"

namespace sinew::hook {
namespace {

/// A task yields after this many calls in a row have succeeded without waiting, which takes some
/// tenths of a millisecond.
constexpr unsigned kLongestStreak = 128;

[[gnu::tls_model("initial-exec")]] constinit thread_local unsigned streak = 0;

/// The flags behind Claim, hashed by descriptor and direction. A collision only causes a short
/// wait.
constinit std::array<std::atomic<bool>, 4096> claims{};

[[gnu::always_inline]] inline bool ends_streak() noexcept {
  if (++streak < kLongestStreak) return false;
  streak = 0;
  return true;
}

}  // namespace

void extend_streak() noexcept {
  if (ends_streak()) give_way();
}

BlockingCall::Claim::Claim(int fd, bool is_input) noexcept
    : held_(&claims[(static_cast<std::size_t>(fd) * 2 + (is_input ? 1 : 0)) % claims.size()]) {
  if (held_->exchange(true, std::memory_order_acquire)) held_ = nullptr;
}

BlockingCall::Claim::~Claim() {
  if (held_ != nullptr) held_->store(false, std::memory_order_release);
}

bool BlockingCall::blocks() noexcept {
  // If fcntl() fails, its -1 has O_NONBLOCK set, so the call goes ahead and reports the error
  // itself.
  if (!blocks_) blocks_ = (fcntl(fd_, F_GETFL) & O_NONBLOCK) == 0;
  return *blocks_;
}

short BlockingCall::readiness() const noexcept {
  pollfd entry{.fd = fd_, .events = events_, .revents = 0};
  SINEW_NEXT(poll)(&entry, 1, 0);
  return entry.revents;
}

std::optional<TimePoint> BlockingCall::deadline() noexcept {
  if (timed_out_ || !blocks()) return std::nullopt;
  if (!deadline_) {
    const Duration timeout =
        length_of_timeval(socket_option<timeval>(fd_, is_input() ? SO_RCVTIMEO : SO_SNDTIMEO));
    deadline_ = timeout == Duration::zero() ? kNever : later(now(), timeout);
  }
  return deadline_;
}

/// After a timeout the call is tried once more: the descriptor may have been ready in time, and
/// only the task resumed late.
bool BlockingCall::should_retry_after(int outcome) noexcept {
  if (outcome == 0) streak = 0;
  timed_out_ = outcome == ETIMEDOUT;
  errno = outcome;
  return outcome == 0 || timed_out_;
}

bool BlockingCall::wait() noexcept {
  // A socket reports an error for as long as its error queue holds anything, such as a timestamp.
  if (++waits_ > kMostSpuriousWakeups && (readiness() & POLLERR) != 0) return pause();
  const std::optional<TimePoint> until = deadline();
  return should_retry_after(until ? await_descriptor(fd_, events_, *until) : EAGAIN);
}

bool BlockingCall::pause() noexcept {
  const std::optional<TimePoint> until = deadline();
  if (!until) return should_retry_after(EAGAIN);
  if (now() >= *until) return should_retry_after(ETIMEDOUT);
  pollfd entry{.fd = fd_, .events = 0, .revents = 0};
  const int outcome = await_descriptors({&entry, 1}, now() + kPause, true);
  return should_retry_after(outcome == ETIMEDOUT ? 0 : outcome);
}

void BlockingCall::finish() noexcept {
  if (ends_streak() && blocks()) give_way();
  restore_errno();
}

}  // namespace sinew::hook
