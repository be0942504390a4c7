// A program's access to files, confined to its script::Sandbox.
#pragma once

#include <optional>
#include <sinew/script/options.hpp>

namespace sinew::api {

class Caller;

/// A *name* is a file name as the program gave it, and a *path* is where the file really is.
/// Failures throw a std::system_error that names the file.
/// In real time the disk is used from the blocking thread pool. In virtual time the calls block the
/// processor, because otherwise the order of threads would depend on the disk's speed.
class Files {
 public:
  /// The program's Files. Call it once for each call of a binding: it charges a turn of virtual
  /// time.
  [[nodiscard]] static Files& of(Caller& caller);

  /// `file` is the path of the program's own file, or empty if it has none.
  Files(script::Sandbox sandbox, const std::string& file);

  /// The path at which to read the file, if there is one that may be read.
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  /// The same for include(), whose relative names start at the script folder.
  [[nodiscard]] std::optional<std::string> find_library(const std::string& name) const;
  /// Reads a path from find(). A file of more than `limit` bytes fails with EFBIG.
  [[nodiscard]] static std::string read(const std::string& path, std::size_t limit);

  /// Creates the file if need be.
  void append(const std::string& name, std::string_view bytes);
  /// Does nothing if there is no such file.
  void remove(const std::string& name) const;

 private:
  /// Counts bytes against Sandbox::output_limit, or throws std::length_error.
  void charge(std::size_t bytes, const std::string& what);

  script::Sandbox sandbox_;
  std::size_t written_ = 0;
};

}  // namespace sinew::api
