// The check that a command can write its results, made before it spends time on them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sinew::cli {

/// In any case. Each of `extensions` is in lower case, with its dot.
[[nodiscard]] bool has_extension(const std::filesystem::path& path,
                                 std::initializer_list<std::string_view> extensions);
/// The same for every path that leads to one file, whether that exists yet or not.
[[nodiscard]] std::filesystem::path place_of(const std::string& path);

/// Throws hal::InputError if writing `path` would fail, or would overwrite one of `inputs` or any
/// file of the kinds that runs read.
void check_result_file(const std::string& path, const std::vector<std::string>& inputs);

}  // namespace sinew::cli
