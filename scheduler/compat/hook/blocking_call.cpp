#include "hook/blocking_call.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <array>
#include <sinew/coro/thread_local.hpp>

#include "hook/next.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::hook {
namespace {

/// A task yields after this many calls in a row have succeeded without waiting, which takes some
/// tenths of a millisecond.
constexpr unsigned kLongestStreak = 128;

SINEW_THREAD_LOCAL(streak, unsigned);

/// The flags behind Claim, hashed by descriptor and direction. A collision only causes a short
/// wait.
constinit std::array<std::atomic<bool>, 4096> claims{};

[[gnu::always_inline]] inline bool ends_streak() noexcept {
  if (++streak.value < kLongestStreak) return false;
  streak.value = 0;
  return true;
}

}  // namespace

void extend_streak() noexcept {
  if (ends_streak()) give_way();
}

void note_short_count() noexcept {
  // The caller gets no error, and few callers of a blocking call check the count. So record that
  // the result is incomplete.
  if (errno == ECANCELED) detail::note_cut_short(*this_task());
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

short BlockingCall::readiness(short events) const noexcept {
  pollfd entry{.fd = fd_, .events = events, .revents = 0};
  SINEW_NEXT(poll)(&entry, 1, 0);
  return entry.revents;
}

bool BlockingCall::supports_direction() const noexcept {
  // Unlike an empty read() or write(), these never reach the device.
  const iovec nothing{};
  return (is_input() ? SINEW_NEXT(readv) : SINEW_NEXT(writev))(fd_, &nothing, 1) == 0;
}

std::size_t BlockingCall::queued_input() const noexcept {
  int queued = 0;
  ioctl(fd_, FIONREAD, &queued);
  return static_cast<std::size_t>(queued);
}

bool BlockingCall::is_at_end_of_stream() const noexcept {
  if (!has_ended() || queued_input() > 0) return false;
  const int type = socket_option<int>(fd_, SO_TYPE);
  return type == 0 || type == SOCK_STREAM;
}

ssize_t BlockingCall::cut_short(ssize_t count) const noexcept {
  if (count == 0) return fail_with(cancellation_error());
  detail::note_cut_short(*this_task());
  restore_errno();
  return count;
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
  if (outcome == 0) streak.value = 0;
  timed_out_ = outcome == ETIMEDOUT;
  errno = outcome;
  return outcome == 0 || timed_out_;
}

bool BlockingCall::wait() noexcept {
  // Some descriptors poll as ready although the call cannot go on: a socket whose error queue holds
  // a timestamp, or one that sends datagrams to a full local socket without being connected to it.
  if (++waits_ > kMostSpuriousWakeups && readiness() != 0) return pause();
  if (distrusts_events_) return poll_later(events_);
  const std::optional<TimePoint> until = deadline();
  return should_retry_after(until ? await_descriptor(fd_, events_, *until) : EAGAIN);
}

bool BlockingCall::pause() noexcept { return poll_later(0); }

bool BlockingCall::poll_later(short events) noexcept {
  const std::optional<TimePoint> until = deadline();
  if (!until) return should_retry_after(EAGAIN);
  if (now() >= *until) return should_retry_after(ETIMEDOUT);
  const TimePoint next = std::min(now() + interval_.next(), *until);
  pollfd entry{.fd = fd_, .events = events, .revents = 0};
  // An error or a hang-up is an event even when none is asked for.
  const int outcome =
      await_descriptors({&entry, 1}, next, {.not_before = events == 0 ? next : TimePoint::min()});
  return should_retry_after(outcome == ETIMEDOUT ? 0 : outcome);
}

void BlockingCall::note_progress() noexcept {
  waits_ = 0;
  interval_ = {};
  if (deadline_.value_or(kNever) == kNever) return;
  // A local socket times each buffer that it sends, whereas TCP times the whole call.
  if (times_each_step_ || (!is_input() && socket_option<int>(fd_, SO_DOMAIN) == AF_UNIX)) {
    deadline_.reset();
    timed_out_ = false;
  }
}

void BlockingCall::finish() noexcept {
  if (ends_streak() && blocks()) give_way();
  restore_errno();
}

}  // namespace sinew::hook
