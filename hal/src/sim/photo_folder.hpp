// Pictures that stand in for the camera's, as in Studio.
#pragma once

#include <sinew/hal/sensors.hpp>

namespace sinew::hal::sim {

class PhotoFolder {
 public:
  /// Lists the JPEG and PNG files. Throws InputError if it cannot, or there are none.
  explicit PhotoFolder(const std::string& folder);

  /// Reads the next file in order of name, or after the last the first, and stretches it to the
  /// camera's size. Throws InputError.
  [[nodiscard]] Photo next();
  void rewind() noexcept { next_ = 0; }

 private:
  std::vector<std::string> paths_;
  std::size_t next_ = 0;
};

}  // namespace sinew::hal::sim
