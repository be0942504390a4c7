#include <sinew/hal/trik.hpp>

#include "trik/factories.hpp"
#include "trik/subprocess.hpp"

namespace sinew::hal {
namespace {

/// The stock script fails whenever it has run before, since what it exports is still exported.
void run_init_script(const std::string& script) {
  try {
    trik::run_program({"/bin/sh", "-c", "exec >&2; " + script}, "an initScript");
  } catch (const std::runtime_error& failure) {
    trik::warn(failure);
  }
}

/// A device's error already names its port.
std::string cause_of(const std::exception& failure, const std::string& port) {
  const std::string text = failure.what();
  const std::string prefix = "port " + port + ": ";
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

}  // namespace

I2cBus& trik::Parts::i2c_bus(const std::string& path) {
  const std::lock_guard lock(buses_mutex_);
  return buses_.try_emplace(path, path).first->second;
}

struct Trik::Board {
  Board(const std::string& folder, const Encoding& encoding)
      : configuration(folder, encoding), plan(plan_board(configuration)), parts(plan.coprocessor) {}

  const trik::Configuration configuration;
  const trik::BoardPlan plan;
  trik::Parts parts;
};

Trik::Trik(const std::string& folder, const Encoding& encoding)
    : board_(std::make_unique<Board>(folder, encoding)) {
  for (const std::string& script : board_->plan.scripts) run_init_script(script);
  for (const auto& [port, type, make] : board_->plan.devices) {
    try {
      robot_.attach(make(board_->parts), type);
    } catch (const std::runtime_error& failure) {
      robot_.attach_fault(port, cause_of(failure, port));
    }
  }
  robot_.set_factory([this](const std::string& port, const std::string& type) {
    try {
      return plan_port(board_->configuration.plug(port, type))(board_->parts);
    } catch (const std::runtime_error& failure) {
      throw DeviceError("port " + port + ": " + cause_of(failure, port));
    }
  });
}

Trik::~Trik() = default;

I2cBus& Trik::i2c_bus(int number) {
  const std::string name = "I2C bus " + std::to_string(number);
  const auto path = board_->plan.i2c_buses.find(number);
  if (path == board_->plan.i2c_buses.end()) throw DeviceError(name + " is not configured");
  try {
    return board_->parts.i2c_bus(path->second);
  } catch (const std::system_error& failure) {
    throw DeviceError(name + ": " + failure.what());
  }
}

std::string Trik::config_version() const { return board_->configuration.version(); }

std::optional<int> Trik::mailbox_port() const noexcept { return board_->plan.mailbox_port; }

}  // namespace sinew::hal
