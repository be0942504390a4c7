// What carries a robot's mail to other robots. sinew/serve/mail.hpp has TRIK's network.
#pragma once

#include <cstdint>
#include <optional>
#include <sinew/hal/mailbox.hpp>
#include <string>

namespace sinew::script {

/// Stands beside the robot's hal::Mailbox, into which it delivers what arrives. A robot that is on
/// no network has none. It outlasts programs, and none of its functions waits.
class MailNetwork : public hal::Device {
 public:
  static constexpr std::string_view kKind = "mail network";

  /// Joins the network of the robot at `host`, in the background. By default that robot is taken
  /// to use the same port as this one.
  virtual void connect(const std::string& host, std::optional<std::uint16_t> port) = 0;
  /// Throws std::length_error if the text is too long. Nothing tells whether it has arrived.
  virtual void send(const hal::Mail& mail) = 0;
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
  [[nodiscard]] hal::Feed<bool>& connections() noexcept { return connections_; }
  /// Remarks for the program's author, such as that mail could not be delivered.
  [[nodiscard]] hal::Feed<std::string>& notices() noexcept { return notices_; }

 protected:
  MailNetwork() : Device("mail network") {}

 private:
  hal::Feed<bool> connections_;
  hal::Feed<std::string> notices_;
};

}  // namespace sinew::script
