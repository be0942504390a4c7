// The memory that a hooked call reads into or writes from.
#pragma once

#include <sys/uio.h>

#include <span>

namespace sinew::hook {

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

}  // namespace sinew::hook
