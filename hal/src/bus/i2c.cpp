// The I2C transactions: SMBus ones through libi2c, and plain transfers through the I2C_RDWR ioctl.
#include <fcntl.h>
#include <linux/i2c-dev.h>
#include <sinew/errno.h>
#include <sys/ioctl.h>

extern "C" {
#include <i2c/smbus.h>
}

#include <array>
#include <cstdio>
#include <sinew/errors.hpp>
#include <sinew/hal/bus/i2c.hpp>

namespace sinew::hal {
namespace {

constexpr int kLastAddress = 0x7F;

std::string hex(int byte) {
  std::array<char, sizeof "0x00"> text{};
  std::snprintf(text.data(), text.size(), "0x%02x", static_cast<std::uint8_t>(byte));
  return text.data();
}

std::uint8_t block_size(std::size_t size) {
  if (size > I2cLink::kMaxBlock) throw UsageError("an SMBus block holds 32 bytes at most");
  return static_cast<std::uint8_t>(size);
}

}  // namespace

I2cBus::I2cBus(std::string path) : file_(std::move(path), O_RDWR) {}

I2cLink::I2cLink(I2cBus& bus, int address) : bus_(&bus), address_(address) {
  if (address < 0 || address > kLastAddress) throw UsageError("an I2C address is 0 to 0x7f");
}

std::uint8_t I2cLink::read_byte(std::uint8_t command) const {
  return static_cast<std::uint8_t>(
      check(i2c_smbus_read_byte_data(select(), command), "cannot read", command));
}

void I2cLink::write_byte(std::uint8_t command, std::uint8_t value) const {
  check(i2c_smbus_write_byte_data(select(), command, value), "cannot write", command);
}

std::uint16_t I2cLink::read_word(std::uint8_t command) const {
  return static_cast<std::uint16_t>(
      check(i2c_smbus_read_word_data(select(), command), "cannot read", command));
}

void I2cLink::write_word(std::uint8_t command, std::uint16_t value) const {
  check(i2c_smbus_write_word_data(select(), command, value), "cannot write", command);
}

std::vector<std::uint8_t> I2cLink::read_block(std::uint8_t command, std::size_t size) const {
  std::vector<std::uint8_t> bytes(kMaxBlock);
  const int got =
      check(i2c_smbus_read_i2c_block_data(select(), command, block_size(size), bytes.data()),
            "cannot read", command);
  if (std::cmp_less(got, size)) check(-EIO, "a short answer to", command);
  bytes.resize(size);
  return bytes;
}

void I2cLink::write_block(std::uint8_t command, const std::vector<std::uint8_t>& bytes) const {
  check(i2c_smbus_write_i2c_block_data(select(), command, block_size(bytes.size()), bytes.data()),
        "cannot write", command);
}

std::vector<std::uint8_t> I2cLink::transfer(std::vector<std::uint8_t> out, std::size_t size) const {
  if (std::max(out.size(), size) > kMaxMessage) {
    throw UsageError("an I2C message holds 8192 bytes at most");
  }
  std::vector<std::uint8_t> in(size);
  std::array<i2c_msg, 2> messages{};
  i2c_rdwr_ioctl_data transaction{.msgs = messages.data(), .nmsgs = 0};
  const auto add = [&](std::vector<std::uint8_t>& bytes, std::uint16_t flags) {
    messages[transaction.nmsgs++] = {.addr = static_cast<std::uint16_t>(address_),
                                     .flags = flags,
                                     .len = static_cast<std::uint16_t>(bytes.size()),
                                     .buf = bytes.data()};
  };
  if (!out.empty() || in.empty()) add(out, 0);
  if (!in.empty()) add(in, I2C_M_RD);

  const int done = ioctl(bus_->file_.get(), I2C_RDWR, &transaction);
  if (done < 0) check(-errno, "a transfer failed");
  if (std::cmp_less(done, transaction.nmsgs)) check(-EIO, "a transfer was cut short");
  return in;
}

int I2cLink::select() const {
  const int descriptor = bus_->file_.get();
  if (bus_->selected_ != address_) {
    if (ioctl(descriptor, I2C_SLAVE, static_cast<unsigned long>(address_)) < 0) {
      check(-errno, "cannot select it");
    }
    bus_->selected_ = address_;
  }
  return descriptor;
}

/// libi2c returns errors as negated numbers.
int I2cLink::check(int result, const char* what, std::optional<std::uint8_t> command) const {
  if (result >= 0) return result;
  bus_->file_.fail(
      "device " + hex(address_) + ": " + what + (command ? " command " + hex(*command) : ""),
      -result);
}

}  // namespace sinew::hal
