// The limit that control groups put on the process's CPU time.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace sinew::detail {

/// The tightest quota of the process's group and its visible ancestors, in cgroup v1 or v2, rounded
/// up to whole cores. Nothing if there is none. `root` goes before every path that is read.
[[nodiscard]] std::optional<std::size_t> cpu_quota(const std::string& root = "");

}  // namespace sinew::detail
