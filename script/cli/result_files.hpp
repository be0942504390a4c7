// The check that a command can write its results, made before it spends time on them.
#pragma once

#include <string>
#include <vector>

namespace sinew::cli {

/// Throws hal::InputError if writing `path` would fail, or would overwrite one of `inputs`.
void check_result_file(const std::string& path, const std::vector<std::string>& inputs);

}  // namespace sinew::cli
