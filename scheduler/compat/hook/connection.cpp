// Hooks for accept() and connect(), which have no flag like MSG_DONTWAIT to make one call
// non-blocking.
#include <fcntl.h>

#include "hook/blocking_call.hpp"
#include "hook/next.hpp"

SINEW_HOOK_ANCHOR(connection);

using namespace sinew::hook;

namespace {

/// O_NONBLOCK is set for this one call, and never while the task is parked.
int connect_without_blocking(int fd, const sockaddr* address, socklen_t size) noexcept {
  const int flags = fcntl(fd, F_GETFL);
  fcntl(fd, F_SETFL, flags | O_NONBLOCK);
  const int result = SINEW_NEXT(connect)(fd, address, size);
  const int error = errno;
  fcntl(fd, F_SETFL, flags);
  errno = error;
  return result;
}

/// Ends an attempt to connect, and leaves the socket ready for another.
void disconnect(int fd) noexcept {
  const sockaddr nowhere{.sa_family = AF_UNSPEC, .sa_data{}};
  SINEW_NEXT(connect)(fd, &nowhere, sizeof nowhere);
}

}  // namespace

int accept4(int fd, sockaddr* peer, socklen_t* size, int flags) {
  const auto plain = [=] { return SINEW_NEXT(accept4)(fd, peer, size, flags); };
  if (!may_park() || (flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) != 0) return plain();
  BlockingCall call(fd, POLLIN);
  if (!call.blocks() || socket_option<int>(fd, SO_ACCEPTCONN) == 0) return plain();
  if (call.is_refused()) return fail_with(cancellation_error());
  int accepted = -1;
  while ((accepted = call.if_ready(plain)) < 0) {
    if (errno != EAGAIN || !call.wait()) return -1;
  }
  call.finish();
  return accepted;
}

int accept(int fd, sockaddr* peer, socklen_t* size) {
  return may_park() ? accept4(fd, peer, size, 0) : SINEW_NEXT(accept)(fd, peer, size);
}

int connect(int fd, const sockaddr* address, socklen_t size) {
  BlockingCall call(fd, POLLOUT);
  if (!may_park() || !call.blocks()) return SINEW_NEXT(connect)(fd, address, size);
  int at_timeout = 0;
  // Connecting again is what gives the outcome, and leaves the socket as a blocking call would.
  while (connect_without_blocking(fd, address, size) != 0) {
    const int error = errno;
    const bool is_backlog_full = error == EAGAIN && address->sa_family == AF_UNIX;
    if (error != EINPROGRESS && error != EALREADY && !is_backlog_full) return -1;
    if (error == EINPROGRESS && at_timeout != 0) {
      // This is a new attempt, so a shutdown() has ended the one that was awaited.
      disconnect(fd);
      return fail_with(ECONNRESET);
    }
    if (at_timeout == 0) at_timeout = error;
    if (!(is_backlog_full ? call.pause() : call.wait())) {
      return fail_with(errno == EAGAIN ? at_timeout : errno);
    }
  }
  call.finish();
  return 0;
}
