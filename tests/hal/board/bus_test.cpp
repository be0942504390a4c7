// The buses that any board has.
#include <fcntl.h>
#include <linux/gpio.h>
#include <linux/spi/spidev.h>

#include <sinew/coro/features.hpp>
#include <sinew/hal/bus/evdev.hpp>
#include <sinew/hal/bus/fifo.hpp>
#include <sinew/hal/bus/gpio.hpp>
#include <sinew/hal/bus/iio.hpp>
#include <sinew/hal/bus/serial.hpp>
#include <sinew/hal/bus/spi.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

template <class Fn>
std::string system_error_of(Fn fn) {
  return error_of<std::system_error>(fn);
}

template <class Stream>
std::string read_text(Stream& stream) {
  std::array<char, 64> bytes{};
  return {bytes.data(), stream.read(bytes)};
}

PLAIN_TEST(I2c, PutsEachKindOfTransactionOnTheWire) {
  Testbed bed;
  MockI2c mock(bed, "/dev/i2c-1");
  mock.set(0x0F, 0x04030201);
  hal::I2cBus bus("/dev/i2c-1");
  const hal::I2cDevice first(bus, 0x1D);
  const hal::I2cDevice second(bus, 0x50);
  EXPECT_EQ(first.read_byte(0x0F), 1);
  EXPECT_EQ(second.read_word(0x0F), 0x0201);
  EXPECT_EQ(first.read_block(0x0F, 3), (Bytes{1, 2, 3}));
  first.write_byte(1, 0xFE);
  first.write_word(2, 0xABCD);
  first.write_block(3, {4, 5, 6});
  EXPECT_EQ(second.transfer({0x01, 0x0F}, 4), (Bytes{1, 2, 3, 4}));
  second.transfer({9}, 0);
  wait(first.calling([](const hal::I2cLink& link) { link.write_byte(7, link.read_byte(0x0F)); }));
  EXPECT_EQ(mock.take_log(),
            (Log{"1d w 0f r 1", "50 w 0f r 2", "1d w 0f r 3", "1d w 01 fe", "1d w 02 cd ab",
                 "1d w 03 04 05 06", "50 w 01 0f r 4", "50 w 09", "1d w 0f r 1", "1d w 07 01"}));

  EXPECT_THROW(first.read_block(0, 33), UsageError);
  EXPECT_THROW(hal::I2cDevice(bus, 0x80), UsageError);
  mock.fail_with(ENXIO);
  EXPECT_EQ(system_error_of([&] { return second.transfer({1}, 1); }),
            "/dev/i2c-1: device 0x50: a transfer failed: No such device or address");
}

PLAIN_TEST(Spi, ConfiguresTheDeviceAndExchangesBytes) {
  Testbed bed;
  std::atomic<int> mode = 0;
  std::atomic<std::uint32_t> speed = 0;
  const auto reverse_three_bytes = [&](Request& request) {
    if (request.number() == SPI_IOC_WR_MODE) mode = request.argument<std::uint8_t>();
    if (request.number() == SPI_IOC_WR_MAX_SPEED_HZ) speed = request.argument<std::uint32_t>();
    if (request.number() != SPI_IOC_MESSAGE(1)) return request.answer();
    auto& message = request.argument<spi_ioc_transfer>();
    const std::span out = request.follow(&message.tx_buf, message.len);
    std::ranges::reverse_copy(out, request.follow(&message.rx_buf, message.len).begin());
    request.answer(std::min<long>(message.len, 3));
  };
  const Attachment driver = bed.attach("/dev/spidev0.1", {reverse_three_bytes});
  hal::SpiDevice device("/dev/spidev0.1", {.mode = 3, .speed_in_hz = 500'000});
  EXPECT_EQ(mode, 3);
  EXPECT_EQ(speed, 500'000U);
  EXPECT_EQ(device.transfer({1, 2, 3}), (Bytes{3, 2, 1}));
  EXPECT_CONTAINS(system_error_of([&] { return device.transfer(Bytes(4)); }), "cut short");
}

TASK_TEST(Serial, PassesEveryByteBothWaysUntilItIsUnplugged) {
  const Testbed bed;
  hal::DeviceFile far_end = bed.add_terminal("/dev/ttyMOCK");
  hal::SerialPort port("/dev/ttyMOCK", {.baud = 230'400, .stop_bits = 2});
  const termios settings = settings_of(far_end);
  EXPECT_EQ(cfgetispeed(&settings), B230400);
  EXPECT_NE(settings.c_cflag & CSTOPB, 0U);

  const std::string awkward("\r\n\x03\x11\x13\x7F\xFF\0", 8);
  EXPECT_EQ(with_timeout(1ms, [&] { return read_text(port); }), std::nullopt);
  send(far_end, awkward);
  std::string text;
  while (text.size() < awkward.size()) text += read_text(port);
  EXPECT_EQ(text, awkward);
  port.write("!" + awkward);
  EXPECT_EQ(receive(far_end, 9), "!" + awkward);

  unplug(far_end);
  EXPECT_THROW(port.write("x"), std::system_error);
}

PLAIN_TEST(Serial, RefusesAnOddSpeedAndAFileThatIsNoTerminal) {
  const Testbed bed;
  bed.write("/sys/plain", "");
  EXPECT_THROW(hal::SerialPort("/sys/plain", {.baud = 1234}), UsageError);
  EXPECT_CONTAINS(system_error_of([] { return hal::SerialPort("/sys/plain"); }),
                  "/sys/plain: cannot use it as a serial port");
}

TASK_TEST(Fifo, NeitherBlocksOnOpeningNorEndsWithAWriter) {
  const Testbed bed;
  const std::string path = bed.add_pipe("/run/pipe").path();
  hal::Fifo fifo(path);
  send({path, O_WRONLY}, "one");
  EXPECT_EQ(read_text(fifo), "one");
  EXPECT_EQ(with_timeout(1ms, [&] { return read_text(fifo); }), std::nullopt);
  bed.write("/run/plain", "");
  EXPECT_THROW(hal::Fifo(bed.real("/run/plain")), std::system_error);
}

TASK_TEST(Evdev, GivesEventsInOrderAndLosesNoneToASelect) {
  Testbed bed;
  MockInput mock(bed, "/dev/input/event90");
  hal::InputDevice device("/dev/input/event90");
  EXPECT_EQ(device.name(), "mock");
  constexpr int kCount = 30;
  Scope scope;
  scope.go([&] {
    for (int x = 1; x <= kCount; ++x) {
      mock.send_packet({{EV_ABS, ABS_X, x}});
      sleep_for(100us);
    }
  });
  for (int x = 0; x < kCount;) {
    select(on(after(20us), [] {}), on(device.reading(), [&](const hal::InputEvent& event) {
             if (event.type == EV_SYN) return;
             EXPECT_EQ(event.value, ++x);
             EXPECT_EQ(event.time, TimePoint(1s));
           }));
  }
}

PLAIN_TEST(Evdev, CatchesUpAfterTheKernelDropsEvents) {
  Testbed bed;
  MockInput mock(bed, "/dev/input/event90");
  hal::InputDevice device("/dev/input/event90");
  mock.set_state({EV_KEY, KEY_A, 1});
  mock.send_packet({{EV_SYN, SYN_DROPPED, 0}});
  const hal::InputEvent event = device.read();
  EXPECT_EQ(std::tuple(event.type, event.code, event.value), std::tuple(EV_KEY, KEY_A, 1));
  EXPECT_EQ(device.read().type, EV_SYN);
  mock.release(KEY_A);
  EXPECT_EQ(device.read().value, 0);
}

/// A chip whose one line is a mocked node of its own, as a new or an old kernel presents it.
struct MockGpio {
  explicit MockGpio(bool is_old) : old(is_old) {}

  void offer_line() { line = hal::DeviceFile("/dev/gpioline", O_RDONLY).release(); }

  void serve_chip(Request& request) {
    EXPECT_TRUE(coro::feature_enabled("gpio-v2") || request.number() != GPIO_V2_GET_LINE_IOCTL);
    if (old == (request.number() == GPIO_V2_GET_LINE_IOCTL)) return request.refuse(EINVAL);
    if (line < 0) return request.refuse(EBUSY);
    const auto grant = [&](auto& asked, std::uint32_t offset, std::uint64_t asked_flags) {
      asked.fd = line.exchange(-1);
      number = offset;
      flags = asked_flags;
    };
    if (!old) {
      auto& asked = request.argument<gpio_v2_line_request>();
      grant(asked, asked.offsets[0], asked.config.flags);
      level = asked.config.attrs[0].attr.values == 1;
    } else if (request.number() == GPIO_GET_LINEEVENT_IOCTL) {
      auto& asked = request.argument<gpioevent_request>();
      grant(asked, asked.lineoffset, asked.eventflags);
    } else {
      auto& asked = request.argument<gpiohandle_request>();
      grant(asked, asked.lineoffsets[0], asked.flags);
      level = asked.default_values[0] == 1;
    }
    request.answer();
  }

  // In both interfaces the level is the first byte.
  void serve_line(Request& request) {
    const unsigned long get =
        old ? GPIOHANDLE_GET_LINE_VALUES_IOCTL : GPIO_V2_LINE_GET_VALUES_IOCTL;
    const unsigned long set =
        old ? GPIOHANDLE_SET_LINE_VALUES_IOCTL : GPIO_V2_LINE_SET_VALUES_IOCTL;
    if (request.number() != get && request.number() != set) return request.refuse(EINVAL);
    auto& value = request.argument<std::uint8_t>();
    if (request.number() == set) level = value == 1;
    value = level ? 1 : 0;
    request.answer();
  }

  const bool old;
  std::atomic<int> line = -1;
  std::atomic<std::uint32_t> number = 0;
  std::atomic<std::uint64_t> flags = 0;
  std::atomic<bool> level = false;
  Testbed bed;
  hal::DeviceFile events = bed.add_pipe("/dev/gpioline");
  Attachment line_driver = bed.attach("/dev/gpioline", {[this](Request& r) { serve_line(r); }});
  Attachment chip_driver = bed.attach("/dev/gpiochip90", {[this](Request& r) { serve_chip(r); }});
};

PLAIN_TEST(Gpio, DrivesAndReadsALineOnNewAndOldKernels) {
  for (const bool old : {!coro::feature_enabled("gpio-v2"), true}) {
    MockGpio mock(old);
    hal::GpioChip chip("/dev/gpiochip90");
    mock.offer_line();
    hal::GpioOutput output(chip, 17, true, {.active_low = true});
    EXPECT_EQ(mock.number, 17U);
    EXPECT_EQ(mock.flags, old ? 0b110U : 0b1010U);
    EXPECT_TRUE(output.level());
    output.set(false);
    EXPECT_FALSE(mock.level);
    EXPECT_EQ(system_error_of([&] { return hal::GpioInput(chip, 17); }),
              "/dev/gpiochip90: cannot have line 17 as asked: Device or resource busy");
  }
}

PLAIN_TEST(Gpio, GivesEdgesWithTheirTimesOnNewAndOldKernels) {
  for (const bool old : {!coro::feature_enabled("gpio-v2"), true}) {
    MockGpio mock(old);
    hal::GpioChip chip("/dev/gpiochip90");
    mock.offer_line();
    if (old) {
      EXPECT_THROW(hal::GpioEdges(chip, 4, {.debounce = 1ms}), std::system_error);
    }
    hal::GpioEdges button(chip, 4);
    EXPECT_EQ(mock.flags, old ? 0b11U : 0b110100U);
    EXPECT_FALSE(with_timeout(1ms, [&] { button.read(); }));
    for (const std::uint32_t id : {1U, 2U}) {
      gpio_v2_line_event event{};
      event.timestamp_ns = 100 * id;
      event.id = id;
      send(mock.events, old ? bytes_of(gpioevent_data{100 * id, id}) : bytes_of(event));
    }
    EXPECT_TRUE(button.read().rising);
    const hal::GpioEdge second = button.read();
    EXPECT_FALSE(second.rising);
    EXPECT_EQ(second.stamp, 200ns);
  }
}

PLAIN_TEST(Iio, ScalesSingleReadingsAndLaysRecordsOutByIndex) {
  const Testbed bed;
  const std::string folder = "/sys/bus/iio/devices/iio:device90/";
  for (const auto& [name, text] : {std::pair{"in_voltage1_raw", "100\n"},
                                   {"in_voltage1_offset", "-20"},
                                   {"in_voltage_scale", "0.250000\n"},
                                   {"buffer/enable", "1"},
                                   {"scan_elements/in_voltage0_en", "1"},
                                   {"scan_elements/in_voltage1_en", "0"},
                                   {"scan_elements/in_voltage1_index", "1"},
                                   {"scan_elements/in_voltage1_type", "be:u12/16>>4\n"},
                                   {"scan_elements/in_temp_en", "0"},
                                   {"scan_elements/in_temp_index", "2"},
                                   {"scan_elements/in_temp_type", "le:s24/32>>0\n"}}) {
    bed.write(folder + name, text);
  }
  hal::IioDevice device(folder);
  EXPECT_EQ(device.read("voltage1"), 20);
  EXPECT_THROW(device.read("voltage7"), std::system_error);

  const hal::DeviceFile node = bed.add_pipe("/dev/iio:device90");
  hal::IioBuffer buffer("/dev/iio:device90", device.start_buffer({"temp", "voltage1"}));
  EXPECT_EQ(bed.read(folder + "scan_elements/in_voltage0_en"), "0");
  EXPECT_EQ(bed.read(folder + "scan_elements/in_temp_en"), "1");
  EXPECT_EQ(bed.read(folder + "buffer/enable"), "1");
  send(node, "\xFF\xE7..\xFE");
  EXPECT_FALSE(with_timeout(1ms, [&] { buffer.read(); }));  // a short read is no record
  send(node, "\xFF\xFF.");
  EXPECT_EQ(buffer.read(), (std::vector<std::int64_t>{0xFFE, -2}));
}

PLAIN_TEST(Iio, ADamagedTypeIsRefusedOrDecodesWithinItsBits) {
  std::mt19937 random(4);
  const Bytes ones(8, 0xFF);
  int accepted = 0;
  for (int round = 0; round < scaled(5000); ++round) {
    const auto format = hal::IioFormat::parse(mutated("be:u14/16>>2", random));
    if (!format) continue;
    ++accepted;
    const auto value =
        static_cast<std::uint64_t>(format->decode(std::span(ones).first(format->bytes)));
    ASSERT_EQ(std::popcount(value), format->is_signed ? 64 : static_cast<int>(format->bits));
  }
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace sinew::test
