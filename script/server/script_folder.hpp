// The folder that programs are uploaded to.
#pragma once

#include <sinew/js/javascript.hpp>

namespace sinew::serve {

/// Throws hal::InputError unless `name` is a plain file name: not hidden, and without a folder.
void check_script_name(std::string_view name);

/// Whether the name has the extension of a JavaScript program.
[[nodiscard]] bool is_javascript(std::string_view name);

/// store() and load() wait for the disk, and throw a std::exception that names the file and the
/// cause.
class ScriptFolder {
 public:
  /// `encoding` is that of the files that were not uploaded.
  ScriptFolder(std::string path, hal::Encoding encoding)
      : path_(std::move(path)), encoding_(std::move(encoding)) {}

  /// Replaces the file atomically. A symbolic link is replaced, not followed.
  void store(std::string_view name, std::string_view contents) const;
  /// Reads a program of at most `limit` bytes. Returns nothing if there is no such file.
  [[nodiscard]] std::optional<js::Source> load(std::string_view name, std::size_t limit) const;
  /// The names of the programs, in order. None if the folder cannot be read.
  [[nodiscard]] std::vector<std::string> programs() const;

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const;

  std::string path_;
  hal::Encoding encoding_;
};

}  // namespace sinew::serve
