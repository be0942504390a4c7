// Unpacks the two kinds of archive in which TRIK Studio has saved its projects.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace sinew::hal::sim {

/// Gives the bytes of each member for whose name `is_wanted` returns true. Names have no leading
/// slash. Throws InputError, which names `file`, if the archive is damaged or those members hold
/// more than `limit_in_mib` together.
std::map<std::string, std::string> unpack_project(
    std::string_view bytes, const std::string& file, std::size_t limit_in_mib,
    const std::function<bool(std::string_view name)>& is_wanted);

}  // namespace sinew::hal::sim
