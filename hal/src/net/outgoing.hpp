// A mailbox's outgoing connections: which are allowed, how they are made, and how to recognise this
// machine's own addresses.
#pragma once

#include <sinew/socket.hpp>
#include <stdexcept>
#include <vector>

namespace sinew::hal::net {

/// The options forbid a connection. This is reported at once, whereas a robot that does not answer
/// may only be starting.
class NotAllowed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Which hosts a robot may connect to. Its functions throw NotAllowed.
struct ConnectPolicy {
  /// Turns a host into an address. A DNS query itself reaches another machine, so any name but
  /// "localhost" needs `allow_remote`.
  [[nodiscard]] Address resolve(const std::string& host, std::uint16_t port) const;
  void check(const Address& address) const;

  bool allow_remote;
  /// The name resolver, which tests replace.
  std::vector<Address> (*look_up)(std::string_view host, std::uint16_t port) = sinew::look_up;
};

/// Connects to `to`, with the host of `from` as the source address if that can reach it. Peers know
/// a robot by its source address, so it must be the one that the robot listens on. Throws
/// std::system_error.
[[nodiscard]] Socket connect_from(const Address& from, const Address& to);

/// Whether a connection to `target` would reach this process's listener on `own`.
[[nodiscard]] bool is_own_listener(const Address& target, const Address& own);
/// The numeric address at which others reach a listener. For a wildcard it is a network
/// interface's, preferably the controller's Wi-Fi.
[[nodiscard]] std::string public_host(const Address& own);

}  // namespace sinew::hal::net
