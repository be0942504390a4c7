#include <sys/stat.h>

#include <csignal>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

TASK_TEST(File, IsWrittenAppendedToAndReadFromTheCacheOrTheDisk) {
  const Folder folder;
  const std::string path = folder / "файл";
  const std::string text = pattern(300'000);
  File::create(path).write(text);
  const File appending = File::append(path);
  appending.write("\nend");
  appending.sync();

  const File file = File::open(path);
  EXPECT_EQ(file.size(), text.size() + 4);
  EXPECT_TRUE(all_from(file) == text + "\nend");
  posix_fadvise(file.number(), 0, 0, POSIX_FADV_DONTNEED);
  file.seek(0);
  BufferedReader reader(file, 1 << 20);
  EXPECT_TRUE(reader.read_line() == text);
  EXPECT_EQ(reader.read_line(), "end");
}

TASK_TEST(File, ReadsAndWritesAtOffsetsBeyondFourGigabytes) {
  constexpr std::uint64_t kFar = 5ULL << 30;
  const Folder folder;
  const File file(folder / "sparse", O_RDWR | O_CREAT);
  file.write_at(kFar, "far");
  file.write("near");
  std::array<char, 8> buffer{};
  EXPECT_EQ(file.read_at(kFar, buffer), 3U);
  EXPECT_STREQ(buffer.data(), "far");
  EXPECT_EQ(file.read_at(0, buffer), 8U);
  EXPECT_STREQ(buffer.data(), "near");
  EXPECT_EQ(code_of([&] { file.read_at(UINT64_MAX, buffer); }), EOVERFLOW);
}

TASK_TEST(File, TakesWritesFromManyTasksAndCanBeClosedAmongThem) {
  const Folder folder;
  const File file = File::append(folder / "log");
  std::atomic<std::size_t> written{0};
  in_tasks(8, [&](int i) {
    const int code = code_of([&] {
      for (int round = 0; i > 0 || round < 20; ++round) written += file.write("line\n");
      file.close();
    });
    EXPECT_EQ(code, i == 0 ? 0 : EBADF);
  });
  EXPECT_EQ(read_file(folder / "log").size(), written);
}

TASK_TEST(File, ErrorsNameThePathAndTheCause) {
  const Folder folder;
  EXPECT_CONTAINS(error_of([&] { File::open(folder / "none"); }), "none: No such file");
  EXPECT_CONTAINS(error_of([&] { return read_file(folder / "."); }), ".: Is a directory");
  EXPECT_CONTAINS(error_of([&] { replace_file(folder / "a/b", ""); }), "a/b: No such file");
  EXPECT_EQ(code_of([] { File::create("/dev/full").write("x"); }), ENOSPC);
}

TASK_TEST(File, IsReadWholeUpToALimit) {
  const Folder folder;
  replace_file(folder / "f", "12345");
  EXPECT_EQ(read_file(folder / "f", 5), "12345");
  EXPECT_CONTAINS(error_of([&] { return read_file(folder / "f", 4); }), "f: File too large");
  EXPECT_CONTAINS(error_of([] { return read_file("/dev/zero", 100'000); }), "File too large");
  EXPECT_CONTAINS(read_file("/proc/self/status"), "Threads:");
}

PLAIN_TEST(File, ReplacingKeepsThePermissionsAndAFailureKeepsTheContents) {
  const Folder folder;
  const std::string path = folder / "f";
  replace_file(path, "old");
  ASSERT_EQ(chmod(path.c_str(), 0706), 0);
  replace_file(path, "new");
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0706});

  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{.rlim_cur = 10, .rlim_max = before.rlim_max};
  const SignalSet quiet{SIGXFSZ};
  setrlimit(RLIMIT_FSIZE, &tiny);
  const int code = code_of([&] { replace_file(path, pattern(100)); });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(code, EFBIG);
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(entries_in(folder / ""), 1);
}

}  // namespace
}  // namespace sinew::test
