// Reading and writing, by the system call that suits each kind of descriptor.
#include <sys/socket.h>
#include <sys/uio.h>

#include <climits>
#include <csignal>
#include <sinew/blocking.hpp>
#include <sinew/coro/features.hpp>
#include <sinew/descriptor.hpp>

#include "io/transfer.hpp"
#include "platform/signals.hpp"
#include "platform/unique_fd.hpp"

namespace sinew {
namespace {

const bool files_may_have_nowait = coro::feature_enabled("file-nowait");

using Kind = detail::DescriptorKind;

std::ptrdiff_t would_block() noexcept {
  errno = EAGAIN;
  return -1;
}

/// A pipe has no MSG_NOSIGNAL, so this blocks SIGPIPE around the write, and consumes it if it is
/// raised.
std::ptrdiff_t write_to_pipe(int number, Bytes bytes) noexcept {
  const sigset_t broken_pipe = detail::only(SIGPIPE);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const std::ptrdiff_t count = ::write(number, bytes.data(), bytes.size());
  const detail::ErrnoKeeper keeper;
  if (count < 0 && errno == EPIPE) {
    const timespec at_once{};
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return count;
}

}  // namespace

std::ptrdiff_t detail::read_from_file(int number, Buffer buffer, std::int64_t offset) {
  const iovec room{.iov_base = buffer.data(), .iov_len = buffer.size()};
  // A result of 0 is not trusted as the end of the file: Linux 5.9 and 5.10 can give it in the
  // middle.
  const std::ptrdiff_t cached =
      files_may_have_nowait ? preadv64v2(number, &room, 1, offset, RWF_NOWAIT) : 0;
  if (cached > 0) return cached;
  return blocking([&] {
    return offset < 0 ? ::read(number, buffer.data(), buffer.size())
                      : pread64(number, buffer.data(), buffer.size(), offset);
  });
}

std::string detail::read_to_end(const Descriptor& source, std::string_view name, std::size_t limit,
                                std::uint64_t expected) {
  constexpr std::size_t kLeastRoom = 4096;
  std::string text;
  std::size_t size = 0;
  if (expected <= limit) text.resize(static_cast<std::size_t>(expected) + kLeastRoom);
  while (std::max<std::uint64_t>(size, expected) <= limit) {
    if (size == text.size()) text.resize(size + std::min(size, limit - size) + 1);
    Descriptor::Reading reading = source.reading(std::span(text).subspan(size));
    await_completion(reading);
    const std::size_t count = naming("read ", name, [&] { return reading.result(); });
    if (count == 0) {
      text.resize(size);
      return text;
    }
    size += count;
  }
  cannot(EFBIG, "read more than ", std::to_string(limit), " bytes from ", name);
}

std::ptrdiff_t DescriptorOperation::read_some(int number, Buffer buffer) {
  if (handle_.kind == Kind::file) return detail::read_from_file(number, buffer, -1);
  if (handle_.kind == Kind::tcp || handle_.kind == Kind::socket) {
    const std::ptrdiff_t count = recv(number, buffer.data(), buffer.size(), MSG_DONTWAIT);
    // A short read shows that nothing is left only with TCP. Other descriptors stop at the end of a
    // message or a line, or at a change of sender.
    drained_ = handle_.kind == Kind::tcp && count > 0 && std::cmp_less(count, buffer.size());
    return count;
  }
  if (handle_.may_block && detail::poll_now(number, POLLIN) == 0) return would_block();
  return ::read(number, buffer.data(), buffer.size());
}

std::ptrdiff_t DescriptorOperation::write_some(int number, Bytes bytes) {
  if (handle_.kind == Kind::tcp || handle_.kind == Kind::socket) {
    return send(number, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  }
  if (handle_.kind == Kind::file) {
    return detail::write_on_pool([&] { return ::write(number, bytes.data(), bytes.size()); });
  }
  if (handle_.may_block) {
    if (detail::poll_now(number, POLLOUT) == 0) return would_block();
    bytes = bytes.first(std::min<std::size_t>(bytes.size(), PIPE_BUF));  // what poll() vouches for
  }
  return handle_.kind == Kind::pipe ? write_to_pipe(number, bytes)
                                    : ::write(number, bytes.data(), bytes.size());
}

bool Descriptor::Reading::perform(int number) {
  const std::ptrdiff_t count = buffer_.empty() ? 0 : read_some(number, buffer_);
  if (count < 0) return failed(errno);
  count_ = static_cast<std::size_t>(count);
  return true;
}

std::size_t Descriptor::read(Buffer buffer) const {
  Reading operation(*this, buffer);
  if (!buffer.empty()) operation.trust_edges();
  return wait(operation);
}

Descriptor::Writing::Writing(const Descriptor& descriptor, Bytes bytes) noexcept
    : DescriptorOperation(descriptor, Direction::write), bytes_(bytes) {
  takes_turn_ = true;
}

bool Descriptor::Writing::perform(int number) {
  if (!whole_) count_ = 0;
  const std::ptrdiff_t count = write_some(number, bytes_.subspan(count_));
  if (count == 0 && count_ < bytes_.size()) return pause();  // a device that takes nothing for now
  if (count < 0 && !failed(errno)) return false;
  count_ += static_cast<std::size_t>(std::max<std::ptrdiff_t>(count, 0));
  keeps_turn_ = whole_ && error_ == 0 && count_ < bytes_.size();
  return true;
}

std::size_t Descriptor::write(Bytes bytes) const {
  Writing operation(*this, bytes);
  operation.whole_ = true;
  while (wait(operation) < bytes.size()) {
  }
  return operation.count_;
}

}  // namespace sinew
