// `brick.i2c` and `brick.smBusI2c`: the registers of a device of the user's own.
#include <sinew/hal/trik.hpp>

#include "api/brick/devices.hpp"

namespace sinew::api {
namespace {

/// TRIK's plain I2C writes a word with its high byte first, and reads one with its low byte first.
class Registers {
 public:
  enum class Protocol : std::uint8_t { smbus, short_address, long_address };
  using Mode = std::optional<std::string>;

  Registers(hal::I2cBus& bus, int address, Protocol protocol)
      : device_(bus, address), protocol_(protocol) {}

  void send(int number, int value, const Mode& mode) const {
    const bool word = is_word(mode);
    if (protocol_ == Protocol::smbus) {
      return word ? device_.write_word(low(number), static_cast<std::uint16_t>(value))
                  : device_.write_byte(low(number), low(value));
    }
    hal::I2cDevice::Bytes message = address_of(number);
    if (word) message.push_back(low(value >> 8));
    message.push_back(low(value));
    device_.transfer(message, 0);
  }

  [[nodiscard]] int read(int number, const Mode& mode) const {
    const bool word = is_word(mode);
    if (protocol_ == Protocol::smbus) {
      return word ? device_.read_word(low(number)) : device_.read_byte(low(number));
    }
    const std::vector<int> bytes = read_many(number, word ? 2 : 1);
    return word ? bytes.at(0) | bytes.at(1) << 8 : bytes.at(0);
  }

  [[nodiscard]] std::vector<int> read_many(int number, int count) const {
    if (count <= 0) return {};
    const auto size = static_cast<std::size_t>(count);
    const hal::I2cDevice::Bytes bytes = protocol_ == Protocol::smbus
                                            ? device_.read_block(low(number), size)
                                            : device_.transfer(address_of(number), size);
    return {bytes.begin(), bytes.end()};
  }

 private:
  static std::uint8_t low(int number) noexcept { return static_cast<std::uint8_t>(number); }

  static bool is_word(const Mode& mode) {
    if (!mode || mode == "b" || mode == "w") return mode == "w";
    throw std::invalid_argument(R"(the mode is "b" for a byte or "w" for a word)");
  }

  [[nodiscard]] hal::I2cDevice::Bytes address_of(int number) const {
    if (protocol_ == Protocol::long_address) return {low(number >> 8), low(number)};
    return {low(number)};
  }

  hal::I2cDevice device_;
  Protocol protocol_;
};

constexpr auto kRegisters = table<Registers>(                   //
    bind<&Registers::send>("send", InDefinitionPass::skipped),  //
    bind<&Registers::read>("read"),                             //
    bind<&Registers::read_many>("readX"));

Object open_registers(Caller& caller, int bus, int address, Registers::Protocol protocol) {
  hal::Trik* const board = caller.program().state<Buses>().board;
  if (board == nullptr) return no_device(caller, "only the real robot has I2C buses");
  std::shared_ptr<Registers> registers;
  try {
    registers = std::make_shared<Registers>(board->i2c_bus(bus), address, protocol);
  } catch (const std::exception& error) {
    return no_device(caller, error.what());
  }
  return wrap(kRegisters, registers);
}

}  // namespace

Object open_i2c(Caller& caller, int bus, int address, std::optional<int> register_size) {
  using enum Registers::Protocol;
  const int size = register_size.value_or(1);
  if (size != 1 && size != 2) return no_device(caller, "an I2C register's number has 1 or 2 bytes");
  return open_registers(caller, bus, address, size == 1 ? short_address : long_address);
}

Object open_smbus(Caller& caller, int bus, int address) {
  return open_registers(caller, bus, address, Registers::Protocol::smbus);
}

}  // namespace sinew::api
