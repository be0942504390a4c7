// The state of one hooked call on a descriptor, which parks its task wherever the kernel would have
// blocked the thread.
//
// Nothing is remembered about a descriptor between calls. Each call is first tried in a way that
// cannot block, and only if that falls short is the kernel asked for the descriptor's O_NONBLOCK
// and timeout. So dup(), fcntl(), setsockopt() and fork() need no hooks.
#pragma once

#include <sys/socket.h>

#include <optional>

#include "hook/parking.hpp"

namespace sinew::hook {

class BlockingCall {
 public:
  /// `events` is POLLIN or POLLOUT.
  BlockingCall(int fd, short events) noexcept : fd_(fd), events_(events) {}

  [[nodiscard]] int fd() const noexcept { return fd_; }
  [[nodiscard]] bool is_input() const noexcept { return events_ == POLLIN; }
  /// Whether the descriptor is in blocking mode, that is, lacks O_NONBLOCK.
  [[nodiscard]] bool blocks() noexcept;
  /// What poll() reports now.
  [[nodiscard]] short readiness() const noexcept;

  /// For after EAGAIN. Returns true when it is time to try again, and otherwise sets errno: to
  /// EAGAIN if the descriptor is non-blocking or its timeout has passed.
  [[nodiscard]] bool wait() noexcept;
  /// Like wait(), but only sleeps briefly. For conditions that no poll event reports.
  [[nodiscard]] bool pause() noexcept;

  /// Whether to fail at once with ECANCELED, even if input is there. Output that needs no wait
  /// still goes out, so that clean-up can log and say goodbye.
  [[nodiscard]] bool is_refused() noexcept { return is_input() && is_interrupted() && blocks(); }
  /// For after a success: restores errno, and now and then yields if no call has had to wait.
  void finish() noexcept;
  void restore_errno() const noexcept { errno = error_before_; }

  /// For a call that has no non-blocking form: makes it if poll() allows, and else gives EAGAIN.
  template <class Call>
  auto if_ready(Call call) const noexcept -> decltype(call()) {
    const Claim claim(fd_, is_input());
    return claim.is_mine() && readiness() != 0 ? call() : fail_with(EAGAIN);
  }

 private:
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

  /// The time at which the socket's timeout passes, or nothing if it is not to wait (any more).
  std::optional<TimePoint> deadline() noexcept;
  /// Takes the outcome of a wait, which is 0 or an error number, and stores it in errno.
  bool should_retry_after(int outcome) noexcept;

  int fd_;
  short events_;
  bool timed_out_ = false;
  unsigned waits_ = 0;
  /// errno at the start of the call. A call that succeeds must leave it unchanged.
  int error_before_ = errno;
  /// These two are asked of the kernel when first needed.
  std::optional<bool> blocks_;
  std::optional<TimePoint> deadline_;
};

/// Counts a call that succeeded without waiting, and yields after a long *streak* of those, so that
/// a busy descriptor cannot starve other tasks.
void extend_streak() noexcept;

/// getsockopt() at SOL_SOCKET. Zero if there is no such option, or no socket.
template <class Value>
Value socket_option(int fd, int name) noexcept {
  Value value{};
  socklen_t size = sizeof value;
  getsockopt(fd, SOL_SOCKET, name, &value, &size);
  return value;
}

}  // namespace sinew::hook
