// Hooks for the calls that read and write. A socket is tried with MSG_DONTWAIT, and any other
// descriptor is left to device.cpp.
#include <sys/eventfd.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include "hook/device.hpp"
#include "hook/fortify.hpp"
#include "hook/next.hpp"

SINEW_HOOK_ANCHOR(transfer);

namespace sinew::hook {
namespace {

/// Set once the program has set SO_RCVLOWAT on any socket. Until then, reads need not ask for it.
constinit std::atomic<bool> uses_low_water_marks{false};

iovec iovec_of(const void* buffer, std::size_t size) noexcept {
  return {const_cast<void*>(buffer), size};
}

/// For MSG_PEEK, when the call wants `least` bytes. It polls, since no event reports more data on a
/// socket that is already readable.
template <class Peek>
ssize_t peek_at_least(BlockingCall& call, std::size_t least, Peek peek) noexcept {
  ssize_t count = call.retry(0, peek);
  // The kernel does not wait for more at a local socket.
  if (count <= 0 || socket_option<int>(call.fd(), SO_DOMAIN) == AF_UNIX) return count;
  for (bool is_last = false; !is_last && count > 0 && std::cmp_less(count, least);) {
    if (!call.pause()) {
      if (errno != EAGAIN) return -1;
      break;
    }
    is_last = call.has_ended();
    count = peek(0);
  }
  if (count >= 0) call.restore_errno();
  return call.unless_false_end(count);
}

/// How many of its `size` bytes a read waits for. That is 0 if any input ends it.
std::size_t least_to_receive(BlockingCall& call, std::size_t size, int flags) noexcept {
  const int mark = uses_low_water_marks.load(std::memory_order_relaxed)
                       ? socket_option<int>(call.fd(), SO_RCVLOWAT)
                       : 1;
  const bool fills = (flags & MSG_WAITALL) != 0;
  if ((!fills && mark <= 1) || socket_option<int>(call.fd(), SO_TYPE) != SOCK_STREAM) return 0;
  // TCP then reports no input of less than the mark, though the read may need no more.
  if (mark > 1) call.distrust_events();
  return fills ? size : std::min(size, static_cast<std::size_t>(mark));
}

/// `first(flags)` is the caller's own call, with its address and ancillary data.
template <class First>
ssize_t receive(BlockingCall& call, const Buffers& buffers, int flags, First first) noexcept {
  if (call.is_refused()) return fail_with(cancellation_error());
  const std::size_t least = least_to_receive(call, buffers.size(), flags);
  const auto attempt = [&](std::size_t done) {
    if (done == 0) return call.receive_now([&](int mode) { return first(flags | mode); });
    const iovec rest = buffers.after(done);
    return SINEW_NEXT(recv)(call.fd(), rest.iov_base, rest.iov_len, flags | MSG_DONTWAIT);
  };
  if (least > 0 && (flags & MSG_PEEK) != 0) return peek_at_least(call, least, attempt);
  return call.retry(least, attempt);
}

template <class First>
ssize_t transmit(BlockingCall& call, const Buffers& buffers, int flags, First first) noexcept {
  return call.retry(buffers.size(), [&](std::size_t done) {
    if (done == 0) return first(flags | MSG_DONTWAIT);
    const iovec rest = buffers.after(done);
    return SINEW_NEXT(send)(call.fd(), rest.iov_base, rest.iov_len,
                            flags | MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

/// read(), write() and their vector forms, which take any descriptor. `as_socket(flags)` is the
/// same call for a socket.
template <class AsSocket>
ssize_t use_any(int fd, short events, const Buffers& buffers, AsSocket as_socket) noexcept {
  BlockingCall call(fd, events);
  if (!call.is_refused() || socket_option<int>(fd, SO_TYPE) != 0) {
    const ssize_t count = call.is_input() ? receive(call, buffers, 0, as_socket)
                                          : transmit(call, buffers, 0, as_socket);
    if (count >= 0 || errno != ENOTSOCK) return count;
  }
  return use_other_than_socket(call, buffers);
}

template <class AsSocket, class Plain>
ssize_t use_vector(int fd, short events, const iovec* pieces, int count, AsSocket as_socket,
                   Plain plain) {
  if (!may_park() || pieces == nullptr || count < 0 || count > IOV_MAX) {
    return plain(fd, pieces, count);
  }
  msghdr message{};
  message.msg_iov = const_cast<iovec*>(pieces);
  message.msg_iovlen = static_cast<std::size_t>(count);
  const Buffers buffers(pieces, message.msg_iovlen);
  if (buffers.size() == 0) return plain(fd, pieces, count);  // which never reaches the socket
  return use_any(fd, events, buffers, [&](int flags) { return as_socket(fd, &message, flags); });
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
  const Buffers buffers(message->msg_iov, message->msg_iovlen);
  // Ancillary data may come with any part of the bytes, so it takes one call to get them all.
  if (message->msg_controllen > 0 && least_to_receive(call, buffers.size(), flags) > 1 &&
      call.blocks() && socket_option<int>(fd, SO_ACCEPTCONN) == 0) {
    if (call.is_refused()) return fail_with(cancellation_error());
    while ((call.readiness() & (POLLIN | POLLHUP)) == 0) {
      if (!call.wait()) return -1;
    }
    call.restore_errno();
    ssize_t count = 0;
    const auto receive_all = [&] { count = real(fd, message, flags); };
    if (call.queued_input() >= buffers.size() || call.has_ended()) {
      receive_all();
    } else {
      call_on_new_thread(receive_all);
    }
    return call.unless_false_end(count, buffers.size());
  }
  return receive(call, buffers, flags, [&](int with) { return real(fd, message, with); });
}

template <class Real>
ssize_t send_message(Real real, int fd, const msghdr* message, int flags) {
  if (!may_wait_to_send(flags) || !is_valid(message)) return real(fd, message, flags);
  BlockingCall call(fd, POLLOUT);
  return transmit(call, Buffers(message->msg_iov, message->msg_iovlen), flags,
                  [&](int with) { return real(fd, message, with); });
}

template <class Real>
int set_option(Real real, int fd, int level, int name, const void* value, socklen_t size) noexcept {
  if (level == SOL_SOCKET && name == SO_RCVLOWAT) uses_low_water_marks = true;
  return real(fd, level, name, value, size);
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

ssize_t read(int fd, void* buffer, size_t size) {
  // An empty read(), unlike an empty recv(), neither waits nor takes a datagram.
  if (!may_park() || size == 0) return SINEW_NEXT(read)(fd, buffer, size);
  const iovec piece = iovec_of(buffer, size);
  const auto as_socket = [=](int flags) { return SINEW_NEXT(recv)(fd, buffer, size, flags); };
  return use_any(fd, POLLIN, Buffers(&piece, 1), as_socket);
}

ssize_t write(int fd, const void* buffer, size_t size) {
  if (!may_park()) return SINEW_NEXT(write)(fd, buffer, size);
  const iovec piece = iovec_of(buffer, size);
  const auto as_socket = [=](int flags) { return SINEW_NEXT(send)(fd, buffer, size, flags); };
  return use_any(fd, POLLOUT, Buffers(&piece, 1), as_socket);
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

int eventfd_read(int fd, eventfd_t* value) {
  return read(fd, value, sizeof *value) == ssize_t{sizeof *value} ? 0 : -1;
}

int setsockopt(int fd, int level, int name, const void* value, socklen_t size) noexcept {
  return set_option(SINEW_NEXT(setsockopt), fd, level, name, value, size);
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

int __setsockopt64(int fd, int level, int name, const void* value, socklen_t size) noexcept {
  return set_option(SINEW_NEXT(__setsockopt64), fd, level, name, value, size);
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
