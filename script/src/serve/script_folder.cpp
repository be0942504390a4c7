#include "serve/script_folder.hpp"

#include <algorithm>
#include <filesystem>
#include <sinew/blocking.hpp>
#include <sinew/file.hpp>

#include "serve/limits.hpp"
#include "serve/text.hpp"

namespace sinew::serve {

// A colon would end the name in an upload's frame.
void check_script_name(std::string_view name) {
  if (name.empty() || name.size() > kNameLimit || name.starts_with('.') ||
      name.find_first_of("/\\:") != std::string_view::npos ||
      std::ranges::any_of(name, is_control_character)) {
    throw hal::InputError('"' + std::string(first_part(name, kNameLimit)) +
                          "\": a script's name has 1 to " + std::to_string(kNameLimit) +
                          " bytes, does not begin with a dot, and has no slash, backslash, colon "
                          "or control character");
  }
}

void ScriptFolder::store(std::string_view name, std::string_view contents) const {
  const std::string path = path_of(name);
  blocking([&] {
    std::error_code error;
    std::filesystem::create_directories(path_, error);
    if (error) throw std::system_error(error, "cannot make the folder " + path_);
    replace_file(path, contents);
  });
}

std::optional<js::Source> ScriptFolder::load(std::string_view name, std::size_t limit) const {
  const std::string path = path_of(name);
  return blocking([&]() -> std::optional<js::Source> {
    if (!std::filesystem::is_regular_file(path)) return std::nullopt;
    return js::Source(std::string(name), read_file(path, limit));
  });
}

std::string ScriptFolder::path_of(std::string_view name) const {
  check_script_name(name);
  return (std::filesystem::path(path_) / name).string();
}

}  // namespace sinew::serve
