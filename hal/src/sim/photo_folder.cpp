// Lists a folder's or a project's photos, and scales each to the camera's size.
#include "sim/photo_folder.hpp"

#include <filesystem>
#include <sinew/hal/text.hpp>

namespace sinew::hal::sim {
namespace {

/// A name that starts with a dot is no photo, but such as the "._1.jpg" that macOS leaves.
bool is_photo(const std::filesystem::directory_entry& entry) {
  const std::string name = lower_case(entry.path().filename().string());
  return !name.starts_with('.') &&
         (name.ends_with(".jpg") || name.ends_with(".jpeg") || name.ends_with(".png")) &&
         entry.is_regular_file();
}

/// Takes the nearest pixel, as Studio does, so that a marker's edges stay sharp.
Image stretched(const Image& image) {
  Image photo{.width = Camera::kWidth, .height = Camera::kHeight};
  photo.pixels.reserve(std::size_t{Camera::kWidth} * Camera::kHeight);
  for (int y = 0; y < photo.height; ++y) {
    const int row = (2 * y + 1) * image.height / (2 * photo.height);
    for (int x = 0; x < photo.width; ++x) {
      const int column = (2 * x + 1) * image.width / (2 * photo.width);
      photo.pixels.push_back(0xFF000000 | image.at(column, row).rgb());
    }
  }
  return photo;
}

}  // namespace

PhotoFolder::PhotoFolder(const std::string& folder) {
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (is_photo(entry)) entries_.push_back({entry.path(), nullptr});
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw InputError(folder + ": cannot list its photos: " + error.code().message());
  }
  if (entries_.empty()) throw InputError(folder + ": this folder has no .jpg, .jpeg or .png file");
  sort();
}

PhotoFolder::PhotoFolder(const std::vector<PhotoFile>& files) {
  for (const PhotoFile& file : files) entries_.push_back({file.name, &file.bytes});
  sort();
}

void PhotoFolder::sort() {
  std::ranges::sort(entries_, {},
                    [](const Entry& one) { return std::pair(lower_case(one.name), one.name); });
}

Photo PhotoFolder::next() {
  const auto& [name, bytes] = entries_[std::exchange(next_, (next_ + 1) % entries_.size())];
  return std::make_shared<const Image>(
      stretched(bytes != nullptr ? decode_image(*bytes, name) : load_image(name)));
}

}  // namespace sinew::hal::sim
