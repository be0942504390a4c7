// TRIK's network of mailboxes. docs/serve.md describes it.
#pragma once

#include <sinew/address.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/script/mail_network.hpp>
#include <sinew/serve/network.hpp>

namespace sinew::serve {

struct MailOptions {
  /// 0 takes any that is free.
  std::uint16_t port = 8889;
  /// If the port is taken, tries the next four, as TRIK does.
  bool or_next_port = true;
  /// Otherwise the robot calls only robots on this machine. Who may call it is up to `listen`.
  bool allow_remote = false;
  /// This robot's number. By default the remembered one, or else the mailbox's.
  std::optional<int> hull{};
  /// Where the hull number and the robot last joined are remembered. By default they are not.
  std::string memory_file{};
};

/// Gives the robot a script::MailNetwork, whose tasks run on `scheduler` in real time, and returns
/// where that listens. Destroy the robot before the scheduler: the network then takes up to five
/// seconds to deliver its last mail, or half a second during unwinding.
///
/// Throws std::invalid_argument for a bad address, std::system_error if it cannot listen, and
/// hal::DeviceError if the robot has no mailbox.
Address attach_mail_network(Scheduler& scheduler, hal::Robot& robot, const NetworkOptions& network,
                            const MailOptions& options = {});

}  // namespace sinew::serve
