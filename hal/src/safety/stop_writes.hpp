// The writes of the guardian's process. It opens and allocates all that they need beforehand, since
// the program that it guards may well end for lack of memory.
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

class Duties {
 public:
  /// Returns 0 or an errno.
  int add(const Order& order) {
    if (count_ == room_.size()) return ENOSPC;
    const bool is_attribute = order.address == Order::kAttribute;
    const int file = open(order.path.data(), is_attribute ? O_WRONLY : O_RDWR);
    if (file < 0) return errno;
    if (!is_attribute && ioctl(file, I2C_SLAVE, static_cast<unsigned long>(order.address)) != 0) {
      const int error = errno;
      close(file);
      return error;
    }
    room_[count_++] = {order, file};
    return 0;
  }

  /// Makes every write, and repeats those that fail for a while. Gives whether all were made.
  bool perform() {
    for (int round = 0; round < kRounds; ++round) {
      bool done = true;
      for (Duty& duty : all()) {
        if (round == 0 || duty.error != 0) duty.error = duty.write();
        done = done && duty.error == 0;
      }
      if (done) return true;
      usleep(kPauseInMicroseconds);
    }
    return false;
  }

  void report_failures() {
    for (const Duty& duty : all()) {
      errno = duty.error;
      if (errno == 0) continue;
      std::fprintf(stderr, "sinew: a motor may still be running: %s: %m\n", duty.order.path.data());
    }
  }

 private:
  /// A second in all: enough for a bus to recover from a glitch, and short of holding up a restart.
  static constexpr int kRounds = 100;
  static constexpr useconds_t kPauseInMicroseconds = 10'000;

  struct Duty {
    Order order;
    int file = 0;
    int error = 0;  // of the latest try

    /// Returns 0 or an errno.
    [[nodiscard]] int write() const {
      if (order.address != Order::kAttribute) {
        return -i2c_smbus_write_byte_data(file, static_cast<std::uint8_t>(order.command),
                                          static_cast<std::uint8_t>(order.value));
      }
      std::array<char, 24> text{};
      const int size =
          std::snprintf(text.data(), text.size(), "%lld", static_cast<long long>(order.value));
      return pwrite(file, text.data(), static_cast<std::size_t>(size), 0) < 0 ? errno : 0;
    }
  };

  std::span<Duty> all() { return std::span(room_).first(count_); }

  std::array<Duty, kMostOrders> room_{};
  std::size_t count_ = 0;
};

}  // namespace sinew::hal::safety
