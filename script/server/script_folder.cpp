// Checks the names of uploads, stores them atomically, and lists and loads programs.
#include "server/script_folder.hpp"

#include <algorithm>
#include <filesystem>
#include <sinew/blocking.hpp>
#include <sinew/file.hpp>
#include <sinew/hal/net/limits.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::serve {
namespace {

// A colon would end the name in an upload's frame.
bool is_script_name(std::string_view name) {
  return !name.empty() && name.size() <= hal::net::kNameLimit && !name.starts_with('.') &&
         name.find_first_of("/\\:") == std::string_view::npos &&
         std::ranges::none_of(name, hal::is_control_character);
}

}  // namespace

void check_script_name(std::string_view name) {
  if (!is_script_name(name)) {
    throw hal::InputError('"' + std::string(hal::utf8_prefix(name, hal::net::kNameLimit)) +
                          "\": a script's name has 1 to " + std::to_string(hal::net::kNameLimit) +
                          " bytes, does not begin with a dot, and has no slash, backslash, colon "
                          "or control character");
  }
}

bool is_javascript(std::string_view name) {
  const std::string lowered = hal::lower_case(name);
  return lowered.ends_with(".js") || lowered.ends_with(".qts");
}

void ScriptFolder::store(std::string_view name, std::string_view contents) const {
  const std::string path = path_of(name);
  // Programs arrive as UTF-8. Among files in another encoding, a byte order mark must say so.
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  std::string marked;
  if (encoding_.name() != hal::Encoding().name() && is_javascript(name) &&
      !contents.starts_with(kUtf8Mark)) {
    contents = marked.append(kUtf8Mark).append(contents);
  }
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
    return js::Source(std::string(name), read_file(path, limit), encoding_);
  });
}

std::vector<std::string> ScriptFolder::programs() const {
  return blocking([&] {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(path_, error), end; entry != end;
         entry.increment(error)) {
      std::string name = entry->path().filename().string();
      if (is_script_name(name) && is_javascript(name) && entry->is_regular_file(error)) {
        names.push_back(std::move(name));
      }
    }
    std::ranges::sort(names);
    return names;
  });
}

std::string ScriptFolder::path_of(std::string_view name) const {
  check_script_name(name);
  return (std::filesystem::path(path_) / name).string();
}

}  // namespace sinew::serve
