// What carries a robot's mail to other robots. sinew/serve/mail.hpp has TRIK's network.
#pragma once

#include <sinew/hal/network.hpp>

namespace sinew::hal {

/// Stands beside the robot's Mailbox, into which it delivers what arrives. A robot that is on
/// no network has none. It outlasts programs, and none of its functions waits.
class MailNetwork : public Device {
 public:
  static constexpr std::string_view kKind = "mail network";

  /// Joins the network of the robot at `host`, in the background. By default that robot is taken
  /// to use the same port as this one.
  virtual void connect(const std::string& host, std::optional<std::uint16_t> port) = 0;
  /// Throws std::length_error if the text is too long. Nothing tells whether it has arrived.
  virtual void send(const Mail& mail) = 0;
  /// Sets the mailbox's number, and tells the other robots.
  virtual void set_hull(int hull) = 0;

  /// Whether there is a connection to any robot.
  [[nodiscard]] virtual bool connected() = 0;
  /// False if another program held the mailbox's port, so that this robot listens on a later one.
  [[nodiscard]] virtual bool has_usual_port() { return true; }
  /// This robot's address, in digits.
  [[nodiscard]] virtual std::string own_host() = 0;
  /// As last given to connect(). Empty before that.
  [[nodiscard]] virtual std::string joined_host() = 0;

  /// Has an event whenever connected() changes.
  [[nodiscard]] Feed<bool>& connections() noexcept { return connections_; }
  /// Remarks for the program's author, such as that mail could not be delivered.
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
