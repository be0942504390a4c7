// A program's files, within its sandbox.
#pragma once

#include <optional>
#include <sinew/script/options.hpp>

namespace sinew::js {

class Session;

/// A name is what the program gave. Failures are std::system_error, which names it.
///
/// In real time the calls wait on a helper thread. In virtual time they hold the processor, or the
/// order of threads would depend on the disk.
class Files {
 public:
  /// The program's own, for one call, which is charged a turn of virtual time.
  [[nodiscard]] static Files& of(Session& session);

  /// `file` is the program's, or empty.
  Files(script::Sandbox sandbox, const std::string& file);

  /// The path at which to read the file, if there is one that may be read.
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  /// The same for include(), whose relative names start at the script folder.
  [[nodiscard]] std::optional<std::string> find_library(const std::string& name) const;
  /// The bytes at a path from find(). More than `limit` is EFBIG.
  [[nodiscard]] static std::string read(const std::string& path, std::size_t limit);

  /// Creates the file if need be.
  void append(const std::string& name, std::string_view bytes);
  /// Does nothing if there is no such file.
  void remove(const std::string& name) const;

 private:
  void charge(std::size_t bytes, const std::string& what);

  script::Sandbox sandbox_;
  std::size_t written_ = 0;
};

}  // namespace sinew::js
