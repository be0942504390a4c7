// I2C and SMBus, through /dev/i2c-N.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/hal/bus/device_file.hpp>
#include <sinew/hal/bus/worker.hpp>
#include <vector>

namespace sinew::hal {

/// Open a bus once and share it, so that its devices share one queue.
class I2cBus {
 public:
  /// Throws std::system_error if it cannot be opened.
  explicit I2cBus(std::string path);

  [[nodiscard]] BusWorker& worker() noexcept { return worker_; }

 private:
  friend class I2cLink;

  DeviceFile file_;
  /// The address that the file is set to. Only the worker uses it.
  std::optional<int> selected_;
  BusWorker worker_;
};

/// The transactions themselves, which block. They may be made only on the bus's worker: inside
/// I2cDevice::calling(), or a job. They throw std::system_error, also for a short answer.
class I2cLink {
 public:
  /// The longest SMBus block.
  static constexpr std::size_t kMaxBlock = 32;
  /// The longest message that the kernel takes.
  static constexpr std::size_t kMaxMessage = 8192;

  /// Throws UsageError unless `address` has 7 bits.
  I2cLink(I2cBus& bus, int address);

  [[nodiscard]] std::uint8_t read_byte(std::uint8_t command) const;
  void write_byte(std::uint8_t command, std::uint8_t value) const;
  /// Words travel low byte first.
  [[nodiscard]] std::uint16_t read_word(std::uint8_t command) const;
  void write_word(std::uint8_t command, std::uint16_t value) const;
  /// Blocks carry no count byte. Past kMaxBlock these throw UsageError.
  [[nodiscard]] std::vector<std::uint8_t> read_block(std::uint8_t command, std::size_t size) const;
  void write_block(std::uint8_t command, const std::vector<std::uint8_t>& bytes) const;
  /// Plain I2C: writes `out`, then reads `size` bytes with no stop between. Either may be empty.
  /// Past kMaxMessage it throws UsageError.
  std::vector<std::uint8_t> transfer(std::vector<std::uint8_t> out, std::size_t size) const;

  [[nodiscard]] BusWorker& worker() const noexcept { return bus_->worker(); }

 private:
  [[nodiscard]] int select() const;
  int check(int result, const char* what, std::optional<std::uint8_t> command = {}) const;

  I2cBus* bus_;
  int address_;
};

/// One address on a bus, which must outlive it. Each call is one of I2cLink's, made on the worker:
/// see BusWorker::Calling. Any task or thread may use it.
class I2cDevice {
 public:
  using Bytes = std::vector<std::uint8_t>;

  I2cDevice(I2cBus& bus, int address) : link_(bus, address) {}

  /// Calls `fn(link, args...)`, with no other transaction of this process in between.
  template <class Fn, class... Args>
  auto calling(Fn fn, const Args&... args) const {
    return link_.worker().calling([=, link = link_] { return std::invoke(fn, link, args...); });
  }

  BusCall<std::uint8_t> reading_byte(std::uint8_t command) const {
    return calling(&I2cLink::read_byte, command);
  }
  BusCall<void> writing_byte(std::uint8_t command, std::uint8_t value) const {
    return calling(&I2cLink::write_byte, command, value);
  }
  BusCall<std::uint16_t> reading_word(std::uint8_t command) const {
    return calling(&I2cLink::read_word, command);
  }
  BusCall<void> writing_word(std::uint8_t command, std::uint16_t value) const {
    return calling(&I2cLink::write_word, command, value);
  }
  BusCall<Bytes> reading_block(std::uint8_t command, std::size_t size) const {
    return calling(&I2cLink::read_block, command, size);
  }
  BusCall<void> writing_block(std::uint8_t command, const Bytes& bytes) const {
    return calling(&I2cLink::write_block, command, bytes);
  }
  BusCall<Bytes> transferring(const Bytes& out, std::size_t size) const {
    return calling(&I2cLink::transfer, out, size);
  }

  std::uint8_t read_byte(std::uint8_t command) const { return wait(reading_byte(command)); }
  void write_byte(std::uint8_t command, std::uint8_t value) const {
    wait(writing_byte(command, value));
  }
  std::uint16_t read_word(std::uint8_t command) const { return wait(reading_word(command)); }
  void write_word(std::uint8_t command, std::uint16_t value) const {
    wait(writing_word(command, value));
  }
  Bytes read_block(std::uint8_t command, std::size_t size) const {
    return wait(reading_block(command, size));
  }
  void write_block(std::uint8_t command, const Bytes& bytes) const {
    wait(writing_block(command, bytes));
  }
  Bytes transfer(const Bytes& out, std::size_t size) const { return wait(transferring(out, size)); }

 private:
  I2cLink link_;
};

}  // namespace sinew::hal
