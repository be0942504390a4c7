#include "stress/holdings.hpp"

#include <dirent.h>
#include <malloc.h>

#include <cstdio>
#include <memory>
#include <sinew/scheduler.hpp>

#include "stress/ledger.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace sinew::stress {
namespace {

/// The C library and the symboliser keep caches, which level off below these. A
/// leak of a few bytes in each round passes them in a long run; LeakSanitizer and Valgrind find one
/// in a short run.
constexpr std::size_t kHeapSlack = std::size_t{2} << 20;
constexpr std::size_t kMappingSlack = 1000;

std::size_t entries_in(const char* path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path), closedir);
  if (!folder) fail(std::string("cannot read ") + path);
  std::size_t count = 0;
  while (readdir(folder.get()) != nullptr) ++count;  // NOLINT(concurrency-mt-unsafe): not shared
  return count;
}

std::size_t lines_in(const char* path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, "re"), std::fclose);
  if (!file) fail(std::string("cannot read ") + path);
  std::size_t count = 0;
  for (int letter = 0; (letter = std::getc(file.get())) != EOF;) count += letter == '\n' ? 1 : 0;
  return count;
}

bool has_sanitizer() { return __sanitizer_get_current_allocated_bytes != nullptr; }

std::size_t heap_in_use() {
  if (has_sanitizer()) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void require_at_most(std::uint64_t count, std::uint64_t limit, const char* what) {
  if (count <= limit) return;
  fail(std::to_string(count) + " " + what + " are left, and " + std::to_string(limit) + " may be");
}

}  // namespace

Holdings Holdings::measure() {
  trim();
  return {.threads = entries_in("/proc/self/task"),
          .descriptors = entries_in("/proc/self/fd"),
          .mappings = lines_in("/proc/self/maps"),
          .heap_bytes = heap_in_use()};
}

Holdings require_nothing_left(const Holdings& start) {
  Holdings left = Holdings::measure();
  // The kernel lists a thread for a moment after it has been joined. Ten seconds is for ever.
  for (int tries = 0; left.threads > start.threads && tries < 10'000; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    Watchdog::feed();
    left = Holdings::measure();
  }
  require_at_most(Token::alive.get(), 0, "values");
  require_at_most(resources().task_blocks, 0, "task records");
  require_at_most(resources().stacks, 0, "stacks");
  require_at_most(left.threads, start.threads, "entries of /proc/self/task");
  require_at_most(left.descriptors, start.descriptors, "entries of /proc/self/fd");
  // A sanitizer makes mappings of its own for each task.
  if (!has_sanitizer()) require_at_most(left.mappings, start.mappings + kMappingSlack, "mappings");
  require_at_most(left.heap_bytes, start.heap_bytes + kHeapSlack, "bytes of heap");
  return left;
}

}  // namespace sinew::stress
