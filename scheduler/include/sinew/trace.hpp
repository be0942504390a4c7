// A timeline of tasks, for Perfetto or chrome://tracing. Link sinew::trace.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace sinew {

/// Records from its construction to finish(), in the Trace Event format: what each processor runs,
/// and each task's waits and activities. Times are the tasks' own, virtual ones included. The file
/// of a process that has crashed opens too, though it lacks the last 64 KiB or less.
class Trace {
 public:
  /// Recording stops when the file reaches `limit` bytes, and a last event says so. Throws
  /// std::system_error if the file cannot be created.
  explicit Trace(const std::string& path, std::uint64_t limit = std::uint64_t{1} << 30);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  /// Calls finish(), and prints the error if there is one.
  ~Trace();

  /// Stops recording and closes the file. Returns false if the size limit was reached. Throws
  /// std::system_error if any write has failed.
  bool finish();

 private:
  class Recorder;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace sinew
