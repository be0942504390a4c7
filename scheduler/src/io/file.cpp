// Regular files. They cannot be polled, so whatever might wait for the disk runs on the blocking
// thread pool.
#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cstdio>
#include <sinew/blocking.hpp>
#include <sinew/file.hpp>

#include "io/transfer.hpp"
#include "runtime/reactor/descriptor_state.hpp"

namespace sinew {
namespace {

using detail::KeepOpen;
using detail::or_cannot;

off64_t checked_offset(std::uint64_t offset) {
  if (offset > INT64_MAX) detail::cannot(EOVERFLOW, "reach offset ", std::to_string(offset));
  return static_cast<off64_t>(offset);
}

/// Makes a file of a new name in `folder`, and sets `path` to that.
File create_temporary(const std::string& folder, unsigned mode, std::string& path) {
  static std::atomic<unsigned> count{0};
  while (true) {
    path = folder + ".sinew-" + std::to_string(getpid()) + '-' + std::to_string(++count);
    try {
      return {path, O_WRONLY | O_CREAT | O_EXCL, mode};
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
    }
  }
}

/// The work of replace_file(): write a temporary file, sync it, and rename it over `path`.
void replace_now(const std::string& path, Bytes contents) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  struct stat64 old{};
  const bool existed = lstat64(detail::c_string(path), &old) == 0 && S_ISREG(old.st_mode);
  const unsigned mode = existed ? old.st_mode & ACCESSPERMS : 0666;

  std::string temporary;
  const File file = create_temporary(folder, mode, temporary);
  try {
    if (existed) or_cannot(fchmod(file.number(), mode), "set permissions");  // despite the umask
    file.write_at(0, contents);
    file.sync();
    file.close();
    or_cannot(std::rename(temporary.c_str(), path.c_str()), "rename");
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  // The file is replaced, so it is too late to fail. Syncing the folder only gets the rename to the
  // disk sooner.
  const detail::UniqueFd listing(open((folder + '.').c_str(), O_RDONLY | O_CLOEXEC));
  if (listing.get() >= 0) fsync(listing.get());
}

}  // namespace

File::File(const std::string& path, int flags, unsigned mode)
    : Descriptor(Descriptor::open(path, flags, mode)) {}

File File::open(const std::string& path) { return {path, O_RDONLY}; }
File File::create(const std::string& path) { return {path, O_WRONLY | O_CREAT | O_TRUNC}; }
File File::append(const std::string& path) { return {path, O_WRONLY | O_CREAT | O_APPEND}; }

std::size_t File::read_at(std::uint64_t offset, Buffer buffer) const {
  detail::begin_wait();
  const KeepOpen keep_open(handle_);
  std::size_t total = 0;
  while (total < buffer.size()) {
    const std::ptrdiff_t count =
        or_cannot(detail::read_from_file(keep_open.number(), buffer.subspan(total),
                                         checked_offset(offset + total)),
                  "read from a file");
    if (count == 0) break;
    total += static_cast<std::size_t>(count);
  }
  return total;
}

void File::write_at(std::uint64_t offset, Bytes bytes) const {
  detail::begin_send();
  detail::write_on_pool([&] {
    const KeepOpen keep_open(handle_);
    for (std::size_t total = 0; total < bytes.size();) {
      total += static_cast<std::size_t>(
          or_cannot(pwrite64(keep_open.number(), bytes.data() + total, bytes.size() - total,
                             checked_offset(offset + total)),
                    "write to a file"));
    }
  });
}

void File::seek(std::uint64_t offset) const {
  or_cannot(lseek64(KeepOpen(handle_).number(), checked_offset(offset), SEEK_SET),
            "seek in a file");
}

std::uint64_t File::size() const {
  struct stat64 status{};
  or_cannot(fstat64(KeepOpen(handle_).number(), &status), "get a file's size");
  return static_cast<std::uint64_t>(status.st_size);
}

void File::sync() const {
  blocking([&] { or_cannot(fsync(KeepOpen(handle_).number()), "sync a file"); });
}

std::string read_file(const std::string& path, std::size_t limit) {
  const File file = File::open(path);
  return detail::read_to_end(file, path, limit, file.size());
}

void replace_file(const std::string& path, Bytes contents) {
  blocking([&] { detail::naming("write ", path, [&] { replace_now(path, contents); }); });
}

}  // namespace sinew
