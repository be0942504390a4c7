// TRIK's mailbox protocol, which carries a robot's mail to other robots over TCP. Robots address
// each other by hull number. To join a network is to connect to one of its robots, which then
// introduces the others. docs/robots/serve.md describes the protocol.
#pragma once

#include <sinew/hal/network.hpp>

namespace sinew::hal {

/// A device that connects the robot's Mailbox to other robots, and delivers incoming mail into it.
/// A robot that is on no network has none. It outlasts programs, and none of its functions waits.
class MailNetwork : public Device {
 public:
  static constexpr std::string_view kKind = "mail network";

  /// Joins the network of the robot at `host`, in the background. `port` is that robot's mailbox
  /// port, by default the same as this robot's setting.
  virtual void connect(const std::string& host, std::optional<std::uint16_t> port) = 0;
  /// Queues a message. Throws std::length_error if its text is too long. The protocol has no
  /// acknowledgement, so the sender never learns whether it arrived.
  virtual void send(const Mail& mail) = 0;
  /// Sets the mailbox's hull number, and tells the other robots.
  virtual void set_hull(int hull) = 0;

  /// Whether there is a connection to any robot.
  [[nodiscard]] virtual bool connected() = 0;
  /// False if another program held the mailbox's port, so that this robot listens on a later one.
  [[nodiscard]] virtual bool has_usual_port() { return true; }
  /// This robot's own address, in numeric form.
  [[nodiscard]] virtual std::string own_host() = 0;
  /// The host that was last given to connect(). Empty before the first call.
  [[nodiscard]] virtual std::string joined_host() = 0;

  /// Has an event whenever connected() changes.
  [[nodiscard]] Feed<bool>& connections() noexcept { return connections_; }
  /// Warnings for the program's author, such as that mail could not be delivered.
  [[nodiscard]] Feed<std::string>& notices() noexcept { return notices_; }

 protected:
  MailNetwork() : Device("mail network") {}

 private:
  Feed<bool> connections_;
  Feed<std::string> notices_;
};

struct MailOptions {
  /// The TCP port to listen on. 0 takes any that is free.
  std::uint16_t port = 8889;
  /// If the port is taken, tries the next four, as TRIK does.
  bool or_next_port = true;
  /// Whether the robot may connect to other machines. Who may connect to it is decided by the
  /// NetworkOptions.
  bool allow_remote = false;
  /// This robot's hull number. By default the one in `memory_file`, or else the mailbox's.
  std::optional<int> hull{};
  /// The file that keeps the hull number and the robot last joined across restarts. By default
  /// they are not kept.
  std::string memory_file{};
};

/// Gives the robot a MailNetwork, whose tasks run on `scheduler` in real time, and returns the
/// address that it listens on. Destroy the robot before the scheduler: the network then takes up to
/// five seconds to deliver its last mail, or half a second during stack unwinding.
///
/// Throws std::invalid_argument for a bad address, std::system_error if it cannot listen, and
/// DeviceError if the robot has no mailbox.
Address attach_mail_network(Scheduler& scheduler, Robot& robot, const NetworkOptions& network,
                            const MailOptions& options = {});

}  // namespace sinew::hal
