// Calling out, and knowing one's own addresses.
#pragma once

#include <sinew/address.hpp>
#include <sinew/descriptor.hpp>

namespace sinew::serve {

/// Connects from the host of `from`, where that can reach `to`: a robot is known by the address
/// that it calls from, so that must be the one that it listens on. Throws std::system_error.
[[nodiscard]] Descriptor dial(const Address& from, const Address& to);

/// The address of this end of a connection.
[[nodiscard]] Address near_end(const Descriptor& socket);
/// Whether a call to `target` would reach the listener on `own`.
[[nodiscard]] bool leads_to(const Address& target, const Address& own);
/// The digits by which others reach a listener: for a wildcard, those of a network interface.
[[nodiscard]] std::string public_host(const Address& own);

}  // namespace sinew::serve
