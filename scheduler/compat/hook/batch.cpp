// Hooks for recvmmsg() and sendmmsg(), which move several messages in one call.
#include <climits>

#include "hook/blocking_call.hpp"
#include "hook/buffers.hpp"
#include "hook/next.hpp"

SINEW_HOOK_ANCHOR(batch);

namespace sinew::hook {
namespace {

/// The kernel sends no more messages than this in one call.
constexpr unsigned kMostMessages = IOV_MAX;

/// For a stream, where each message may take several calls. `move(header)` is the hook for one.
template <class Move>
int one_by_one(std::span<mmsghdr> messages, Move move) {
  int done = 0;
  for (mmsghdr& message : messages) {
    const ssize_t count = move(message.msg_hdr);
    if (count < 0) {
      if (done == 0) return -1;
      note_short_count();
      break;
    }
    message.msg_len = static_cast<unsigned>(count);
    ++done;
    const msghdr& header = message.msg_hdr;
    if (message.msg_len < Buffers(header.msg_iov, header.msg_iovlen).size()) break;
  }
  return done;
}

template <class Real, class SendOne>
int send_batch(Real real, SendOne send_one, int fd, mmsghdr* messages, unsigned count, int flags) {
  if (!may_park() || (flags & MSG_DONTWAIT) != 0 || messages == nullptr) {
    return real(fd, messages, count, flags);
  }
  count = std::min(count, kMostMessages);
  BlockingCall call(fd, POLLOUT);
  if (socket_option<int>(fd, SO_TYPE) == SOCK_STREAM) {
    return one_by_one({messages, count},
                      [&](const msghdr& header) { return send_one(fd, &header, flags); });
  }
  call.time_each_step();
  return static_cast<int>(call.retry(count, [&](std::size_t done) {
    return real(fd, messages + done, count - static_cast<unsigned>(done), flags | MSG_DONTWAIT);
  }));
}

/// As in the kernel, `timeout` is looked at only after each message, and so never ends a wait.
template <class Real, class Timespec>
int receive_batch(Real real, int fd, mmsghdr* messages, unsigned count, int flags,
                  Timespec* timeout) {
  if (!may_park() || (flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB)) != 0 ||
      (timeout != nullptr && !is_valid(timeout)) ||
      ((flags & MSG_WAITALL) != 0 && socket_option<int>(fd, SO_TYPE) == SOCK_STREAM)) {
    return real(fd, messages, count, flags, timeout);
  }
  BlockingCall call(fd, POLLIN);
  if (call.is_refused()) return fail_with(cancellation_error());
  call.time_each_step();
  const TimePoint deadline = timeout != nullptr ? later(now(), length_of(*timeout)) : kNever;
  bool is_late = false;
  const auto attempt = [&](std::size_t done) -> ssize_t {
    // An error that is pending must be left for the caller's next call.
    if (done > 0 && (is_late || (call.readiness() & POLLERR) != 0)) return 0;
    Timespec left{};
    if (timeout != nullptr) store_time_until(deadline, left);
    const ssize_t received = call.receive_now([&](int mode) {
      return real(fd, messages + done, count - static_cast<unsigned>(done), flags | mode,
                  timeout != nullptr ? &left : nullptr);
    });
    if (received > 0 && timeout != nullptr) {
      *timeout = left;
      is_late = length_of(left) == Duration::zero();
    }
    return received;
  };
  return static_cast<int>(call.retry((flags & MSG_WAITFORONE) != 0 ? 0 : count, attempt));
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

int sendmmsg(int fd, mmsghdr* messages, unsigned count, int flags) {
  return send_batch(SINEW_NEXT(sendmmsg), sendmsg, fd, messages, count, flags);
}

int recvmmsg(int fd, mmsghdr* messages, unsigned count, int flags, timespec* timeout) {
  return receive_batch(SINEW_NEXT(recvmmsg), fd, messages, count, flags, timeout);
}

#if SINEW_HOOK_TIME64
extern "C" {

ssize_t __sendmsg64(int fd, const msghdr* message, int flags);

int __sendmmsg64(int fd, mmsghdr* messages, unsigned count, int flags) {
  return send_batch(SINEW_NEXT(__sendmmsg64), __sendmsg64, fd, messages, count, flags);
}

int __recvmmsg64(int fd, mmsghdr* messages, unsigned count, int flags, Timespec64* timeout) {
  return receive_batch(SINEW_NEXT(__recvmmsg64), fd, messages, count, flags, timeout);
}
}
#endif
