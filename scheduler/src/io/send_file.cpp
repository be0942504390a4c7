// Sending a file to a socket with sendfile(). The call waits for the disk if the bytes are not in
// the page cache, and has no flag to refuse that, so it runs on the blocking thread pool. The
// socket is non-blocking, so the wait for a slow peer takes no thread.
#include <sys/sendfile.h>

#include <sinew/file.hpp>
#include <sinew/socket.hpp>

#include "io/transfer.hpp"
#include "runtime/reactor/descriptor_state.hpp"

namespace sinew {
namespace {

class SendingFile final : public detail::WriteOperation {
 public:
  SendingFile(const Socket& socket, detail::DescriptorHandle file, std::uint64_t offset,
              std::uint64_t count) noexcept
      : WriteOperation(socket, count), file_(file), offset_(offset) {}

 private:
  /// A call cannot be cancelled, and a fast peer could keep one going for the whole file.
  static constexpr std::uint64_t kMostInOneCall = 4 << 20;

  static std::ptrdiff_t fail_with(int error) noexcept {
    errno = error;
    return -1;
  }

  std::ptrdiff_t write_from(int number, std::uint64_t sent) override {
    const detail::KeepOpen file(file_);
    if (!file.is_open()) return fail_with(EBADF);
    if (offset_ > INT64_MAX - sent) return fail_with(EOVERFLOW);
    const int source = file.number();
    auto position = static_cast<off64_t>(offset_ + sent);
    const auto size = static_cast<std::size_t>(std::min(size_ - sent, kMostInOneCall));
    const std::ptrdiff_t count = detail::write_on_pool([&] {
      return detail::write_without_sigpipe(
          size, [&] { return sendfile64(number, source, &position, size); });
    });
    return count == 0 && size > 0 ? fail_with(ENODATA) : count;
  }

  detail::DescriptorHandle file_;
  std::uint64_t offset_;
};

}  // namespace

std::uint64_t Socket::send_file(const File& file, std::uint64_t offset, std::uint64_t count,
                                std::error_code& error) const {
  SendingFile operation(*this, static_cast<const Descriptor&>(file).handle_, offset, count);
  const std::uint64_t sent = operation.write_all();
  error = operation.error();
  return sent;
}

void Socket::send_file(const File& file, std::uint64_t offset, std::uint64_t count) const {
  std::error_code error;
  const std::uint64_t sent = send_file(file, offset, count, error);
  if (error) {
    detail::cannot(error.value(), "send more than ", std::to_string(sent), " of ",
                   std::to_string(count), " bytes of a file");
  }
}

void Socket::send_file(const File& file) const { send_file(file, 0, file.size()); }

}  // namespace sinew
