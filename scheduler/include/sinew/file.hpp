// Regular files. What is in the page cache is read at once; all else happens on a helper thread
// while the task waits. A transfer that has begun cannot be withdrawn, so in a select() a file is
// always ready, and a cancellation surfaces at the next wait.
#pragma once

#include <cstdint>
#include <sinew/descriptor.hpp>

namespace sinew {

/// Errors in opening name the path.
class File : public Descriptor {
 public:
  File() noexcept = default;
  /// With open()'s flags.
  File(const std::string& path, int flags, unsigned mode = 0666);

  /// For reading.
  static File open(const std::string& path);
  /// For writing, emptied if it exists.
  static File create(const std::string& path);
  static File append(const std::string& path);

  /// Both leave the position alone. The read is short only at the end of the file. In one that was
  /// opened to append, Linux writes at the end whatever the offset.
  std::size_t read_at(std::uint64_t offset, Buffer buffer) const;
  void write_at(std::uint64_t offset, Bytes bytes) const;

  void seek(std::uint64_t offset) const;
  [[nodiscard]] std::uint64_t size() const;
  /// Waits until what was written is on the disk.
  void sync() const;
};

/// The whole of a file. One that is longer than `limit` is refused with EFBIG.
[[nodiscard]] std::string read_file(const std::string& path, std::size_t limit = 1 << 30);

/// Gives `path` these contents in one step, by renaming: whatever fails, a crash included, it has
/// the old ones or the new. It keeps its permissions. A symbolic link is replaced, not followed.
void replace_file(const std::string& path, Bytes contents);

}  // namespace sinew
