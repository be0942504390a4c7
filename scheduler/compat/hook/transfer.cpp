// Hooks for the calls that read and write. A socket is tried with MSG_DONTWAIT, a pipe with
// RWF_NOWAIT if the kernel supports that for pipes, and anything else after a poll(). Calls on
// regular files are passed on unchanged.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

#include <climits>
#include <sinew/coro/features.hpp>
#include <string_view>
#include <utility>

#include "hook/blocking_call.hpp"
#include "hook/fortify.hpp"
#include "hook/next.hpp"
#include "runtime/wait/waiter.hpp"

SINEW_HOOK_ANCHOR(transfer);

namespace sinew::hook {
namespace {

const bool pipes_may_have_nowait = coro::feature_enabled("pipe-nowait");

/// How many bytes a terminal that polls as writable is sure to take: the kernel's smallest buffer.
constexpr std::size_t kTerminalRoom = 256;
/// The poll() events of a broken stream. POLLERR alone may mean only a timestamp in the error
/// queue.
constexpr int kBroken = POLLERR | POLLHUP;

/// The caller's buffers.
class Buffers {
 public:
  Buffers(const iovec* buffers, std::size_t count) noexcept : buffers_(buffers, count) {
    for (const iovec& piece : buffers_) size_ += piece.iov_len;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::span<const iovec> all() const noexcept { return buffers_; }

  /// What is left of the piece that follows so many bytes.
  [[nodiscard]] iovec after(std::size_t done) const noexcept {
    const iovec* piece = buffers_.data();
    for (; done >= piece->iov_len; ++piece) done -= piece->iov_len;
    return {static_cast<char*>(piece->iov_base) + done, piece->iov_len - done};
  }

 private:
  std::span<const iovec> buffers_;
  std::size_t size_ = 0;
};

iovec iovec_of(const void* buffer, std::size_t size) noexcept {
  return {const_cast<void*>(buffer), size};
}

/// Repeats `attempt(done)`, which cannot block, until it has moved `least` bytes or the end has
/// come. As in the kernel, a failure after some bytes gives their number.
template <class Attempt>
ssize_t retry(BlockingCall& call, std::size_t least, Attempt attempt) noexcept {
  std::size_t done = 0;
  while (true) {
    const ssize_t count = attempt(done);
    if (count >= 0) {
      done += static_cast<std::size_t>(count);
      if (count == 0 || done >= least || !call.blocks()) break;
    } else if (errno != EAGAIN || !call.wait()) {
      if (done == 0) return -1;
      // The caller gets a short count and no error, and few callers of a blocking call check the
      // count. So record that the result is incomplete.
      if (errno == ECANCELED) detail::note_cut_short(*this_task());
      break;
    }
    // Another attempt would clear the socket's error, which the caller's next call must report.
    if (done > 0 && (call.readiness() & kBroken) == kBroken) break;
  }
  call.finish();
  return static_cast<ssize_t>(done);
}

template <class Plain>
ssize_t transfer_on_blocking_pool(Plain plain) noexcept {
  ssize_t count = 0;
  const int error = call_on_blocking_pool([&] { count = plain(); });
  return error == 0 ? count : fail_with(error);
}

/// For MSG_PEEK with MSG_WAITALL. It polls, since no event reports more data on a socket that is
/// already readable.
template <class Peek>
ssize_t peek_whole(BlockingCall& call, std::size_t size, Peek peek) noexcept {
  if (call.is_refused()) return fail_with(cancellation_error());
  ssize_t count = retry(call, 0, peek);
  // The kernel does not wait for more at a local socket.
  if (count <= 0 || socket_option<int>(call.fd(), SO_DOMAIN) == AF_UNIX) return count;
  for (bool has_ended = false; !has_ended && count > 0 && std::cmp_less(count, size);) {
    if (!call.pause()) {
      if (errno != EAGAIN) return -1;
      break;
    }
    pollfd entry{.fd = call.fd(), .events = POLLRDHUP, .revents = 0};
    SINEW_NEXT(poll)(&entry, 1, 0);
    has_ended = (entry.revents & (POLLRDHUP | POLLHUP)) != 0;
    count = peek(0);
  }
  if (count >= 0) call.restore_errno();
  return count;
}

bool fills_buffer(int fd, int flags) noexcept {
  return (flags & MSG_WAITALL) != 0 && socket_option<int>(fd, SO_TYPE) == SOCK_STREAM;
}

/// `first(flags)` is the caller's own call, with its address and ancillary data.
template <class First>
ssize_t receive(BlockingCall& call, const Buffers& buffers, int flags, First first) noexcept {
  const bool fills = fills_buffer(call.fd(), flags);
  const auto attempt = [&](std::size_t done) {
    if (done == 0)
      return call.is_refused() ? fail_with(cancellation_error()) : first(flags | MSG_DONTWAIT);
    const iovec rest = buffers.after(done);
    return SINEW_NEXT(recv)(call.fd(), rest.iov_base, rest.iov_len, flags | MSG_DONTWAIT);
  };
  if (fills && (flags & MSG_PEEK) != 0)
    return peek_whole(call, buffers.size(),
                      [&](std::size_t /*done*/) { return first(flags | MSG_DONTWAIT); });
  return retry(call, fills ? buffers.size() : 0, attempt);
}

template <class First>
ssize_t transmit(BlockingCall& call, const Buffers& buffers, int flags, First first) noexcept {
  return retry(call, buffers.size(), [&](std::size_t done) {
    if (done == 0) return first(flags | MSG_DONTWAIT);
    const iovec rest = buffers.after(done);
    return SINEW_NEXT(send)(call.fd(), rest.iov_base, rest.iov_len,
                            flags | MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

/// `plain()` is the caller's own read or write.
template <class Plain>
ssize_t use_pipe(BlockingCall& call, const Buffers& buffers, Plain plain) noexcept {
  bool has_nowait = pipes_may_have_nowait;
  return retry(call, call.is_input() ? 0 : buffers.size(), [&](std::size_t done) {
    const iovec rest = buffers.after(done);
    if (has_nowait) {
      const std::span<const iovec> part = done == 0 ? buffers.all() : std::span(&rest, 1);
      const ssize_t count = (call.is_input() ? preadv2 : pwritev2)(
          call.fd(), part.data(), static_cast<int>(part.size()), -1, RWF_NOWAIT);
      has_nowait = count >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS && errno != EPERM);
      if (has_nowait) return count;
    }
    // A pipe that polls as writable has room for PIPE_BUF bytes.
    return call.if_ready([&] {
      if (call.is_input() || buffers.size() <= PIPE_BUF) return plain();
      return SINEW_NEXT(write)(call.fd(), rest.iov_base,
                               std::min<std::size_t>(rest.iov_len, PIPE_BUF));
    });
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
  return retry(call, buffers.size(),
               [&](std::size_t done) { return call.if_ready([&] { return write_from(done); }); });
}

/// A terminal read that VMIN and VTIME govern. The task parks until the read is sure to end, and
/// then makes it on the blocking thread pool.
template <class Plain>
ssize_t read_timed(BlockingCall& call, std::size_t size, const termios& settings,
                   Plain plain) noexcept {
  // poll() then waits for VMIN bytes, but the read only for those that it has room for.
  const bool ends_unannounced = settings.c_cc[VTIME] == 0 && size < settings.c_cc[VMIN];
  while (settings.c_cc[VMIN] > 0 && call.readiness() == 0) {
    int queued = 0;
    if (ioctl(call.fd(), FIONREAD, &queued) == 0 && std::cmp_greater_equal(queued, size)) break;
    if (!(ends_unannounced ? call.pause() : call.wait())) return -1;
  }
  call.restore_errno();
  return transfer_on_blocking_pool(plain);
}

template <class Plain>
ssize_t use_other_than_socket(BlockingCall& call, const Buffers& buffers, Plain plain) noexcept {
  struct stat status{};
  const bool is_file = fstat(call.fd(), &status) != 0 || S_ISREG(status.st_mode) ||
                       S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode);
  const int flags = is_file ? O_NONBLOCK : fcntl(call.fd(), F_GETFL);
  if ((flags & O_NONBLOCK) != 0 || (flags & O_ACCMODE) == (call.is_input() ? O_WRONLY : O_RDONLY)) {
    call.restore_errno();
    return plain();
  }
  if (call.is_refused()) return fail_with(cancellation_error());
  if (S_ISFIFO(status.st_mode)) return use_pipe(call, buffers, plain);
  if (termios settings{}; tcgetattr(call.fd(), &settings) == 0) {
    if (!call.is_input()) return write_terminal(call, buffers, settings);
    if ((settings.c_lflag & ICANON) == 0 && settings.c_cc[VMIN] != 1) {
      return read_timed(call, buffers.size(), settings, plain);
    }
  }
  return retry(call, 0, [&](std::size_t /*done*/) { return call.if_ready(plain); });
}

/// read(), write() and their vector forms, which take any descriptor. `as_socket(flags)` is the
/// same call for a socket.
template <class AsSocket, class Plain>
ssize_t use_any(int fd, short events, const Buffers& buffers, AsSocket as_socket,
                Plain plain) noexcept {
  if (buffers.size() == 0) return plain();  // which, unlike recv(), leaves a datagram where it is
  BlockingCall call(fd, events);
  if (!call.is_refused() || socket_option<int>(fd, SO_TYPE) != 0) {
    const ssize_t count = call.is_input() ? receive(call, buffers, 0, as_socket)
                                          : transmit(call, buffers, 0, as_socket);
    if (count >= 0 || errno != ENOTSOCK) return count;
  }
  return use_other_than_socket(call, buffers, plain);
}

template <class AsSocket, class Plain>
ssize_t use_vector(int fd, short events, const iovec* buffers, int count, AsSocket as_socket,
                   Plain plain) {
  if (!may_park() || buffers == nullptr || count < 0 || count > IOV_MAX) {
    return plain(fd, buffers, count);
  }
  msghdr message{};
  message.msg_iov = const_cast<iovec*>(buffers);
  message.msg_iovlen = static_cast<std::size_t>(count);
  return use_any(
      fd, events, Buffers(buffers, message.msg_iovlen),
      [&](int flags) { return as_socket(fd, &message, flags); },
      [&] { return plain(fd, buffers, count); });
}

bool may_wait_to_receive(int flags) noexcept {
  return (flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB)) == 0 && may_park();
}

/// MSG_FASTOPEN is passed on unchanged, since a non-blocking fast open may send nothing.
bool may_wait_to_send(int flags) noexcept {
  return (flags & (MSG_DONTWAIT | MSG_FASTOPEN)) == 0 && may_park();
}

template <class First>
ssize_t receive_into(int fd, void* buffer, std::size_t size, int flags, First first) {
  if (!may_wait_to_receive(flags)) return first(flags);
  BlockingCall call(fd, POLLIN);
  const iovec piece = iovec_of(buffer, size);
  return receive(call, Buffers(&piece, 1), flags, first);
}

template <class First>
ssize_t send_from(int fd, const void* buffer, std::size_t size, int flags, First first) {
  if (!may_wait_to_send(flags)) return first(flags);
  BlockingCall call(fd, POLLOUT);
  const iovec piece = iovec_of(buffer, size);
  return transmit(call, Buffers(&piece, 1), flags, first);
}

bool is_valid(const msghdr* message) noexcept {
  return message != nullptr && message->msg_iovlen <= IOV_MAX &&
         (message->msg_iov != nullptr || message->msg_iovlen == 0);
}

template <class Real>
ssize_t receive_message(Real real, int fd, msghdr* message, int flags) {
  if (!may_wait_to_receive(flags) || !is_valid(message)) return real(fd, message, flags);
  BlockingCall call(fd, POLLIN);
  // Ancillary data may come with any part of the bytes, so it takes one call to get them all.
  if (message->msg_controllen > 0 && fills_buffer(fd, flags) && call.blocks()) {
    while ((call.readiness() & (POLLIN | POLLHUP)) == 0) {
      if (!call.wait()) return -1;
    }
    call.restore_errno();
    return transfer_on_blocking_pool([&] { return real(fd, message, flags); });
  }
  return receive(call, Buffers(message->msg_iov, message->msg_iovlen), flags,
                 [&](int with) { return real(fd, message, with); });
}

template <class Real>
ssize_t send_message(Real real, int fd, const msghdr* message, int flags) {
  if (!may_wait_to_send(flags) || !is_valid(message)) return real(fd, message, flags);
  BlockingCall call(fd, POLLOUT);
  return transmit(call, Buffers(message->msg_iov, message->msg_iovlen), flags,
                  [&](int with) { return real(fd, message, with); });
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

ssize_t read(int fd, void* buffer, size_t size) {
  const auto plain = [=] { return SINEW_NEXT(read)(fd, buffer, size); };
  if (!may_park()) return plain();
  const iovec piece = iovec_of(buffer, size);
  const auto as_socket = [=](int flags) { return SINEW_NEXT(recv)(fd, buffer, size, flags); };
  return use_any(fd, POLLIN, Buffers(&piece, 1), as_socket, plain);
}

ssize_t write(int fd, const void* buffer, size_t size) {
  const auto plain = [=] { return SINEW_NEXT(write)(fd, buffer, size); };
  if (!may_park()) return plain();
  const iovec piece = iovec_of(buffer, size);
  const auto as_socket = [=](int flags) { return SINEW_NEXT(send)(fd, buffer, size, flags); };
  return use_any(fd, POLLOUT, Buffers(&piece, 1), as_socket, plain);
}

ssize_t readv(int fd, const iovec* buffers, int count) {
  return use_vector(fd, POLLIN, buffers, count, SINEW_NEXT(recvmsg), SINEW_NEXT(readv));
}

ssize_t writev(int fd, const iovec* buffers, int count) {
  return use_vector(fd, POLLOUT, buffers, count, SINEW_NEXT(sendmsg), SINEW_NEXT(writev));
}

ssize_t recv(int fd, void* buffer, size_t size, int flags) {
  return receive_into(fd, buffer, size, flags,
                      [=](int with) { return SINEW_NEXT(recv)(fd, buffer, size, with); });
}

ssize_t recvfrom(int fd, void* buffer, size_t size, int flags, sockaddr* from,
                 socklen_t* from_size) {
  return receive_into(fd, buffer, size, flags, [=](int with) {
    return SINEW_NEXT(recvfrom)(fd, buffer, size, with, from, from_size);
  });
}

ssize_t send(int fd, const void* buffer, size_t size, int flags) {
  return send_from(fd, buffer, size, flags,
                   [=](int with) { return SINEW_NEXT(send)(fd, buffer, size, with); });
}

ssize_t sendto(int fd, const void* buffer, size_t size, int flags, const sockaddr* to,
               socklen_t to_size) {
  return send_from(fd, buffer, size, flags, [=](int with) {
    return SINEW_NEXT(sendto)(fd, buffer, size, with, to, to_size);
  });
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
  return receive_message(SINEW_NEXT(recvmsg), fd, message, flags);
}

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  return send_message(SINEW_NEXT(sendmsg), fd, message, flags);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's names
extern "C" {

ssize_t __read_chk(int fd, void* buffer, size_t size, size_t room) {
  check_buffer_size(size, room);
  return read(fd, buffer, size);
}

ssize_t __recv_chk(int fd, void* buffer, size_t size, size_t room, int flags) {
  check_buffer_size(size, room);
  return recv(fd, buffer, size, flags);
}

ssize_t __recvfrom_chk(int fd, void* buffer, size_t size, size_t room, int flags, sockaddr* from,
                       socklen_t* from_size) {
  check_buffer_size(size, room);
  return recvfrom(fd, buffer, size, flags, from, from_size);
}

#if SINEW_HOOK_TIME64
ssize_t __recvmsg64(int fd, msghdr* message, int flags) {
  return receive_message(SINEW_NEXT(__recvmsg64), fd, message, flags);
}

ssize_t __sendmsg64(int fd, const msghdr* message, int flags) {
  return send_message(SINEW_NEXT(__sendmsg64), fd, message, flags);
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
