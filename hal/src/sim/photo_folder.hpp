// Pictures that stand in for the camera's, as in Studio.
#pragma once

#include <sinew/hal/sensors.hpp>
#include <sinew/hal/world.hpp>

namespace sinew::hal::sim {

class PhotoFolder {
 public:
  /// Lists the JPEG and PNG files. Throws InputError if it cannot, or there are none.
  explicit PhotoFolder(const std::string& folder);
  /// A project's photos, of which there must be some. They must outlive it.
  explicit PhotoFolder(const std::vector<PhotoFile>& files);

  /// Reads the next file in order of name, or after the last the first, and stretches it to the
  /// camera's size. Throws InputError.
  [[nodiscard]] Photo next();
  void rewind() noexcept { next_ = 0; }

 private:
  struct Entry {
    std::string name;
    /// Null for a file on the disk, which is read each time that it is wanted.
    const std::string* bytes;
  };

  void sort();

  std::vector<Entry> entries_;
  std::size_t next_ = 0;
};

}  // namespace sinew::hal::sim
