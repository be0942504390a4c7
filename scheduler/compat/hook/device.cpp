// A pipe, or a descriptor without a file such as an eventfd, is tried with RWF_NOWAIT if the kernel
// supports that for it. Anything else is used after a poll(). Calls on regular files are passed on
// unchanged.
#include "hook/device.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <climits>
#include <sinew/coro/features.hpp>
#include <string_view>

#include "hook/next.hpp"

namespace sinew::hook {
namespace {

const bool pipes_may_have_nowait = coro::feature_enabled("pipe-nowait");

/// How many bytes a terminal that polls as writable is sure to take: the kernel's smallest buffer.
constexpr std::size_t kTerminalRoom = 256;

/// The call as the program made it.
ssize_t plain(const BlockingCall& call, const Buffers& buffers) noexcept {
  const std::span<const iovec> all = buffers.all();
  if (all.size() != 1) {
    return (call.is_input() ? SINEW_NEXT(readv) : SINEW_NEXT(writev))(call.fd(), all.data(),
                                                                      static_cast<int>(all.size()));
  }
  return call.is_input() ? SINEW_NEXT(read)(call.fd(), all[0].iov_base, all[0].iov_len)
                         : SINEW_NEXT(write)(call.fd(), all[0].iov_base, all[0].iov_len);
}

ssize_t plain_if_ready(const BlockingCall& call, const Buffers& buffers) noexcept {
  return call.if_ready([&] { return plain(call, buffers); });
}

/// Repeats a read or a write with RWF_NOWAIT or, if that is not supported, `otherwise(done)`.
template <class Otherwise>
ssize_t retry_with_nowait(BlockingCall& call, const Buffers& buffers, std::size_t least,
                          Otherwise otherwise) noexcept {
  bool has_nowait = pipes_may_have_nowait;
  return call.retry(least, [&](std::size_t done) {
    if (!has_nowait) return otherwise(done);
    const iovec rest = buffers.after(done);
    const std::span<const iovec> part = done == 0 ? buffers.all() : std::span(&rest, 1);
    const ssize_t count = (call.is_input() ? preadv2 : pwritev2)(
        call.fd(), part.data(), static_cast<int>(part.size()), -1, RWF_NOWAIT);
    has_nowait = count >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS && errno != EPERM);
    return has_nowait ? count : otherwise(done);
  });
}

ssize_t read_pipe(BlockingCall& call, const Buffers& buffers) noexcept {
  return retry_with_nowait(call, buffers, 0, [&](std::size_t /*done*/) {
    const ssize_t count = plain_if_ready(call, buffers);
    if (count >= 0 || errno != EAGAIN || call.has_waited()) return count;
    // A named pipe that has never had a writer is at its end, but poll() does not say so. Only
    // vmsplice() can then read without blocking. It would write to a pipe that is open both ways.
    if ((fcntl(call.fd(), F_GETFL) & O_ACCMODE) != O_RDONLY) return count;
    const ssize_t spliced =
        vmsplice(call.fd(), buffers.all().data(), buffers.all().size(), SPLICE_F_NONBLOCK);
    return spliced >= 0 ? spliced : fail_with(EAGAIN);
  });
}

ssize_t write_pipe(BlockingCall& call, const Buffers& buffers) noexcept {
  return retry_with_nowait(call, buffers, buffers.size(), [&](std::size_t done) {
    // A pipe that polls as writable has room for PIPE_BUF bytes.
    if (buffers.size() <= PIPE_BUF) return plain_if_ready(call, buffers);
    iovec part = buffers.after(done);
    part.iov_len = std::min<std::size_t>(part.iov_len, PIPE_BUF);
    return plain_if_ready(call, Buffers(&part, 1));
  });
}

/// As much of `rest` as a terminal that polls as writable takes without blocking. One that
/// processes its output needs room anew for each control character.
std::size_t terminal_portion(const iovec& rest, const termios& settings) noexcept {
  const std::string_view text(static_cast<const char*>(rest.iov_base),
                              std::min(rest.iov_len, kTerminalRoom));
  if ((settings.c_oflag & OPOST) == 0) return text.size();
  return std::clamp<std::size_t>(text.find_first_of("\n\r\t\b"), 1, text.size());
}

ssize_t write_terminal(BlockingCall& call, const Buffers& buffers,
                       const termios& settings) noexcept {
  // All that fits goes out under one claim, so that other tasks' lines do not get into it.
  const auto write_from = [&](std::size_t start) {
    std::size_t done = start;
    do {
      const iovec rest = buffers.after(done);
      const ssize_t count =
          SINEW_NEXT(write)(call.fd(), rest.iov_base, terminal_portion(rest, settings));
      if (count <= 0 && done == start) return count;
      if (count <= 0) break;
      done += static_cast<std::size_t>(count);
    } while (done < buffers.size() && call.readiness() != 0);
    return static_cast<ssize_t>(done - start);
  };
  return call.retry(buffers.size(), [&](std::size_t done) {
    return call.if_ready([&] { return write_from(done); });
  });
}

/// A terminal read with no VTIME, which ends once it has `least` bytes.
ssize_t read_counted(BlockingCall& call, const Buffers& buffers, std::size_t least) noexcept {
  // poll() waits for VMIN bytes, but the read only for those that it has room for.
  if (buffers.size() == least) call.distrust_events();
  return call.retry(0, [&](std::size_t /*done*/) {
    const ssize_t count = plain_if_ready(call, buffers);
    if (count >= 0 || errno != EAGAIN) return count;
    return call.queued_input() >= least ? plain(call, buffers) : fail_with(EAGAIN);
  });
}

/// A terminal read that also ends after a silence of `gap`. With a `least` of 0 that is counted
/// from the call, and otherwise from each byte. No read asks for more than is there, so none
/// blocks.
ssize_t read_timed(BlockingCall& call, const Buffers& buffers, std::size_t least,
                   Duration gap) noexcept {
  call.set_deadline(least == 0 ? later(now(), gap) : kNever);
  return call.retry(least, [&](std::size_t done) {
    const ssize_t count = call.if_ready([&] {
      const std::size_t queued = call.queued_input();
      if (done == 0 && queued >= least) return plain(call, buffers);
      iovec part = buffers.after(done);
      part.iov_len = std::clamp<std::size_t>(queued, 1, part.iov_len);
      return plain(call, Buffers(&part, 1));
    });
    if (count > 0) call.set_deadline(later(now(), gap));
    return count < 0 && errno == EAGAIN && call.has_timed_out() ? 0 : count;
  });
}

ssize_t read_raw_terminal(BlockingCall& call, const Buffers& buffers,
                          const termios& settings) noexcept {
  const std::size_t least = std::min<std::size_t>(settings.c_cc[VMIN], buffers.size());
  const std::chrono::duration<int, std::deci> gap(settings.c_cc[VTIME]);
  return gap.count() == 0 ? read_counted(call, buffers, least)
                          : read_timed(call, buffers, least, gap);
}

}  // namespace

ssize_t use_other_than_socket(BlockingCall& call, const Buffers& buffers) noexcept {
  struct stat status{};
  const bool is_file = fstat(call.fd(), &status) != 0 || S_ISREG(status.st_mode) ||
                       S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode);
  if (is_file || buffers.size() == 0 || !call.blocks()) {
    call.restore_errno();
    return plain(call, buffers);
  }
  if (call.is_refused()) return fail_with(cancellation_error());
  if (S_ISFIFO(status.st_mode)) return (call.is_input() ? read_pipe : write_pipe)(call, buffers);
  const auto when_ready = [&](std::size_t /*done*/) { return plain_if_ready(call, buffers); };
  if (!S_ISCHR(status.st_mode) && call.is_input()) {
    return retry_with_nowait(call, buffers, 0, when_ready);
  }
  if (termios settings{}; tcgetattr(call.fd(), &settings) == 0) {
    if (!call.is_input()) return write_terminal(call, buffers, settings);
    // The settings of a pseudoterminal's master are those of its slave, and do not apply to it.
    unsigned number = 0;
    if ((settings.c_lflag & ICANON) == 0 && settings.c_cc[VMIN] != 1 &&
        ioctl(call.fd(), TIOCGPTN, &number) != 0) {
      return read_raw_terminal(call, buffers, settings);
    }
  }
  return call.retry(0, when_ready);
}

}  // namespace sinew::hook
