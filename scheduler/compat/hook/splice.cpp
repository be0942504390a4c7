// Hooks for sendfile() and splice(). SPLICE_F_NONBLOCK covers a pipe, but nothing makes one such
// call on a socket non-blocking. So a socket is used after a poll(), and is given no more at a time
// than it is sure to have room for. The bytes still never leave the kernel.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>

#include "hook/blocking_call.hpp"
#include "hook/next.hpp"

SINEW_HOOK_ANCHOR(splice);

// <sys/sendfile.h> would give both of these the second name.
extern "C" ssize_t sendfile(int out, int in, long* offset, size_t size) noexcept;
extern "C" ssize_t sendfile64(int out, int in, off64_t* offset, size_t size) noexcept;

namespace sinew::hook {
namespace {

/// A stream socket that polls as writable has a third of its buffer free. This leaves most of that
/// for the kernel's own accounting.
constexpr std::size_t kPortionsInBuffer = 8;

/// One end of a transfer.
struct End : BlockingCall {
  enum class Kind : std::uint8_t { file, pipe, stream, other };

  End(int number, short events) noexcept : BlockingCall(number, events) { restore_errno(); }

  Kind find_kind() noexcept {
    struct stat status{};
    if (fstat(fd(), &status) != 0 || !supports_direction()) return Kind::other;
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) return Kind::file;
    if (!blocks()) return Kind::other;
    if (S_ISFIFO(status.st_mode)) return Kind::pipe;
    const bool is_stream = socket_option<int>(fd(), SO_TYPE) == SOCK_STREAM &&
                           socket_option<int>(fd(), SO_ACCEPTCONN) == 0;
    return is_stream ? Kind::stream : Kind::other;
  }

  /// How much of `size` this end takes without blocking, once it polls as writable.
  [[nodiscard]] std::size_t portion_of(std::size_t size) const noexcept {
    const auto buffer = static_cast<std::size_t>(socket_option<int>(fd(), SO_SNDBUF));
    return std::min(size, buffer / kPortionsInBuffer);
  }

  /// A call with an end of the kind `other`, which includes any that is non-blocking or is a
  /// mistake, is passed on unchanged.
  Kind kind = find_kind();
};

using Kind = End::Kind;

/// Calls `move(most)` until `size` bytes have been sent, or `has_input()` is false.
template <class HasInput, class Move>
ssize_t send_in_portions(End& output, std::size_t size, HasInput has_input, Move move) noexcept {
  output.time_each_step();
  return output.retry(size, [&](std::size_t done) -> ssize_t {
    if (!has_input()) return 0;
    return output.if_ready([&] { return move(output.portion_of(size - done)); });
  });
}

/// Repeats `move()`, which cannot block, and waits for whichever end is not ready. The kernel waits
/// for `first` before it looks at `second`.
template <class Move>
ssize_t move_when_ready(End& first, End& second, Move move) noexcept {
  while (true) {
    const ssize_t count = move();
    if (count >= 0) first.finish();
    if (count >= 0 || errno != EAGAIN) return count;
    if (!(first.readiness() == 0 ? first : second).wait()) return -1;
  }
}

/// `move(most)` is the caller's own splice(), with SPLICE_F_NONBLOCK.
template <class Move>
ssize_t splice_to_stream(End& input, End& output, std::size_t size, Move move) noexcept {
  const auto has_input = [&] { return (input.readiness() & POLLIN) != 0; };
  while (true) {
    // This gives 0 if the pipe is empty, which it may also become while the socket is awaited.
    if (const ssize_t sent = send_in_portions(output, size, has_input, move)) return sent;
    // Only the call can tell whether an empty pipe has a writer. If a byte has just come, it goes.
    const ssize_t count = move(1);
    if (count >= 0 || errno != EAGAIN) return count;
    if (!input.wait()) return -1;
  }
}

/// The same for any two ends, of which one is a pipe.
template <class Move>
ssize_t splice_between(End& input, End& output, std::size_t size, Move move) noexcept {
  if (output.kind == Kind::stream) return splice_to_stream(input, output, size, move);
  if (input.kind == Kind::pipe) return move_when_ready(input, output, [&] { return move(size); });
  return move_when_ready(output, input, [&] {
    const bool has_no_reader = (output.readiness() & POLLERR) != 0;
    return has_no_reader ? move(size) : input.if_ready([&] { return move(size); });
  });
}

template <class Real, class Offset>
ssize_t send_file(Real real, int out, int in, Offset* offset, std::size_t size) noexcept {
  const auto move = [=](std::size_t most) { return real(out, in, offset, most); };
  if (!may_park()) return move(size);
  End output(out, POLLOUT);
  // An empty call finds mistakes, which must not wait for room. At a full pipe it would block.
  const bool parks = size > 0 && End(in, POLLIN).kind == Kind::file &&
                     (output.kind == Kind::pipe || (output.kind == Kind::stream && move(0) == 0));
  output.restore_errno();
  if (!parks) return move(size);
  // At the end of the file the call returns, whether or not the socket has room for more.
  const auto has_input = [&] {
    char byte = 0;
    const off64_t position = offset != nullptr ? *offset : lseek(in, 0, SEEK_CUR);
    return output.readiness() != 0 || pread(in, &byte, 1, position) != 0;
  };
  if (output.kind == Kind::stream) return send_in_portions(output, size, has_input, move);
  return output.retry(0, [&](std::size_t /*done*/) {
    off64_t position = offset != nullptr ? *offset : 0;
    const ssize_t count = SINEW_NEXT(splice)(in, offset != nullptr ? &position : nullptr, out,
                                             nullptr, size, SPLICE_F_NONBLOCK);
    if (offset != nullptr) *offset = static_cast<Offset>(position);
    return count;
  });
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

ssize_t sendfile(int out, int in, long* offset, size_t size) noexcept {
  return send_file(SINEW_NEXT(sendfile), out, in, offset, size);
}

ssize_t sendfile64(int out, int in, off64_t* offset, size_t size) noexcept {
  return send_file(SINEW_NEXT(sendfile64), out, in, offset, size);
}

ssize_t splice(int in, off64_t* in_offset, int out, off64_t* out_offset, size_t size,
               unsigned flags) {
  const auto plain = [=](size_t most, unsigned with) {
    return SINEW_NEXT(splice)(in, in_offset, out, out_offset, most, with);
  };
  if (!may_park() || size == 0 || (flags & SPLICE_F_NONBLOCK) != 0) return plain(size, flags);
  End input(in, POLLIN);
  End output(out, POLLOUT);
  const auto is_usable = [](const End& end, const off64_t* offset) {
    return end.kind == Kind::file || (end.kind != Kind::other && offset == nullptr);
  };
  if (!is_usable(input, in_offset) || !is_usable(output, out_offset) ||
      (input.kind != Kind::pipe && output.kind != Kind::pipe)) {
    return plain(size, flags);
  }
  if (input.kind != Kind::file && input.is_refused()) return fail_with(cancellation_error());

  const auto move = [=](size_t most) { return plain(most, flags | SPLICE_F_NONBLOCK); };
  return input.unless_false_end(splice_between(input, output, size, move));
}
