// The folder that programs are uploaded to.
#pragma once

#include <sinew/js/javascript.hpp>

namespace sinew::serve {

/// Throws hal::InputError unless `name` is that of a visible file, with no folder.
void check_script_name(std::string_view name);

/// Both calls wait for the disk, and throw a std::exception that names the file and the cause.
[[nodiscard]] bool is_javascript(std::string_view name);

class ScriptFolder {
 public:
  /// `encoding` is that of the files that were not uploaded.
  ScriptFolder(std::string path, hal::Encoding encoding)
      : path_(std::move(path)), encoding_(std::move(encoding)) {}

  /// Leaves the old contents or the new, whatever fails. A link is replaced, not followed.
  void store(std::string_view name, std::string_view contents) const;
  /// Nothing if there is no such file.
  [[nodiscard]] std::optional<js::Source> load(std::string_view name, std::size_t limit) const;

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const;

  std::string path_;
  hal::Encoding encoding_;
};

}  // namespace sinew::serve
