// Calling out, and knowing one's own addresses.
#pragma once

#include <sinew/socket.hpp>
#include <stdexcept>
#include <vector>

namespace sinew::hal::net {

/// A call that the options forbid. Unlike a robot that is not yet there, it is told of at once.
class NotAllowed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whom a robot may call. Its functions throw Refusal.
struct ConnectPolicy {
  /// Even a look-up tells the name to another machine, so a name needs `allow_remote`.
  [[nodiscard]] Address resolve(const std::string& host, std::uint16_t port) const;
  void check(const Address& address) const;

  bool allow_remote;
  std::vector<Address> (*look_up)(std::string_view host, std::uint16_t port) = sinew::look_up;
};

/// Connects from the host of `from`, where that can reach `to`: a robot is known by the address
/// that it calls from, so that must be the one that it listens on. Throws std::system_error.
[[nodiscard]] Socket connect_from(const Address& from, const Address& to);

/// Whether a call to `target` would reach the listener on `own`.
[[nodiscard]] bool is_own_listener(const Address& target, const Address& own);
/// The digits by which others reach a listener: for a wildcard, those of a network interface.
[[nodiscard]] std::string public_host(const Address& own);

}  // namespace sinew::hal::net
