// The file that a Unix listener made. It is removed with the listener, or the next could not bind.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <string>

#include "platform/unique_fd.hpp"

namespace sinew::detail {

class SocketFile {
 public:
  explicit SocketFile(std::string path) : path_(std::move(path)) { lstat64(path_.c_str(), &made_); }
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile() { remove(); }

  /// Leaves the file to whoever takes the socket over.
  void keep() noexcept { owner_ = 0; }

  /// Removes it only if the path still names the same file, and never from the child of a fork.
  void remove() noexcept {
    const ErrnoKeeper keeper;
    struct stat64 present{};
    if (owner_.exchange(0) == getpid() && lstat64(path_.c_str(), &present) == 0 &&
        present.st_dev == made_.st_dev && present.st_ino == made_.st_ino) {
      unlink(path_.c_str());
    }
  }

 private:
  std::string path_;
  struct stat64 made_{};
  std::atomic<pid_t> owner_{getpid()};
};

}  // namespace sinew::detail
