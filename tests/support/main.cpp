#include <gtest/gtest.h>
#include <sys/resource.h>

int main(int argc, char** argv) {
  const rlimit no_core_files{0, 0};  // some children crash on purpose
  setrlimit(RLIMIT_CORE, &no_core_files);
  testing::GTEST_FLAG(death_test_style) = "threadsafe";  // a fresh process, not a fork of this one
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
