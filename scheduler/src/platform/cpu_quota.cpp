// /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
// where which part of a hierarchy is mounted. A container often sees only the part from its own
// group down.
#include "platform/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <sstream>

namespace sinew::detail {
namespace {

enum class CgroupVersion : std::uint8_t { v1, v2 };

constexpr std::uint64_t kNoQuota = UINT64_MAX;

bool lists_cpu(const std::string& names) {
  return (',' + names + ',').find(",cpu,") != std::string::npos;
}

/// mountinfo writes a space, a tab, a newline or a backslash as a backslash and three octal digits.
std::string unescape_path(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at) {
    path.replace(at, 4, 1, static_cast<char>(std::stoi(path.substr(at + 1, 3), nullptr, 8)));
  }
  return path;
}

/// The process's group in the hierarchy that has the CPU controller.
std::optional<std::string> own_group(const std::string& root, CgroupVersion version) {
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (version == CgroupVersion::v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

/// For no limit, v1 writes -1 and v2 "max".
std::uint64_t quota_of_group(const std::string& folder, CgroupVersion version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == CgroupVersion::v2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<std::uint64_t>((quota - 1) / period + 1) : kNoQuota;
}

/// The tightest quota that can be seen through the mount that this line of mountinfo describes.
std::uint64_t quota_in_mount(const std::string& root, const std::string& line) {
  const std::size_t separator = line.find(" - cgroup");
  if (separator == std::string::npos) return kNoQuota;
  std::string skipped;
  std::string top_group;
  std::string mount_point;
  std::string type;
  std::string options;
  std::istringstream(line) >> skipped >> skipped >> skipped >> top_group >> mount_point;
  std::istringstream(line.substr(separator)) >> skipped >> type >> skipped >> options;
  const CgroupVersion version = type == "cgroup2" ? CgroupVersion::v2 : CgroupVersion::v1;
  if (version == CgroupVersion::v1 && !lists_cpu(options)) return kNoQuota;

  top_group = top_group == "/" ? "" : unescape_path(top_group);
  const std::optional<std::string> group = own_group(root, version);
  if (!group || !(*group + '/').starts_with(top_group + '/') || group->starts_with("/..")) {
    return kNoQuota;
  }
  const std::string top_folder = root + unescape_path(mount_point);
  std::uint64_t tightest = quota_of_group(top_folder, version);
  for (std::string below = group->substr(top_group.size()); below.size() > 1;
       below.erase(below.rfind('/'))) {
    tightest = std::min(tightest, quota_of_group(top_folder + below, version));
  }
  return tightest;
}

}  // namespace

std::optional<std::size_t> cpu_quota(const std::string& root) {
  std::uint64_t tightest = kNoQuota;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    tightest = std::min(tightest, quota_in_mount(root, line));
  }
  if (tightest >= SIZE_MAX) return std::nullopt;
  return static_cast<std::size_t>(tightest);
}

}  // namespace sinew::detail
