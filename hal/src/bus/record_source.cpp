// Collects fixed-size records from a non-blocking descriptor, which may deliver them in pieces.
#include <sinew/errno.h>
#include <unistd.h>

#include <sinew/hal/bus/record_source.hpp>
#include <system_error>

namespace sinew::hal {

std::span<const std::uint8_t> RecordSourceBase::take_bytes(std::size_t size) {
  record_.resize(size);
  while (filled_ < size) {
    const auto count =
        TEMP_FAILURE_RETRY(::read(descriptor_.number(), &record_[filled_], size - filled_));
    if (count < 0 && errno == EAGAIN) return {};
    if (count <= 0) fail("cannot read it", count < 0 ? errno : ENODEV);
    filled_ += static_cast<std::size_t>(count);
  }
  filled_ = 0;
  return record_;
}

void RecordSourceBase::fail(std::string_view what, int error) const {
  throw std::system_error(error, std::generic_category(), path_ + ": " + std::string(what));
}

}  // namespace sinew::hal
