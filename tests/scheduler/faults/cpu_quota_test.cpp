// Control groups' quotas, read from imitations of /proc and /sys.
#include "platform/cpu_quota.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

/// 0 for none.
std::size_t quota_with(const std::string& mounts, const std::string& groups,
                       std::map<std::string, std::string> files) {
  const std::string root = testing::TempDir() + "sinew-cgroup-" + std::to_string(getpid());
  const Finally remove([&] { std::filesystem::remove_all(root); });
  files["/proc/self/mountinfo"] = "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n" + mounts;
  files["/proc/self/cgroup"] = groups;
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text << '\n';
  }
  return detail::cpu_quota(root).value_or(0);
}

PLAIN_TEST(CpuQuota, IsTheTightestOfAllAncestorsRoundedUp) {
  const auto nested = [](const char* top, const char* middle, const char* own) {
    return quota_with("30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw", "0::/a.slice/b:c d",
                      {{"/cg/cpu.max", top},
                       {"/cg/a.slice/cpu.max", middle},
                       {"/cg/a.slice/b:c d/cpu.max", own},
                       {"/cg/a.slice/sibling/cpu.max", "1000 100000"}});
  };
  EXPECT_EQ(nested("max 100000", "max 100000", "max 100000"), 0U);
  EXPECT_EQ(nested("max 100000", "max 100000", "250000 100000"), 3U);
  EXPECT_EQ(nested("max 100000", "100000 50000", "800000 100000"), 2U);
  EXPECT_EQ(nested("5000 100000", "", "800000 0"), 1U);
}

PLAIN_TEST(CpuQuota, IsFoundInVersionOneAndInAContainersPartOfTheTree) {
  const auto seen_from = [](const std::string& group) {
    return quota_with(
        "31 22 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 22 0:28 /docker/x\\134y /c\\040g rw - cgroup cgroup rw,cpu,cpuacct\n"
        "33 22 0:29 / /unified rw - cgroup2 cgroup2 rw",
        "5:cpuset:/\n4:cpu,cpuacct:" + group + "\n0::/",
        {{"/cpuset/cpu.cfs_quota_us", "1"},
         {"/cpuset/cpu.cfs_period_us", "1"},
         {"/c g/cpu.cfs_quota_us", "400000"},
         {"/c g/cpu.cfs_period_us", "100000"},
         {"/c g/job/cpu.cfs_quota_us", "200000"},
         {"/c g/job/cpu.cfs_period_us", "100000"},
         {"/c g/job/step/cpu.cfs_quota_us", "-1"},
         {"/c g/job/step/cpu.cfs_period_us", "100000"}});
  };
  EXPECT_EQ(seen_from("/docker/x\\y"), 4U);
  EXPECT_EQ(seen_from("/docker/x\\y/job/step"), 2U);
  EXPECT_EQ(seen_from("/docker/x\\yz"), 0U);
}

PLAIN_TEST(CpuQuota, IsNoneWhereNothingCanBeRead) {
  EXPECT_EQ(detail::cpu_quota("/dev/null"), std::nullopt);
  EXPECT_EQ(quota_with("30 22 0:26 / /cg rw - cgroup2 cgroup2 rw", "0::/../outside",
                       {{"/cg/cpu.max", "1 1"}}),
            0U);
}

}  // namespace
}  // namespace sinew::test
