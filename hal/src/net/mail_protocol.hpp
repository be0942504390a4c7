// The mailbox protocol's frames. An introduction tells a mailbox the address and hull number of a
// robot: either of the sender, or of another robot that the sender knows.
#pragma once

#include <optional>
#include <sinew/address.hpp>

namespace sinew::hal::net {

/// A frame that carries mail is this, followed by the text.
inline constexpr std::string_view kMailPrefix = "data:";

/// A robot's hull number, and the address that its mailbox listens on.
struct Introduction {
  enum class Kind : std::uint8_t {
    caller,  // "register:PORT:HULL", from the side that has connected
    callee,  // "self:HULL", the last frame of the reply to "register"
    other,   // "connection:HOST:PORT:HULL": a third robot, or the sender's new number
  };

  Kind kind;
  Address address;
  int hull;
};

/// `sender` is the address of the connection's peer. Returns nothing for a frame that is not an
/// introduction, or is malformed.
[[nodiscard]] std::optional<Introduction> parse_introduction(std::string_view frame,
                                                             const Address& sender);
[[nodiscard]] std::string to_frame(const Introduction& introduction);

}  // namespace sinew::hal::net
