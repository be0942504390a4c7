// Opens the board: runs the configuration's init scripts, and attaches each device to the Robot.
#include <sinew/hal/text.hpp>
#include <sinew/hal/trik.hpp>

#include "trik/factories.hpp"
#include "trik/subprocess.hpp"

namespace sinew::hal {
namespace {

/// A failure is only a warning. The stock script fails on every run but the first, because the PWM
/// channels and pins that it exports are already exported.
void run_init_script(const std::string& script) {
  try {
    trik::run_program({"/bin/sh", "-c", "exec >&2; " + script}, "an initScript");
  } catch (const std::runtime_error& failure) {
    trik::warn(failure);
  }
}

/// The text of `failure` without the "port NAME: " that a device's error starts with.
std::string cause_of(const std::exception& failure, const std::string& port) {
  std::string_view text = failure.what();
  take_prefix(text, "port " + port + ": ");
  return std::string(text);
}

}  // namespace

I2cBus& trik::BoardResources::i2c_bus(const std::string& path) {
  const std::lock_guard lock(buses_mutex_);
  return buses_.try_emplace(path, path).first->second;
}

struct Trik::Board {
  Board(const std::string& folder, const Encoding& encoding)
      : configuration(folder, encoding),
        setup(check_board(configuration)),
        resources(setup.coprocessor) {}

  const trik::Configuration configuration;
  const trik::BoardSetup setup;
  trik::BoardResources resources;
};

Trik::Trik(const std::string& folder, const Encoding& encoding)
    : board_(std::make_unique<Board>(folder, encoding)) {
  for (const std::string& script : board_->setup.scripts) run_init_script(script);
  for (const auto& [port, type, make] : board_->setup.devices) {
    try {
      robot_.attach(make(board_->resources), type);
    } catch (const std::runtime_error& failure) {
      robot_.attach_fault(port, cause_of(failure, port));
    }
  }
  robot_.set_factory([this](const std::string& port, const std::string& type) {
    try {
      return port_factory(board_->configuration.plug(port, type))(board_->resources);
    } catch (const std::runtime_error& failure) {
      throw DeviceError("port " + port + ": " + cause_of(failure, port));
    }
  });
}

Trik::~Trik() = default;

void check_trik_configuration(const std::string& folder, const Encoding& encoding) {
  check_board(trik::Configuration(folder, encoding));
}

I2cBus& Trik::i2c_bus(int number) {
  const std::string name = "I2C bus " + std::to_string(number);
  const auto path = board_->setup.i2c_buses.find(number);
  if (path == board_->setup.i2c_buses.end()) throw DeviceError(name + " is not configured");
  try {
    return board_->resources.i2c_bus(path->second);
  } catch (const std::system_error& failure) {
    throw DeviceError(name + ": " + failure.what());
  }
}

std::string Trik::config_version() const { return board_->configuration.version(); }

std::optional<int> Trik::mailbox_port() const noexcept { return board_->setup.mailbox_port; }

}  // namespace sinew::hal
