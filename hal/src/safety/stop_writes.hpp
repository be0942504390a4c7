// The writes with which the guardian's process stops the motors. Their files are opened and their
// memory is allocated in advance, since the guarded program may well die because the system is out
// of memory.
#pragma once

#include <fcntl.h>
#include <linux/i2c-dev.h>
#include <sys/ioctl.h>
#include <unistd.h>

extern "C" {
#include <i2c/smbus.h>
}

#include <cerrno>
#include <cstdio>
#include <span>

#include "safety/protocol.hpp"

namespace sinew::hal::safety {

class StopWrites {
 public:
  /// Opens the write's file, and keeps it for perform(). Returns 0 or an errno.
  int add(const StopWrite& request) {
    if (count_ == entries_.size()) return ENOSPC;
    const bool is_attribute = request.address == StopWrite::kAttribute;
    const int file = open(request.path.data(), is_attribute ? O_WRONLY : O_RDWR);
    if (file < 0) return errno;
    if (!is_attribute && ioctl(file, I2C_SLAVE, static_cast<unsigned long>(request.address)) != 0) {
      const int error = errno;
      close(file);
      return error;
    }
    entries_[count_++] = {request, file};
    return 0;
  }

  /// Makes every write, and retries those that fail for up to a second. Returns whether all
  /// succeeded.
  bool perform() {
    for (int round = 0; round < kRounds; ++round) {
      bool done = true;
      for (OpenWrite& entry : all()) {
        if (round == 0 || entry.error != 0) entry.error = entry.write();
        done = done && entry.error == 0;
      }
      if (done) return true;
      usleep(kPauseInMicroseconds);
    }
    return false;
  }

  void report_failures() {
    for (const OpenWrite& entry : all()) {
      errno = entry.error;
      if (errno == 0) continue;
      std::fprintf(stderr, "sinew: a motor may still be running: %s: %m\n",
                   entry.request.path.data());
    }
  }

 private:
  /// The retries take a second in all: enough for a bus to recover from a glitch, and too short to
  /// hold up a restart.
  static constexpr int kRounds = 100;
  static constexpr useconds_t kPauseInMicroseconds = 10'000;

  struct OpenWrite {
    StopWrite request;
    int file = 0;
    int error = 0;  // of the latest try

    /// Returns 0 or an errno.
    [[nodiscard]] int write() const {
      if (request.address != StopWrite::kAttribute) {
        return -i2c_smbus_write_byte_data(file, static_cast<std::uint8_t>(request.command),
                                          static_cast<std::uint8_t>(request.value));
      }
      std::array<char, 24> text{};
      const int size =
          std::snprintf(text.data(), text.size(), "%lld", static_cast<long long>(request.value));
      return pwrite(file, text.data(), static_cast<std::size_t>(size), 0) < 0 ? errno : 0;
    }
  };

  std::span<OpenWrite> all() { return std::span(entries_).first(count_); }

  std::array<OpenWrite, kMostWrites> entries_{};
  std::size_t count_ = 0;
};

}  // namespace sinew::hal::safety
