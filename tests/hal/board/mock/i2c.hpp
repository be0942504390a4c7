// An I2C adapter whose devices answer with set bytes, and which records what crosses it.
#pragma once

#include <mutex>
#include <vector>

#include "mock/testbed.hpp"

namespace sinew::test {

/// Any thread may call any function. Bytes are written as on the wire, in hexadecimal.
class MockI2c {
 public:
  using Log = std::vector<std::string>;

  MockI2c(Testbed& bed, const std::string& path);

  /// What reads of a command give, low byte first; zeros by default. A block that is shorter than
  /// the one asked for is a short read.
  void set(std::uint8_t command, std::uint32_t value, std::size_t size = 4);
  /// Fails every transaction with this errno, or none for 0.
  void fail_with(int error);
  /// Fails only this many more.
  void fail_next(int count, int error);

  /// Keeps transactions from finishing until release(), like a device that stretches the clock.
  void hold();
  void await_held();
  void release();

  /// The transactions that succeeded since the last call, by any process: "48 w 14 9c" is a write
  /// of command 0x14 and one byte to address 0x48, and "48 w 25 r 2" reads two bytes.
  Log take_log();
  /// The last byte that was written to a command, as a signed number.
  [[nodiscard]] std::optional<int> written(std::uint8_t command) const;
  void await_written(std::uint8_t command, int value) const;

 private:
  void serve(Request& request);
  std::string smbus(Request& request);
  std::string plain(Request& request, long& result);
  std::vector<std::uint8_t> answer_to(std::uint8_t command, std::size_t size) const;

  mutable std::mutex mutex_;
  std::map<const void*, unsigned long> addresses_;  // that each opener has selected
  std::map<std::uint8_t, std::vector<std::uint8_t>> registers_;
  std::map<std::uint8_t, int> written_;
  Log log_;
  int error_ = 0;
  int errors_left_ = 0;
  bool holding_ = false;
  std::vector<std::pair<Request, long>> held_;
  Attachment attachment_;
};

}  // namespace sinew::test
