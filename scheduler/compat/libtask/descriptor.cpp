// libtask's calls on descriptors: fdread(), fdwrite() and fdwait().
#include "libtask/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <sinew/readiness.hpp>
#include <sinew/sleep.hpp>

#include "libtask/program.hpp"
#include "platform/unique_fd.hpp"

namespace sinew::libtask {
namespace {

/// The polling interval for a socket that cannot be awaited. It is short beside a network's delays.
constexpr Duration kPause = std::chrono::milliseconds(1);

/// Repeats a read or write until it gives something other than EAGAIN.
template <class Call>
[[gnu::always_inline]] inline int retry(int fd, short events, int size, Call call) noexcept {
  if (size < 0) {
    errno = EINVAL;
    return -1;
  }
  for (bool was_spurious = false;; was_spurious = true) {
    const ssize_t count = call(static_cast<std::size_t>(size));
    if (count >= 0 || errno != EAGAIN) return static_cast<int>(count);
    begin_io(events == kReadable ? "fdwait for read" : "fdwait for write");
    MaybeReady readiness(fd, events);
    // A socket reports an error for as long as its error queue holds anything, such as a timestamp.
    if (wait(readiness) && was_spurious && (detail::poll_now(fd, 0) & POLLERR) != 0) {
      sleep_for(kPause);
    }
    if (!readiness.result()) {
      errno = EBADF;
      return -1;
    }
  }
}

int write_some(int fd, void* buffer, int size) noexcept {
  return retry(fd, kWritable, size, [&](std::size_t most) { return write(fd, buffer, most); });
}

}  // namespace

int move_all(int (*some)(int, void*, int), int fd, void* buffer, int size) noexcept {
  int done = 0;
  while (done != size) {
    const int count = some(fd, static_cast<char*>(buffer) + done, size - done);
    if (count < 0) return count;
    if (count == 0) break;
    done += count;
  }
  return done;
}

bool await_ready(int fd, int direction) noexcept {
  const short events = direction == 'r' ? kReadable : direction == 'w' ? kWritable : short{0};
  begin_io(events == kReadable   ? "fdwait for read"
           : events == kWritable ? "fdwait for write"
                                 : "fdwait for error");
  Ready ready(fd, events);
  if (ready.attempt()) yield();  // in libtask this always switches, and loops count on that
  if ((wait(ready) & POLLNVAL) == 0) return true;
  errno = EBADF;
  return false;
}

}  // namespace sinew::libtask

using namespace sinew::libtask;

int fdnoblock(int fd) {
  const int flags = fcntl(fd, F_GETFL);
  return flags < 0 ? flags : fcntl(fd, F_SETFL, flags | O_NONBLOCK);
}

void fdwait(int fd, int direction) { await_ready(fd, direction); }

int fdread(int fd, void* buffer, int size) {
  return retry(fd, sinew::kReadable, size,
               [&](std::size_t most) { return read(fd, buffer, most); });
}

int fdread1(int fd, void* buffer, int size) {
  return await_ready(fd, 'r') ? fdread(fd, buffer, size) : -1;
}

int fdwrite(int fd, void* buffer, int size) { return move_all(write_some, fd, buffer, size); }

void fdtask(void* /*unused*/) {
  tasksystem();
  taskname("fdtask");
  block(running(), "idle");
}
