// Finds out whether a file could be written, without making or changing it.
#include "cli/result_files.hpp"

#include <unistd.h>

#include <sinew/hal/input_file.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::cli {

namespace fs = std::filesystem;

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return hal::find_name(extensions, hal::lower_case(path.extension().string())).has_value();
}

fs::path place_of(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : resolved;  // as for /dev/stdout, if that is a pipe
}

void check_result_file(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code error;
  for (const std::string& input : inputs) {
    if (fs::is_regular_file(path, error) && fs::equivalent(path, input, error)) {
      throw hal::InputError(path + ": the run reads this file, so it cannot also write it");
    }
  }
  // Which files a program includes is not known until it runs.
  if (fs::exists(path, error) && has_extension(path, {".js", ".qts", ".py", ".qrs", ".xml"})) {
    throw hal::InputError(path + ": this would overwrite a program, a world or a configuration");
  }
  const fs::path place =
      fs::exists(path, error) ? fs::path(path) : fs::absolute(path, error).parent_path() / "";
  const int cause = fs::is_directory(path, error) ? EISDIR
                    : access(place.c_str(), W_OK) ? errno
                                                  : 0;
  if (cause != 0) {
    throw hal::InputError(path + ": cannot write it: " + std::generic_category().message(cause));
  }
}

}  // namespace sinew::cli
