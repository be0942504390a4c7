// Sinew looks for a deadlock only when the process has no thread but its own, and counts them by
// the links of /proc/self/task. qemu-user keeps a thread there for itself, which this hides.
#include <fcntl.h>
#include <sys/stat.h>

#include <string_view>

int stat(const char* path, struct stat* status) noexcept {
  const int result = fstatat(AT_FDCWD, path, status, 0);
  if (result == 0 && std::string_view(path) == "/proc/self/task") --status->st_nlink;
  return result;
}
