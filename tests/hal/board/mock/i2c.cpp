#include "mock/i2c.hpp"

#include <linux/i2c-dev.h>
#include <linux/i2c.h>

#include <algorithm>
#include <climits>

namespace sinew::test {
namespace {

std::string hex(unsigned long byte) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  return {kDigits[byte / 16 % 16], kDigits[byte % 16]};
}

std::string hex(std::span<const std::uint8_t> bytes) {
  std::string text;
  for (const std::uint8_t byte : bytes) text += ' ' + hex(byte);
  return text;
}

}  // namespace

MockI2c::MockI2c(Testbed& bed, const std::string& path) {
  attachment_ = bed.attach(path, {.ioctl = [this](Request& request) { serve(request); }});
}

void MockI2c::set(std::uint8_t command, std::uint32_t value, std::size_t size) {
  const std::lock_guard lock(mutex_);
  registers_[command].resize(size);
  for (std::uint8_t& byte : registers_[command]) {
    byte = static_cast<std::uint8_t>(std::exchange(value, value >> 8));
  }
}

void MockI2c::fail_with(int error) { fail_next(error != 0 ? INT_MAX : 0, error); }

void MockI2c::fail_next(int count, int error) {
  const std::lock_guard lock(mutex_);
  errors_left_ = count;
  error_ = error;
}

void MockI2c::hold() {
  const std::lock_guard lock(mutex_);
  holding_ = true;
}

void MockI2c::await_held() {
  eventually([this] {
    const std::lock_guard lock(mutex_);
    return !held_.empty();
  });
}

void MockI2c::release() {
  const std::lock_guard lock(mutex_);
  holding_ = false;
  for (auto& [request, result] : std::exchange(held_, {})) request.answer(result);
}

MockI2c::Log MockI2c::take_log() {
  const std::lock_guard lock(mutex_);
  return std::exchange(log_, {});
}

std::optional<int> MockI2c::written(std::uint8_t command) const {
  const std::lock_guard lock(mutex_);
  const auto found = written_.find(command);
  return found != written_.end() ? std::optional(found->second) : std::nullopt;
}

void MockI2c::await_written(std::uint8_t command, int value) const {
  eventually([&] { return written(command) == value; });
}

void MockI2c::serve(Request& request) {
  const std::lock_guard lock(mutex_);
  if (request.number() == I2C_SLAVE) {
    addresses_[request.opener()] = request.value();
    return request.answer();
  }
  if (request.number() != I2C_SMBUS && request.number() != I2C_RDWR) return request.refuse(ENOTTY);
  if (errors_left_ > 0) {
    --errors_left_;
    return request.refuse(error_);
  }
  long result = 0;
  log_.push_back(request.number() == I2C_SMBUS ? smbus(request) : plain(request, result));
  if (holding_) {
    held_.emplace_back(request, result);
  } else {
    request.answer(result);
  }
}

std::string MockI2c::smbus(Request& request) {
  auto& call = request.argument<i2c_smbus_ioctl_data>();
  const std::span data = request.follow(&call.data, sizeof(i2c_smbus_data));
  const bool is_block = call.size != I2C_SMBUS_BYTE_DATA && call.size != I2C_SMBUS_WORD_DATA;
  const std::span payload =
      is_block ? data.subspan(1, data[0]) : data.first(call.size == I2C_SMBUS_BYTE_DATA ? 1 : 2);
  const std::string start = hex(addresses_[request.opener()]) + " w " + hex(call.command);
  if (call.read_write == I2C_SMBUS_WRITE) {
    if (payload.size() == 1) written_[call.command] = (payload[0] ^ 0x80) - 0x80;
    return start + hex(payload);
  }
  const std::vector<std::uint8_t> answer = answer_to(call.command, payload.size());
  std::ranges::copy(answer, payload.begin());
  if (is_block) data[0] = static_cast<std::uint8_t>(answer.size());
  return start + " r " + std::to_string(payload.size());
}

std::string MockI2c::plain(Request& request, long& result) {
  auto& call = request.argument<i2c_rdwr_ioctl_data>();
  std::string line;
  std::uint8_t command = 0;  // the last byte written
  for (i2c_msg& message : request.follow<i2c_msg>(&call.msgs, call.nmsgs)) {
    if (line.empty()) line = hex(message.addr);
    const std::span bytes = request.follow(&message.buf, message.len);
    if ((message.flags & I2C_M_RD) != 0) {
      std::ranges::copy(answer_to(command, bytes.size()), bytes.begin());
      line += " r " + std::to_string(bytes.size());
    } else {
      command = bytes.back();
      line += " w" + hex(bytes);
    }
  }
  result = static_cast<long>(call.nmsgs);
  return line;
}

std::vector<std::uint8_t> MockI2c::answer_to(std::uint8_t command, std::size_t size) const {
  const auto found = registers_.find(command);
  std::vector<std::uint8_t> bytes =
      found != registers_.end() ? found->second : std::vector<std::uint8_t>(size);
  if (bytes.size() > size) bytes.resize(size);
  return bytes;
}

}  // namespace sinew::test
