// A server on a simulated robot, and clients that speak to it byte for byte. Every port is a free
// one on loopback.
#pragma once

#include <sinew/file.hpp>
#include <sinew/hal/simulator.hpp>
#include <sinew/serve/mail.hpp>
#include <sinew/serve/server.hpp>

#include "hal/net/peer.hpp"

namespace sinew::test {

inline std::unique_ptr<hal::Simulator> make_simulator(Scheduler& scheduler) {
  return scheduler.spawn([] { return std::make_unique<hal::Simulator>(); }).join();
}

/// For a plain thread.
struct ServedRobot {
  explicit ServedRobot(const serve::NetworkOptions& network = {}, std::size_t processors = 1)
      : scheduler({.processors = processors}) {
    mail =
        serve::attach_mail_network(scheduler, robot(), operator_log.network(network), {.port = 0});
    restart(network);
  }

  void restart(const serve::NetworkOptions& network = {}, const hal::Encoding& encoding = {}) {
    options.runner.program.stack_size = 1 << 20;
    options.javascript.encoding = encoding;
    server_.reset();
    server_ =
        std::make_unique<serve::Server>(scheduler, robot(), operator_log.network(network), options);
    control = server_->control_address();
    telemetry = server_->telemetry_address();
    gamepad = server_->gamepad_address().value_or(Address());
  }

  hal::Robot& robot() { return simulator->robot(); }
  int power() { return robot().motor("M1").power(); }

  Folder folder;
  const std::string scripts = folder / "scripts";
  /// For the next restart().
  serve::ServerOptions options{
      .control_port = 0, .telemetry_port = 0, .gamepad_port = 0, .scripts_folder = scripts};
  OperatorLog operator_log;
  Scheduler scheduler;
  const std::unique_ptr<hal::Simulator> simulator = make_simulator(scheduler);
  Address control;
  Address telemetry;
  Address gamepad;
  Address mail;

 private:
  std::unique_ptr<serve::Server> server_;
};

/// Drives, says so, and computes until it is stopped.
inline const std::string kEndless = "brick.motor(M1).setPower(50); print('driving'); for (;;);";

}  // namespace sinew::test
