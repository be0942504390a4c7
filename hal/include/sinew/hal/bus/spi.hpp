// SPI, through /dev/spidevB.C.
#pragma once

#include <cstdint>
#include <sinew/hal/bus/device_file.hpp>
#include <sinew/hal/bus/worker.hpp>
#include <vector>

namespace sinew::hal {

struct SpiOptions {
  /// 0 to 3: clock polarity times two, plus clock phase.
  std::uint8_t mode = 0;
  std::uint32_t speed_in_hz = 1'000'000;
  std::uint8_t bits_per_word = 8;
};

/// One chip select, with a worker of its own. Any task or thread may use it. Failures throw
/// std::system_error.
class SpiDevice {
 public:
  using Bytes = std::vector<std::uint8_t>;

  explicit SpiDevice(std::string path, const SpiOptions& options = {});

  /// Sends `out` and gives the bytes that arrived meanwhile, with the chip selected throughout. The
  /// kernel takes 4096 bytes at most, unless spidev's `bufsiz` is raised.
  Bytes transfer(Bytes out) { return wait(transferring(std::move(out))); }
  BusCall<Bytes> transferring(Bytes out);

 private:
  DeviceFile file_;
  BusWorker worker_;
};

}  // namespace sinew::hal
