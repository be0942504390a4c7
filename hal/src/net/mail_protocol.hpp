// The frames by which mailboxes introduce themselves and each other.
#pragma once

#include <optional>
#include <sinew/address.hpp>

namespace sinew::hal::net {

/// What a message's text follows.
inline constexpr std::string_view kMailPrefix = "data:";

/// A robot, and where its mailbox listens.
struct Introduction {
  enum class Kind : std::uint8_t {
    caller,  // "register:PORT:HULL", from the side that has connected
    callee,  // "self:HULL", the end of the answer to that
    other,   // "connection:HOST:PORT:HULL"
  };

  Kind kind;
  Address address;
  int hull;
};

/// `sender` is the far end of the connection. Gives nothing for any other frame, or a bad one.
[[nodiscard]] std::optional<Introduction> parse_introduction(std::string_view frame,
                                                             const Address& sender);
[[nodiscard]] std::string to_frame(const Introduction& introduction);

}  // namespace sinew::hal::net
