// Finds out whether a file could be written, without making or changing it.
#include "cli/result_files.hpp"

#include <unistd.h>

#include <filesystem>
#include <sinew/hal/input_file.hpp>

namespace sinew::cli {

void check_result_file(const std::string& path, const std::vector<std::string>& inputs) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (const std::string& input : inputs) {
    if (fs::is_regular_file(path, error) && fs::equivalent(path, input, error)) {
      throw hal::InputError(path + ": the run reads this file, so it cannot also write it");
    }
  }
  const fs::path place =
      fs::exists(path, error) ? fs::path(path) : fs::absolute(path, error).parent_path();
  const int cause = fs::is_directory(path, error) ? EISDIR
                    : access(place.c_str(), W_OK) ? errno
                                                  : 0;
  if (cause != 0) {
    throw hal::InputError(path + ": cannot write it: " + std::generic_category().message(cause));
  }
}

}  // namespace sinew::cli
