// Finds the solutions and the fields that `sinew grade` is given.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sinew::cli {

struct GradedFile {
  std::string path;
  /// Its path from the deepest folder that is or holds each path that was given for its kind. So
  /// it is unique, and has no "..".
  std::string name{};
  /// Of a field: the NAME.txt beside it.
  std::optional<std::string> data{};
  /// Of a solution: why it is not to be opened, if that is so.
  std::string fault{};
};

// Both give each file once, in order of name. They throw hal::InputError if a path does not exist,
// or a folder has none of its kind.

[[nodiscard]] std::vector<GradedFile> find_fields(const std::vector<std::string>& paths);
/// Searches subfolders too, leaves out the fields, and warns of the other files that it leaves out.
[[nodiscard]] std::vector<GradedFile> find_solutions(const std::vector<std::string>& paths,
                                                     const std::vector<GradedFile>& fields);

}  // namespace sinew::cli
