// The state of one hooked call on a descriptor, which parks its task wherever the kernel would have
// blocked the thread.
//
// Nothing is remembered about a descriptor between calls. Each call is first tried in a way that
// cannot block, and only if that falls short is the kernel asked for the descriptor's O_NONBLOCK
// and timeout. So dup(), fcntl() and fork() need no hooks.
#pragma once

#include <sys/socket.h>

#include <optional>

#include "hook/parking.hpp"

namespace sinew::hook {

/// getsockopt() at SOL_SOCKET. Zero if there is no such option, or no socket.
template <class Value>
Value socket_option(int fd, int name) noexcept {
  Value value{};
  socklen_t size = sizeof value;
  getsockopt(fd, SOL_SOCKET, name, &value, &size);
  return value;
}

/// For when an error, which is in errno, ends a call that has made progress.
void note_short_count() noexcept;

class BlockingCall {
 public:
  /// `events` is POLLIN or POLLOUT.
  BlockingCall(int fd, short events) noexcept : fd_(fd), events_(events) {}

  [[nodiscard]] int fd() const noexcept { return fd_; }
  [[nodiscard]] bool is_input() const noexcept { return events_ == POLLIN; }
  /// Whether the descriptor is in blocking mode, that is, lacks O_NONBLOCK.
  [[nodiscard]] bool blocks() noexcept;
  /// What poll() reports now, about the call's own direction or about `events`.
  [[nodiscard]] short readiness() const noexcept { return readiness(events_); }
  [[nodiscard]] short readiness(short events) const noexcept;
  /// Whether the descriptor can be used in this direction at all. If not, a call fails at once,
  /// although poll() may never report it as ready.
  [[nodiscard]] bool supports_direction() const noexcept;
  /// Whether the other side will send no more.
  [[nodiscard]] bool has_ended() const noexcept {
    return (readiness(POLLRDHUP) & (POLLRDHUP | POLLHUP)) != 0;
  }
  /// How many bytes are there to be read.
  [[nodiscard]] std::size_t queued_input() const noexcept;
  /// Whether the call has waited since it last made progress.
  [[nodiscard]] bool has_waited() const noexcept { return waits_ > 0; }
  [[nodiscard]] bool has_timed_out() const noexcept { return timed_out_; }

  /// For after EAGAIN. Returns true when it is time to try again, and otherwise sets errno: to
  /// EAGAIN if the descriptor is non-blocking or its timeout has passed.
  [[nodiscard]] bool wait() noexcept;
  /// Like wait(), but only sleeps briefly. For conditions that no poll event reports.
  [[nodiscard]] bool pause() noexcept;
  /// From now on wait() also ends at intervals, for a call that may become possible without an
  /// event.
  void distrust_events() noexcept { distrusts_events_ = true; }
  /// Replaces the socket's timeout, for a descriptor that has another kind.
  void set_deadline(TimePoint deadline) noexcept { deadline_ = deadline; }
  /// Has the socket's timeout start again whenever the call makes progress.
  void time_each_step() noexcept { times_each_step_ = true; }

  /// Repeats `attempt(done)`, which cannot block, until it has moved `least` bytes or messages, or
  /// gives 0. As in the kernel, a failure after some have been moved gives their number.
  template <class Attempt>
  ssize_t retry(std::size_t least, Attempt attempt) noexcept {
    std::size_t done = 0;
    while (true) {
      const ssize_t count = attempt(done);
      if (count == 0) {
        finish();
        return unless_false_end(static_cast<ssize_t>(done), done + 1);
      }
      if (count > 0) {
        done += static_cast<std::size_t>(count);
        if (done >= least || !blocks()) break;
        note_progress();
      } else if (errno != EAGAIN || !wait()) {
        if (done == 0) return -1;
        note_short_count();
        break;
      }
      if ((done == 0 && is_input()) || (readiness() & kBroken) != kBroken) continue;
      // Another attempt would clear the socket's error, which the caller's next call must report.
      if (done > 0) break;
      // A write that is waiting gets that error, where a new one might raise SIGPIPE instead.
      if (const int error = socket_option<int>(fd_, SO_ERROR)) return fail_with(error);
    }
    finish();
    return static_cast<ssize_t>(done);
  }

  /// Calls `receive(MSG_DONTWAIT)`. A datagram socket that has been shut down answers that with
  /// EAGAIN for ever, and only a blocking call with the end of input, so one is then made.
  template <class Receive>
  ssize_t receive_now(Receive receive) const noexcept {
    const ssize_t count = receive(MSG_DONTWAIT);
    const bool may_have_ended = count < 0 && errno == EAGAIN && has_waited();
    return may_have_ended && (readiness(POLLRDHUP) & POLLRDHUP) != 0 ? receive(0) : count;
  }

  /// Whether to fail at once with ECANCELED, even if input is there. Output that needs no wait
  /// still goes out, so that clean-up can log and say goodbye.
  [[nodiscard]] bool is_refused() noexcept {
    return is_input() && has_unreported_cancellation() && blocks();
  }
  /// Passes on the result of a call that wanted `least` bytes. If it fell short at the end of a
  /// pipe or a stream, and a cancellation has come meanwhile, that end may be the work of a task
  /// that the same cancellation is unwinding. The call then counts as cancelled.
  [[nodiscard]] ssize_t unless_false_end(ssize_t count, std::size_t least = 1) noexcept {
    return count >= 0 && std::cmp_less(count, least) && is_refused() && is_at_end_of_stream()
               ? cut_short(count)
               : count;
  }
  /// For after a success: restores errno, and now and then yields if no call has had to wait.
  void finish() noexcept;
  void restore_errno() const noexcept { errno = error_before_; }

  /// For a call that has no non-blocking form: makes it if poll() allows, and else gives EAGAIN.
  template <class Call>
  auto if_ready(Call call) const noexcept -> decltype(call()) {
    const Claim claim(fd_, is_input());
    if (!claim.is_mine()) return fail_with(EAGAIN);
    return readiness() != 0 || (!has_waited() && !supports_direction()) ? call()
                                                                        : fail_with(EAGAIN);
  }

 private:
  /// The poll() events of a broken stream. POLLERR alone may mean only a timestamp in the error
  /// queue.
  static constexpr int kBroken = POLLERR | POLLHUP;

  /// A try-lock on one direction of a descriptor. It keeps a task on another processor from
  /// consuming the readiness that poll() has found, which would make the call block.
  class Claim {
   public:
    Claim(int fd, bool is_input) noexcept;
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();
    [[nodiscard]] bool is_mine() const noexcept { return held_ != nullptr; }

   private:
    std::atomic<bool>* held_;
  };

  /// False for a socket of messages, where a count of 0 may mean that an empty one was taken.
  [[nodiscard]] bool is_at_end_of_stream() const noexcept;
  /// Fails with ECANCELED, or leaves that to the next call if there are bytes to deliver.
  [[nodiscard]] ssize_t cut_short(ssize_t count) const noexcept;
  /// The time at which the socket's timeout passes, or nothing if it is not to wait (any more).
  std::optional<TimePoint> deadline() noexcept;
  /// Takes the outcome of a wait, which is 0 or an error number, and stores it in errno.
  bool should_retry_after(int outcome) noexcept;
  /// Waits until the next time to poll, or for one of `events`.
  bool poll_later(short events) noexcept;
  void note_progress() noexcept;

  int fd_;
  short events_;
  bool timed_out_ = false;
  bool distrusts_events_ = false;
  bool times_each_step_ = false;
  unsigned waits_ = 0;
  PollingInterval interval_;
  /// errno at the start of the call. A call that succeeds must leave it unchanged.
  int error_before_ = errno;
  /// These two are asked of the kernel when first needed.
  std::optional<bool> blocks_;
  std::optional<TimePoint> deadline_;
};

/// Counts a call that succeeded without waiting, and yields after a long *streak* of those, so that
/// a busy descriptor cannot starve other tasks.
void extend_streak() noexcept;

}  // namespace sinew::hook
