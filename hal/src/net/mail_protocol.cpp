// Parses and writes the mailbox protocol's introductions.
#include "net/mail_protocol.hpp"

#include <sinew/hal/net/allow_list.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::hal::net {
namespace {

using Kind = Introduction::Kind;

/// Removes and returns the text after the last colon. Frames are split from the right because an
/// IPv6 address has colons of its own.
std::string_view take_last_field(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view field = text.substr(colon + 1);
  text = text.substr(0, colon == std::string_view::npos ? 0 : colon);
  return field;
}

}  // namespace

std::optional<Introduction> parse_introduction(std::string_view frame, const Address& sender) try {
  const auto hull = parse_number<int>(take_last_field(frame));
  if (!hull) return std::nullopt;
  if (frame == "self") return {{Kind::callee, sender, *hull}};
  const auto port = parse_number<std::uint16_t>(take_last_field(frame));
  if (!port || *port == 0) return std::nullopt;
  const Address senders_host(sender.host(), *port);
  if (frame == "register") return {{Kind::caller, senders_host, *hull}};
  if (!take_prefix(frame, "connection:")) return std::nullopt;
  const Address named = unmapped({frame, *port});
  // A wildcard, or a loopback address sent from another machine, means the sender's own host.
  const bool is_senders = is_wildcard(named) || (is_loopback(named) && !is_loopback(sender));
  return {{Kind::other, is_senders ? senders_host : named, *hull}};
} catch (const std::invalid_argument&) {
  return std::nullopt;
}

std::string to_frame(const Introduction& introduction) {
  const std::string hull = std::to_string(introduction.hull);
  if (introduction.kind == Kind::callee) return "self:" + hull;
  const std::string rest = ':' + std::to_string(introduction.address.port()) + ':' + hull;
  if (introduction.kind == Kind::caller) return "register" + rest;
  return "connection:" + introduction.address.host() + rest;
}

}  // namespace sinew::hal::net
