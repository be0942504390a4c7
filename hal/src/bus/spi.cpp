// Full-duplex SPI transfers, through spidev's ioctls.
#include <fcntl.h>
#include <linux/spi/spidev.h>

#include <sinew/errors.hpp>
#include <sinew/hal/bus/spi.hpp>

namespace sinew::hal {

SpiDevice::SpiDevice(std::string path, const SpiOptions& options) : file_(std::move(path), O_RDWR) {
  if (options.mode > SPI_MODE_3) throw UsageError("an SPI mode is 0 to 3");
  worker_.call([this, wanted = options]() mutable {
    file_.control(SPI_IOC_WR_MODE, &wanted.mode, "cannot set the mode");
    file_.control(SPI_IOC_WR_BITS_PER_WORD, &wanted.bits_per_word, "cannot set the word size");
    file_.control(SPI_IOC_WR_MAX_SPEED_HZ, &wanted.speed_in_hz, "cannot set the speed");
  });
}

BusCall<SpiDevice::Bytes> SpiDevice::transferring(Bytes out) {
  return worker_.calling([this, out = std::move(out)] {
    Bytes in(out.size());
    spi_ioc_transfer message{};
    message.tx_buf = reinterpret_cast<std::uintptr_t>(out.data());
    message.rx_buf = reinterpret_cast<std::uintptr_t>(in.data());
    message.len = static_cast<std::uint32_t>(out.size());
    const int moved = file_.control(SPI_IOC_MESSAGE(1), &message, "a transfer failed");
    if (std::cmp_less(moved, out.size())) file_.fail("a transfer was cut short", EIO);
    return in;
  });
}

}  // namespace sinew::hal
