// Reading and writing, by the system call that suits each kind of descriptor.
#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <climits>
#include <sinew/blocking.hpp>
#include <sinew/coro/features.hpp>
#include <sinew/descriptor.hpp>
#include <vector>

#include "io/transfer.hpp"
#include "platform/unique_fd.hpp"

namespace sinew {
namespace {

const bool files_may_have_nowait = coro::feature_enabled("file-nowait");

using Kind = detail::DescriptorKind;

constexpr int kSendFlags = MSG_DONTWAIT | MSG_NOSIGNAL;

std::ptrdiff_t would_block() noexcept {
  errno = EAGAIN;
  return -1;
}

bool is_socket(Kind kind) noexcept { return kind == Kind::tcp || kind == Kind::socket; }

bool is_stream_socket(int number) noexcept {
  int type = 0;
  socklen_t size = sizeof type;
  return getsockopt(number, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

/// Makes `write`, a call that writes `size` bytes, as suits a file, a pipe or a device.
template <class Write>
std::ptrdiff_t write_to_other(Kind kind, std::size_t size, Write write) {
  if (kind == Kind::file) return detail::write_on_pool(write);
  return kind == Kind::pipe ? detail::write_without_sigpipe(size, write) : write();
}

std::uint64_t total_size(std::span<const Bytes> parts) noexcept {
  std::uint64_t total = 0;
  for (const Bytes part : parts) total += part.size();
  return total;
}

std::size_t write_all_or_throw(detail::WriteOperation&& operation) {
  operation.write_all();
  return operation.result();
}

std::size_t write_all_or_report(detail::WriteOperation&& operation, std::error_code& error) {
  const std::uint64_t count = operation.write_all();
  error = operation.error();
  return static_cast<std::size_t>(count);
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
  if (is_socket(handle_.kind)) {
    const std::ptrdiff_t count = recv(number, buffer.data(), buffer.size(), MSG_DONTWAIT);
    // A short read shows that nothing is left only with TCP. Other descriptors stop at the end of a
    // message or a line, or at a change of sender.
    drained_ = handle_.kind == Kind::tcp && count > 0 && std::cmp_less(count, buffer.size());
    at_end_of_stream_ = count == 0 && (handle_.kind == Kind::tcp || is_stream_socket(number));
    return count;
  }
  if (handle_.may_block && detail::poll_now(number, POLLIN) == 0) return would_block();
  const std::ptrdiff_t count = ::read(number, buffer.data(), buffer.size());
  at_end_of_stream_ = count == 0 && handle_.kind == Kind::pipe;
  return count;
}

std::ptrdiff_t DescriptorOperation::write_some(int number, Bytes bytes) {
  if (is_socket(handle_.kind)) return send(number, bytes.data(), bytes.size(), kSendFlags);
  if (handle_.may_block && handle_.kind != Kind::file) {
    if (detail::poll_now(number, POLLOUT) == 0) return would_block();
    bytes = bytes.first(std::min<std::size_t>(bytes.size(), PIPE_BUF));  // what poll() vouches for
  }
  return write_to_other(handle_.kind, bytes.size(),
                        [&] { return ::write(number, bytes.data(), bytes.size()); });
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

std::size_t Descriptor::read(Buffer buffer, std::error_code& error) const {
  Reading operation(*this, buffer);
  if (!buffer.empty()) operation.trust_edges();
  return wait(operation, error);
}

detail::WriteOperation::WriteOperation(const Descriptor& descriptor, std::uint64_t size) noexcept
    : DescriptorOperation(descriptor, Direction::write), size_(size) {
  takes_turn_ = true;
}

bool detail::WriteOperation::perform(int number) {
  if (!whole_) count_ = 0;
  const std::ptrdiff_t count = write_from(number, count_);
  if (count == 0 && count_ < size_) return pause();  // a device that takes nothing for now
  if (count < 0 && !failed(errno)) return false;
  count_ += static_cast<std::size_t>(std::max<std::ptrdiff_t>(count, 0));
  keeps_turn_ = whole_ && error_ == 0 && count_ < size_;
  return true;
}

std::uint64_t detail::WriteOperation::write_all() {
  whole_ = true;
  do {
    await_completion(*this);
  } while (error_ == 0 && count_ < size_);
  return count_;
}

std::ptrdiff_t Descriptor::Writing::write_from(int number, std::uint64_t sent) {
  return write_some(number, bytes_.subspan(static_cast<std::size_t>(sent)));
}

std::size_t Descriptor::write(Bytes bytes) const { return write_all_or_throw(writing(bytes)); }

std::size_t Descriptor::write(Bytes bytes, std::error_code& error) const {
  return write_all_or_report(writing(bytes), error);
}

Descriptor::WritingGathered::WritingGathered(const Descriptor& descriptor,
                                             std::span<const Bytes> parts) noexcept
    : WriteOperation(descriptor, total_size(parts)), parts_(parts) {}

std::ptrdiff_t Descriptor::WritingGathered::write_from(int number, std::uint64_t sent) {
  while (!parts_.empty() && passed_ + parts_.front().size() <= sent) {
    passed_ += parts_.front().size();
    parts_ = parts_.subspan(1);
  }
  if (parts_.empty()) return write_some(number, {});
  const Bytes first = parts_.front().subspan(static_cast<std::size_t>(sent - passed_));
  if (parts_.size() == 1 || (handle_.may_block && !is_socket(handle_.kind))) {
    return write_some(number, first);
  }

  // The kernel's limit would take 16 KiB of the task's stack, and few writes come near it.
  std::array<iovec, 64> few;
  const std::size_t count = std::min<std::size_t>(parts_.size(), IOV_MAX);
  std::vector<iovec> many(count > few.size() ? count : 0);
  iovec* const vectors = many.empty() ? few.data() : many.data();
  std::size_t size = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const Bytes part = index == 0 ? first : parts_[index];
    vectors[index] = {.iov_base = const_cast<std::byte*>(part.data()), .iov_len = part.size()};
    size += part.size();
  }
  if (!is_socket(handle_.kind)) {
    return write_to_other(handle_.kind, size,
                          [&] { return writev(number, vectors, static_cast<int>(count)); });
  }
  msghdr message{};
  message.msg_iov = vectors;
  message.msg_iovlen = count;
  return sendmsg(number, &message, kSendFlags);
}

std::size_t Descriptor::write_gathered(std::span<const Bytes> parts) const {
  return write_all_or_throw(writing_gathered(parts));
}

std::size_t Descriptor::write_gathered(std::span<const Bytes> parts, std::error_code& error) const {
  return write_all_or_report(writing_gathered(parts), error);
}

}  // namespace sinew
